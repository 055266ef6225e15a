"""Boards made to order: numbered deals and late positions."""

import numpy as np
from pysol_cards.cards import ms_rearrange
from pysol_cards.random import LCRandom31, MTRandom

from golf_env.boards.board import Board
from golf_env.cards import COLUMNS, DECK, DEPTH, STOCK_CARDS, TABLEAU_CARDS, rank_of
from golf_env.errors import check_whole
from golf_env.rules import ADJACENCIES
from golf_env.seeding import generator_state

MAX_STARTS = 1_000_000
LAST_DEAL = 10**20 - 1  # PySolFC's deal numbers have up to 20 digits
# PySolFC changes generator here. The library's own `shuffle` changes one deal late.
_FIRST_TWISTER_DEAL = 32_000
_MICROSOFT_DECK = tuple(ms_rearrange(DECK))


def numbered_deal(number: int) -> Board:
    """Return PySolFC's Golf deal of that number."""
    number = check_whole("deal", number, 1, LAST_DEAL)
    if number < _FIRST_TWISTER_DEAL:
        cards = LCRandom31(number).shuffle(list(_MICROSOFT_DECK))
    else:
        cards = MTRandom(number).shuffle(list(DECK))
    cards.reverse()
    columns = tuple(tuple(cards[column:TABLEAU_CARDS:COLUMNS]) for column in range(COLUMNS))
    return Board(columns, cards[TABLEAU_CARDS], tuple(cards[TABLEAU_CARDS + 1 :]))


def late_starts(count: int, cards: int = 12, stock: int = 6, seed: int = 0) -> list[str]:
    """Return the board texts of random positions with `cards` in the columns and `stock` cards to draw.

    Each is cut from a shuffled deck, and has a move under every rule set. It need not be winnable.
    """
    count = check_whole("count", count, 1, MAX_STARTS)
    cards, stock = check_whole("cards", cards, 1, TABLEAU_CARDS), check_whole("stock", stock, 0, STOCK_CARDS)
    rng = np.random.RandomState(divmod(generator_state(seed), 2**32))  # numpy has frozen its streams
    always_plays = np.bitwise_and.reduce(list(ADJACENCIES.values())).tolist()
    texts: list[str] = []
    while len(texts) < count:
        deck = rng.permutation(DECK).tolist()
        heights = np.bincount(rng.permutation(TABLEAU_CARDS)[:cards] // DEPTH, minlength=COLUMNS)
        columns = tuple(tuple(deck.pop() for _ in range(height)) for height in heights)
        board = Board(columns, deck.pop(), tuple(deck[:stock]))
        playable = always_plays[rank_of(board.waste)]
        if stock or any(playable >> rank_of(column[-1]) & 1 for column in columns if column):
            texts.append(board.to_text())
    return texts
