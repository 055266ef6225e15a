"""Estimate in how many ways the columns could be cleared, without playing a card.

In a won game, each card in the columns *follows* a card one rank away, from the columns or the
stock, and no card is followed twice. The two are played at the same time, and a column's cards go
in order. With the game cut into four *periods*, two rounds of belief propagation count those
matchings. For a card in period `t`:

    fed(t)    = the offers of the cards that it plays on
    leads(t)  = 1 + the bids of the cards that play on it
    ways      = sum over t of when(t) fed(t) leads(t)
    offer(t)  = when(t) fed(t) / ways
    bid(t)    = when(t) leads(t) / ways

`when` is the chance of each period, given the cards above and beneath the card. A stock card is fed
by a draw.

Shipped weights depend on every number here, so a change needs a new network name in their metadata.
"""

from typing import Any

import numpy as np

from golf_agents.solvers.simd import Quad, load_quad, quad, store_quad, sums_from, sums_up_to, total
from golf_env.cards import COLUMNS, DEPTH, RANKS, TABLEAU_CARDS
from golf_env.system.compiled import inlined

PERIODS = 4  # the lanes of a quad
_ROUNDS = 2
_FIRST_OFFER = 0.5  # where the offers start
_FIRST_BID = 0.3  # where the bids start
_STARVED = 0.01  # keeps a card that nothing feeds from dividing by zero

# The workspace is an array of quads. A card's number is `DEPTH * column + depth`, and each of these
# tables has a quad for each card. FIT is the card's own evidence for each period, and BENEATH is
# the evidence of the cards under it.
OFFER, BID, FIT, BENEATH, RESULT = range(0, 5 * TABLEAU_CARDS, TABLEAU_CARDS)
# The lanes of a quad in RESULT. ORDER is how well the column's order suits the card, and DRAWN is
# the stock's offers.
WAYS, FED, ORDER, DRAWN = range(4)
# Each of these tables has a quad for each rank. Rank 0 stays zero, and stands for a neighbour that
# does not play.
RANK_OFFERS = RESULT + TABLEAU_CARDS
RANK_BIDS = RANK_OFFERS + RANKS + 1
STOCK_OFFERS = RANK_BIDS + RANKS + 1
_PRIOR = STOCK_OFFERS + RANKS + 1  # `when`, by `DEPTH * height + depth`, if nothing else is known


def make_workspace() -> np.ndarray:
    time = (np.arange(PERIODS) + 0.5) / PERIODS
    depth = np.arange(DEPTH)[:, None]
    height = np.arange(DEPTH + 1)[:, None, None]
    when = time**depth * (1 - time) ** (height - depth - 1)
    prior = when / when.mean(axis=-1, keepdims=True)
    return np.append(np.zeros(_PRIOR * PERIODS), prior).astype(np.float32)


def make_links(adjacency: np.ndarray) -> np.ndarray:
    """Return (2, 14, 2): the two ranks that each rank plays on, then the two that play on it.

    A zero stands for a missing rank.
    """
    ranks = np.arange(RANKS + 1)
    plays = (adjacency[:, None] >> ranks) & 1
    linked = np.array([plays.T, plays]) * ranks
    return np.sort(linked)[..., -2:].astype(np.uint8)


@inlined
def mean(values: Quad) -> float:
    return total(values) * np.float32(1 / PERIODS)


@inlined
def add_to(work: np.ndarray, place: int, values: Quad) -> None:
    store_quad(work, place, load_quad(work, place) + values)


@inlined
def both_of(work: np.ndarray, table: int, ranks: np.ndarray) -> Quad:
    return load_quad(work, table + ranks[0]) + load_quad(work, table + ranks[1])


@inlined
def height_of(ranks: np.ndarray, column: int) -> int:
    height = 0
    for depth in range(DEPTH):
        height += ranks[np.uint64(DEPTH * column + depth)] != 0
    return height


