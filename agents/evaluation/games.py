"""The games that agents are judged on: some deals and boards, as dealt or under shuffles of their stocks."""

import functools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from golf_agents.storage.results_file import digest
from golf_env.boards.board import Board
from golf_env.boards.deals import LAST_DEAL, MAX_DEALS, to_board
from golf_env.cards import TABLEAU_CARDS
from golf_env.errors import InputError, check_whole

MAX_LISTED = 2_000_000  # deals that are not one range
DEFAULT_SHUFFLES = 50


@dataclass(frozen=True)
class Games:
    """Some deals and boards, each played as dealt (`shuffles=0`) or under that many shuffles of its stock."""

    deals: Sequence[int | Board]
    shuffles: int

    @property
    def per_deal(self) -> int:
        return max(self.shuffles, 1)

    def __len__(self) -> int:
        return len(self.deals) * self.per_deal

    @property
    def are_consecutive(self) -> bool:
        """A run of numbered deals is a fair sample of all deals. Any other list may have been picked."""
        return isinstance(self.deals, range) and abs(self.deals.step) == 1

    def rows(self) -> np.ndarray:
        return np.concatenate([_rows(deal, self.shuffles) for deal in self.deals])

    def cards(self) -> np.ndarray:
        """How many cards each game begins with in its columns."""
        if isinstance(self.deals, range):
            return np.broadcast_to(np.int16(TABLEAU_CARDS), len(self))
        counts = [deal.strokes if isinstance(deal, Board) else TABLEAU_CARDS for deal in self.deals]
        return np.repeat(np.array(counts, np.int16), self.per_deal)

    def digest(self) -> str:
        return digest([deal.key_text() if isinstance(deal, Board) else deal for deal in self.deals])


def checked_deals(deals: Iterable[Any]) -> Sequence[int | Board]:
    """Read deal numbers, board texts and paths. Numbers that run on by one become a range."""
    if isinstance(deals, str | os.PathLike):
        deals = [deals]
    if not isinstance(deals, Iterable):
        raise InputError(f"deals must be deal numbers, such as range(1, 1001), or boards, not {deals!r}")
    limit = MAX_DEALS if isinstance(deals, range) else MAX_LISTED
    given = deals[: limit + 1] if isinstance(deals, range) else list(islice(deals, limit + 1))
    if not 0 < len(given) <= limit:
        raise InputError(f"there are more than {limit:,} deals" if given else "there are no deals to play")
    if isinstance(given, range):
        check_whole("deal", given[0], 1, LAST_DEAL), check_whole("deal", given[-1], 1, LAST_DEAL)
        return given
    read: list[Any] = [
        to_board(deal)
        if isinstance(deal, str | os.PathLike | Board)
        else check_whole("deal", deal, 1, LAST_DEAL)
        for deal in given
    ]
    has_boards = any(isinstance(deal, Board) for deal in read)
    if len(set(map(to_board, read) if has_boards else read)) < len(read):
        raise InputError("a deal is listed twice, which would make the intervals too narrow")
    run = range(0) if has_boards else range(read[0], read[0] + len(read))
    return run if read == list(run) else read


@functools.lru_cache(maxsize=4096)
def _rows(deal: int | Board, shuffles: int) -> np.ndarray:
    board = to_board(deal)
    if not shuffles:
        return board.to_row()[None]
    name = board.key_text() if isinstance(deal, Board) else str(deal)
    rng = np.random.RandomState(list(name.encode()))  # numpy has frozen this generator's streams
    stocks = (rng.permutation(board.stock[::-1])[::-1].tolist() for _ in range(shuffles))
    return np.stack([replace(board, stock=tuple(stock)).to_row() for stock in stocks])
