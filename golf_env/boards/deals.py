"""Boards made to order: numbered deals and late positions."""

import random
from collections.abc import Sequence

import numpy as np
from pysol_cards.cards import ms_rearrange

from golf_env import kernel
from golf_env.boards.board import Board
from golf_env.cards import COLUMNS, DECK, FULL, TABLEAU_CARDS, Size, rank_of
from golf_env.errors import check_whole
from golf_env.rules import RULES, adjacency_of
from golf_env.seeding import generator_state, hashed
from golf_env.system.compiled import inlined
from golf_env.variant import Variant

MAX_STARTS = 1_000_000
LAST_DEAL = 10**20 - 1  # PySolFC's deal numbers have up to 20 digits
_FIRST_TWISTER_DEAL = 32_000  # from here on, PySolFC shuffles with Python's own generator
_DECK, _MICROSOFT_DECK = np.array([DECK, ms_rearrange(DECK)], np.uint8)
# Cards are dealt from the deck's end: across the columns, then to the waste, and then to the stock.
_DEALT = tuple(reversed(range(len(DECK))))
_COLUMNS = tuple(_DEALT[column:TABLEAU_CARDS:COLUMNS] for column in range(COLUMNS))
_PLACES = Board(_COLUMNS, _DEALT[TABLEAU_CARDS], _DEALT[TABLEAU_CARDS + 1 :]).to_row()[: len(DECK)]


def numbered_deal(number: int, size: Size) -> Board:
    return Board.from_row(numbered_rows([check_whole("deal", number, 1, LAST_DEAL)], size)[0])


def numbered_rows(numbers: Sequence[int], size: Size) -> np.ndarray:
    """Return PySolFC's Golf deals as the kernel's rows.

    For a smaller size, the kernel makes each deal from a hash.
    """
    rows = np.zeros((len(numbers), kernel.ROW_BYTES), np.uint8)
    if size != FULL:
        generators = hashed([f"{size.name} deal {number}".encode() for number in numbers])
        table = kernel.table_of(Variant(size=size.name))
        kernel.deal_batch(rows, generators, np.ones(len(rows), bool), table)
        return rows

    # A deal that Python's own generator shuffles has the seed 0.
    microsoft_seeds = [number if number < _FIRST_TWISTER_DEAL else 0 for number in numbers]
    seeds = np.array(microsoft_seeds, np.int64)
    decks = np.where(seeds[:, None], _MICROSOFT_DECK, _DECK)
    uniforms = np.zeros((len(rows), len(DECK) - 1))
    for index in np.flatnonzero(seeds == 0).tolist():
        uniform = random.Random(int(numbers[index])).random
        uniforms[index] = [uniform() for _ in DECK[1:]]
    _shuffle(decks, seeds, uniforms)

    rows[:, : len(DECK)] = decks[:, _PLACES]
    rows[:, kernel.STOCK_LEFT] = FULL.stock
    return rows


@inlined
def _shuffle(decks: np.ndarray, seeds: np.ndarray, uniforms: np.ndarray) -> None:
    """Shuffle each deck by Fisher-Yates.

    A deck that has a seed uses the `rand` of Microsoft's C library. Any other deck uses its
    uniforms. pysol_cards makes the same decks, but takes longer over them than a quick agent takes
    to play them.
    """
    for index in range(len(decks)):
        state = seeds[index]
        for turn, last in enumerate(range(decks.shape[1] - 1, 0, -1)):
            state = (214_013 * state + 2_531_011) % 2**31
            if seeds[index]:
                other = (state >> 16) % (last + 1)
            else:
                other = int(uniforms[index, turn] * (last + 1))
            decks[index, last], decks[index, other] = decks[index, other], decks[index, last]


def late_starts(
    count: int, cards: int = 12, stock: int = 6, seed: int = 0, *, size: str = "full"
) -> list[str]:
    """Return the board texts of random positions, late in a game.

    Each position has `cards` in the columns and `stock` cards to draw. It is cut from a shuffled
    deck, and has a move under every rule set. It need not be winnable.
    """
    count = check_whole("count", count, 1, MAX_STARTS)
    shape = Variant(size=size).shape
    cards = check_whole("cards", cards, 1, shape.cards)
    stock = check_whole("stock", stock, 0, shape.stock)

    # numpy has frozen the streams of RandomState.
    rng = np.random.RandomState(divmod(generator_state(seed), 2**32))
    always_plays = np.bitwise_and.reduce([adjacency_of(rules) for rules in RULES]).tolist()
    texts: list[str] = []
    while len(texts) < count:
        deck = rng.permutation([card for card in DECK if rank_of(card) <= shape.ranks]).tolist()
        places = rng.permutation(shape.cards)[:cards]
        heights = np.bincount(places // shape.depth, minlength=COLUMNS)
        columns = tuple(tuple(deck.pop() for _ in range(height)) for height in heights)
        board = Board(columns, deck.pop(), tuple(deck[:stock]))
        playable = always_plays[rank_of(board.waste)]
        if stock or any(playable >> rank_of(column[-1]) & 1 for column in columns if column):
            texts.append(board.to_text())
    return texts
