"""The ways in which a caller names a board, and boards made to order: numbered deals and late positions."""

import os
import re

import numpy as np
from pysol_cards.cards import ms_rearrange
from pysol_cards.random import LCRandom31, MTRandom

from golf_env.boards.board import Board
from golf_env.boards.board_files import parse_board, read_board
from golf_env.cards import COLUMNS, DECK, DEPTH, STOCK_CARDS, TABLEAU_CARDS, rank_of
from golf_env.errors import InputError, check_whole
from golf_env.rules import ADJACENCIES
from golf_env.seeding import generator_state

Source = int | str | os.PathLike[str] | Board  # a deal's number, board text, or a board file's path

_DEALS = re.compile(r"(-?\d{1,30})(?:[-–](\d{1,30}))?")
MAX_DEALS = 100_000_000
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


def to_board(source: Source | bytes) -> Board:
    if isinstance(source, Board):
        return source
    if isinstance(source, os.PathLike):
        return read_board(source)
    if isinstance(source, str) and len(source.splitlines()) == 1 and '"' not in source:  # no board is so
        if not os.path.exists(source):
            raise InputError(f"{source[:200]!r} is neither a file nor a board, which has nine lines")
        return read_board(source)
    return parse_board(source) if isinstance(source, str | bytes) else numbered_deal(source)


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


def looks_like_deals(text: str) -> bool:
    return all(_DEALS.fullmatch(part.strip()) for part in text.split(","))


def deal_ranges(text: str) -> list[range]:
    """Read `7`, `1-500` or `1-10,20`."""
    ranges = []
    for part in text.split(","):
        if not (match := _DEALS.fullmatch(part.strip())):
            raise InputError(f"deals look like 7, 1-500 or 1-10,20, not {text!r}")
        first, last = (
            check_whole("deal", int(number or match[1]), 1, LAST_DEAL) for number in match.groups()
        )
        if last < first:
            raise InputError(f"the deals {part.strip()} run backwards")
        ranges.append(range(first, last + 1))
    if sum(each.stop - each.start for each in ranges) > MAX_DEALS:
        raise InputError(f"the deals {text[:80]} are more than {MAX_DEALS:,}")
    return ranges
