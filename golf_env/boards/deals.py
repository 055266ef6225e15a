"""Boards made to order: numbered deals and late positions."""

import numpy as np
from pysol_cards.cards import ms_rearrange
from pysol_cards.random import LCRandom31, MTRandom

from golf_env import kernel
from golf_env.boards.board import Board
from golf_env.cards import COLUMNS, DECK, FULL, TABLEAU_CARDS, Size, rank_of
from golf_env.errors import check_whole
from golf_env.rules import RULES, adjacency_of
from golf_env.seeding import generator_state, hashed
from golf_env.variant import Variant

MAX_STARTS = 1_000_000
LAST_DEAL = 10**20 - 1  # PySolFC's deal numbers have up to 20 digits
# PySolFC changes generator here. The library's own `shuffle` changes one deal late.
_FIRST_TWISTER_DEAL = 32_000
_MICROSOFT_DECK = tuple(ms_rearrange(DECK))


def numbered_deal(number: int, size: Size) -> Board:
    """Return PySolFC's Golf deal of that number. The kernel deals a smaller size's, from a hash."""
    number = check_whole("deal", number, 1, LAST_DEAL)
    if size != FULL:
        row = np.zeros(kernel.ROW_BYTES, np.uint8)
        kernel.deal(
            row, hashed([f"{size.name} deal {number}".encode()]), 0, kernel.table_of(Variant(size=size.name))
        )
        return Board.from_row(row)
    if number < _FIRST_TWISTER_DEAL:
        cards = LCRandom31(number).shuffle(list(_MICROSOFT_DECK))
    else:
        cards = MTRandom(number).shuffle(list(DECK))
    cards.reverse()
    columns = tuple(tuple(cards[column:TABLEAU_CARDS:COLUMNS]) for column in range(COLUMNS))
    return Board(columns, cards[TABLEAU_CARDS], tuple(cards[TABLEAU_CARDS + 1 :]))


def late_starts(
    count: int, cards: int = 12, stock: int = 6, seed: int = 0, *, size: str = "full"
) -> list[str]:
    """Return the board texts of random positions with `cards` in the columns and `stock` cards to draw.

    Each is cut from a shuffled deck, and has a move under every rule set. It need not be winnable.
    """
    count = check_whole("count", count, 1, MAX_STARTS)
    shape = Variant(size=size).shape
    cards, stock = check_whole("cards", cards, 1, shape.cards), check_whole("stock", stock, 0, shape.stock)
    rng = np.random.RandomState(divmod(generator_state(seed), 2**32))  # numpy has frozen its streams
    always_plays = np.bitwise_and.reduce([adjacency_of(rules) for rules in RULES]).tolist()
    texts: list[str] = []
    while len(texts) < count:
        deck = rng.permutation([card for card in DECK if rank_of(card) <= shape.ranks]).tolist()
        heights = np.bincount(rng.permutation(shape.cards)[:cards] // shape.depth, minlength=COLUMNS)
        columns = tuple(tuple(deck.pop() for _ in range(height)) for height in heights)
        board = Board(columns, deck.pop(), tuple(deck[:stock]))
        playable = always_plays[rank_of(board.waste)]
        if stock or any(playable >> rank_of(column[-1]) & 1 for column in columns if column):
            texts.append(board.to_text())
    return texts
