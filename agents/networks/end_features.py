"""Describe a chain end for `ppo` and `expert`, by sums that name no rank and no column.

A card's *ease* is the logarithm of how well it is fed, and its *load* is the chance that a card
follows it. Both come from `matching`. Shipped weights depend on this layout.
"""

from typing import Any

import numpy as np

from golf_agents.networks import matching
from golf_agents.networks.matching import (
    BID,
    OFFER,
    RESULT,
    add_to,
    both_of,
    height_of,
    match,
    mean,
    stock_ways,
)
from golf_agents.networks.summary import (
    COUNTS,
    HELD_ROW,
    SLACKS,
    fill_tally,
    slack_class,
    tally_buffer,
)
from golf_agents.solvers.simd import Quad, lane, load_quad, log2, quad, store_quad
from golf_env.cards import COLUMNS, DEPTH, RANKS, STOCK_CARDS, SUITS, Size
from golf_env.observations import Observations
from golf_env.system.compiled import compiled, inlined

_BINS = 4
_GAPS = 4

# The layout of a row, in quads. First come sums over the cards in the columns.
# At each depth: log ways, ease, load, and the share that the stock feeds.
BY_DEPTH = 0
# The same four sums, by the number of cards beneath.
BY_BENEATH = BY_DEPTH + DEPTH
# In a histogram of ease: the count, depth, cards beneath and load.
BY_EASE = BY_BENEATH + DEPTH
# In a histogram of load: the count, depth, cards beneath and the stock's share.
BY_LOAD = BY_EASE + _BINS + 1
# By slack: the count, depth, cards beneath and ease.
BY_SLACK = BY_LOAD + _BINS
# How many chains are expected to end, and to start, in each period.
CHAIN_ENDS = BY_SLACK + SLACKS
CHAIN_STARTS = CHAIN_ENDS + 1
# Pairs of cards in a column, by their gap in rank: adjacent or not, and the two loads.
BY_GAP = CHAIN_STARTS + 1
# Columns, by height: the count, log order, and the ease of the first and the last card.
BY_HEIGHT = BY_GAP + _GAPS

# Then come sums over the ranks.
# Stock cards, by load: the count, log ways, pairs, and the exposed cards that they take.
BY_STOCK_LOAD = BY_HEIGHT + DEPTH
# By a rank's number of cards in the columns: ranks, stock cards, slack, and having one feeder.
BY_HELD = BY_STOCK_LOAD + _BINS
# Loops of two cards, crowded links, ranks exposed, and the chance that a draw helps.
LINKS = BY_HELD + COUNTS

# The whole position: whether slack allows a win, the shortfall, and whether no card or one is left.
WHOLE = LINKS + 1
# Last come single numbers, one for each size of the stock.
STOCK = 4 * (WHOLE + 1)
END_SIZE = STOCK + STOCK_CARDS


@inlined
def _add_to_histogram(row: np.ndarray, first: int, bins: int, share: Any, values: Quad) -> None:
    """Split the values between the two bins around `share`, which runs from 0 to 1."""
    place = min(max(share, 0.0), 0.9999) * (bins - 1)
    upper = values * (place - int(place))
    add_to(row, first + int(place), values - upper)
    add_to(row, first + int(place) + 1, upper)


@inlined
def _describe_column(
    ranks: np.ndarray,
    column: int,
    work: np.ndarray,
    tally: np.ndarray,
    moments: np.ndarray,
    row: np.ndarray,
) -> None:
    top = DEPTH * column
    height = height_of(ranks, column)
    for depth in range(height):
        card = top + depth
        beneath = height - 1 - depth
        rank = ranks[np.uint64(card)]
        result = load_quad(work, RESULT + card)
        logs = log2(result)
        offer = mean(load_quad(work, OFFER + card))
        bid = mean(load_quad(work, BID + card))
        ease = lane(logs, matching.FED)
        load = np.float32(1) - offer
        drawn = lane(result, matching.DRAWN)

        measures = quad(lane(logs, matching.WAYS), ease, load, drawn * bid)
        add_to(row, BY_DEPTH + depth, measures)
        add_to(row, BY_BENEATH + beneath, measures)
        _add_to_histogram(row, BY_EASE, _BINS + 1, (ease + 3) / 5.5, quad(1, depth, beneath, load))
        _add_to_histogram(row, BY_LOAD, _BINS, load, quad(1, depth, beneath, drawn * bid))
        add_to(row, BY_SLACK + slack_class(tally, rank), quad(1, depth, beneath, ease))
        add_to(row, CHAIN_ENDS, load_quad(work, OFFER + card))
        add_to(row, CHAIN_STARTS, load_quad(work, BID + card) * drawn)
        add_to(moments, rank, quad(offer * bid, offer * offer, bid * bid, depth == 0))

        for other in range(top, card):
            gap: Any = abs(np.int64(rank) - np.int64(ranks[np.uint64(other)]))
            other_load = 1 - mean(load_quad(work, OFFER + other))
            pair = quad(other == card - 1, other < card - 1, load, other_load)
            gap = min(gap, RANKS - gap)
            add_to(row, BY_GAP + min(gap, _GAPS - 1), pair * np.float32(gap < _GAPS))

        ends = quad(
            beneath == 0,
            lane(logs, matching.ORDER) * (beneath == 0),
            ease * (depth == 0),
            ease * (beneath == 0),
        )
        add_to(row, BY_HEIGHT + height - 1, ends)


