"""A run's starts as its config holds them: each is a range of deals, such as `1-500`, or a board's text."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from golf_env.boards.board import Board
from golf_env.boards.deals import LAST_DEAL, MAX_STARTS, deal_ranges, looks_like_deals, to_board
from golf_env.errors import InputError, check_whole


def stored_starts(given: Any) -> tuple[str, ...]:
    """Take deal numbers, ranges as text, board texts and paths. Files are read now, as they may change."""
    is_one = isinstance(given, str | os.PathLike) or not isinstance(given, Iterable)
    stored: list[range | str] = []
    for start in islice([given] if is_one else given, MAX_STARTS + 1):
        if isinstance(start, str) and looks_like_deals(start):
            stored += deal_ranges(start)
        elif isinstance(start, str | os.PathLike | Board):
            stored.append(to_board(start).to_text())
        elif (
            stored
            and isinstance(last := stored[-1], range)
            and check_whole("deal", start, 1, LAST_DEAL) == last.stop
        ):
            stored[-1] = range(last.start, last.stop + 1)
        else:
            stored.append(range(number := check_whole("deal", start, 1, LAST_DEAL), number + 1))
    if sum(len(part) if isinstance(part, range) else 1 for part in stored) > MAX_STARTS:
        raise InputError(f"there are more than {MAX_STARTS:,} starts")
    return tuple(f"{part[0]}-{part[-1]}" if isinstance(part, range) else part for part in stored)


def each_start(stored: Sequence[str]) -> Iterator[int | Board]:
    for text in stored:
        yield from deal_ranges(text)[0] if looks_like_deals(text) else [to_board(text)]


def count_shared(stored: Sequence[str], deals: Sequence[int | Board]) -> int:
    """Count the deals whose layouts are among the starts."""
    starts = set(each_start(stored))
    if not starts:
        return 0
    if isinstance(deals, range) and not any(isinstance(start, Board) for start in starts):
        return sum(start in deals for start in starts)
    layouts = {(board.columns, board.waste) for board in map(to_board, starts)}
    return sum((board.columns, board.waste) in layouts for board in map(to_board, islice(deals, MAX_STARTS)))