@inlined
def _update_column(
    ranks: np.ndarray, top: int, height: int, links: np.ndarray, work: np.ndarray
) -> None:
    """Pass messages up the column and then down it.

    Two cards in one period are in order half the time.
    """
    beneath = above = quad(1, 1, 1, 1)
    for card in range(top + height - 1, top - 1, -1):
        store_quad(work, BENEATH + card, beneath)
        here = beneath * load_quad(work, FIT + card)
        beneath = sums_from(here) - here * 0.5

    for card in range(top, top + height):
        rank = ranks[np.uint64(card)]
        feeders = links[0, rank]
        followers = links[1, rank]
        drawn = both_of(work, STOCK_OFFERS, feeders)
        fed = both_of(work, RANK_OFFERS, feeders) + drawn + _STARVED
        leads = both_of(work, RANK_BIDS, followers) + 1
        for other in range(top, top + height):  # in its own column, only the next card can meet it
            other_rank = ranks[np.uint64(other)]
            if (other_rank == feeders[0]) | (other_rank == feeders[1]):
                offer = load_quad(work, OFFER + other)
                fed = fed - offer + mean(offer) * np.float32(height * (other == card - 1))
            if (other_rank == followers[0]) | (other_rank == followers[1]):
                bid = load_quad(work, BID + other)
                leads = leads - bid + mean(bid) * np.float32(height * (other == card + 1))

        when = above * load_quad(work, BENEATH + card)
        ways = total(when * fed * leads)
        chance = total(when)
        offer = when * fed * (np.float32(PERIODS) / ways)
        bid = when * leads * (np.float32(PERIODS) / ways)
        add_to(work, RANK_OFFERS + rank, offer - load_quad(work, OFFER + card))
        add_to(work, RANK_BIDS + rank, bid - load_quad(work, BID + card))
        store_quad(work, OFFER + card, offer)
        store_quad(work, BID + card, bid)
        store_quad(work, FIT + card, fed * leads * (chance / ways))

        here = above * load_quad(work, FIT + card)
        above = sums_up_to(here) - here * 0.5
        result = quad(ways / chance, total(when * fed) / chance, total(here), mean(drawn))
        store_quad(work, RESULT + card, result)


@inlined
def stock_ways(work: np.ndarray, links: np.ndarray, rank: int) -> Any:
    return np.float32(1) + mean(both_of(work, RANK_BIDS, links[1, np.uint64(rank)]))


@inlined
def match(ranks: np.ndarray, drawable: np.ndarray, links: np.ndarray, work: np.ndarray) -> None:
    """Estimate the matchings, and leave the results in `work`.

    `ranks` is the tableau as uint8 (35,). `drawable` (14,) counts the stock's cards of each rank.
    """
    for rank in range(RANKS + 1):
        store_quad(work, RANK_OFFERS + rank, 0.0)
        store_quad(work, RANK_BIDS + rank, 0.0)
        store_quad(work, STOCK_OFFERS + rank, _FIRST_OFFER * drawable[rank])
    for column in range(COLUMNS):
        height = height_of(ranks, column)
        for depth in range(height):
            card = DEPTH * column + depth
            when = load_quad(work, _PRIOR + DEPTH * height + depth)
            rank = ranks[np.uint64(card)]
            store_quad(work, OFFER + card, when * _FIRST_OFFER)
            store_quad(work, BID + card, when * _FIRST_BID)
            store_quad(work, FIT + card, 1.0)
            add_to(work, RANK_OFFERS + rank, when * _FIRST_OFFER)
            add_to(work, RANK_BIDS + rank, when * _FIRST_BID)

    for _ in range(_ROUNDS):
        for column in range(COLUMNS):
            _update_column(ranks, DEPTH * column, height_of(ranks, column), links, work)
        for rank in range(1, RANKS + 1):
            store_quad(work, STOCK_OFFERS + rank, drawable[rank] / stock_ways(work, links, rank))