@inlined
def _describe_ranks(
    drawable: np.ndarray,
    stock: int,
    links: np.ndarray,
    work: np.ndarray,
    tally: np.ndarray,
    moments: np.ndarray,
    row: np.ndarray,
) -> None:
    for rank in range(1, RANKS + 1):
        cards = drawable[rank]
        ways = stock_ways(work, links, rank)
        own = load_quad(moments, rank)
        followers = both_of(moments, 0, links[1, rank])

        log_ways = lane(log2(quad(ways, 1, 1, 1)), 0)
        options = lane(followers, 3)
        measures = quad(1, log_ways, cards, options) * cards
        _add_to_histogram(row, BY_STOCK_LOAD, _BINS, 1 - 1 / ways, measures)

        held = min(tally[HELD_ROW, rank], COUNTS - 1)
        has_one_feeder = links[0, rank, 0] == 0
        add_to(row, BY_HELD + held, quad(1, cards, slack_class(tally, rank), has_one_feeder))

        loops = min(lane(own, 0) * lane(followers, 0), 2.0)
        crowding = min((lane(own, 1) + cards / ways**2) * lane(followers, 2), 4.0)
        is_exposed = lane(own, 3) > 0
        chance_to_help = (options > 0) * cards / max(stock, 1)
        add_to(row, LINKS, quad(loops, crowding, is_exposed, chance_to_help))


@compiled
def _describe(
    tableaus: np.ndarray,
    flat: np.ndarray,
    unseen: np.ndarray,
    drawable: np.ndarray,
    stocks: np.ndarray,
    rows: np.ndarray,
    adjacency: np.ndarray,
    links: np.ndarray,
    work: np.ndarray,
) -> None:
    tally = tally_buffer()
    moments = np.zeros(4 * (RANKS + 1), np.float32)
    for end in range(len(rows)):
        ranks = flat[end]
        row = rows[end]
        shortfall = fill_tally(tableaus[end], 0, unseen[end], adjacency, tally)
        match(ranks, drawable[end], links, work)
        for rank in range(RANKS + 1):
            store_quad(moments, rank, 0.0)

        strokes = 0
        for column in range(COLUMNS):
            _describe_column(ranks, column, work, tally, moments, row)
            strokes += height_of(ranks, column)
        _describe_ranks(drawable[end], stocks[end], links, work, tally, moments, row)
        store_quad(row, WHOLE, quad(shortfall == 0, shortfall, strokes == 0, strokes == 1))
        if stocks[end]:
            row[STOCK + stocks[end] - 1] = 1


class EndFeatures:
    """Call it with int8 tableaus (m, 7, 5), unseen (m, 13) and stock sizes (m,).

    Only one thread may call it at a time.
    """

    def __init__(self, adjacency: np.ndarray) -> None:
        self._workspace = (adjacency, matching.make_links(adjacency), matching.make_workspace())

    def __call__(self, tableaus: np.ndarray, unseen: np.ndarray, stocks: np.ndarray) -> np.ndarray:
        rows = np.zeros((len(stocks), END_SIZE), np.float32)
        drawable = np.zeros((len(stocks), RANKS + 1), np.float32)
        drawable[:, 1:] = unseen
        unseen_cards = drawable @ np.ones(RANKS + 1, np.float32)
        drawable *= (stocks / np.maximum(unseen_cards, 1))[:, None]
        flat = tableaus.view(np.uint8).reshape(-1, COLUMNS * DEPTH)
        _describe(tableaus, flat, unseen, drawable, stocks, rows, *self._workspace)
        return rows


def could_be_unseen(seen: Observations, size: Size) -> np.ndarray:
    """Stand in for `unseen` when a policy does not count cards.

    The result holds all of the deck that is not in view now.
    """
    in_view = np.column_stack([seen.tableau.reshape(-1, COLUMNS * DEPTH), seen.waste])
    ranks = np.arange(1, RANKS + 1, dtype=np.int8)
    out_of_view = SUITS * (ranks <= size.ranks) - (in_view[:, :, None] == ranks).sum(axis=1)
    return np.clip(out_of_view, 0, seen.stock[:, None]).astype(np.int8)
