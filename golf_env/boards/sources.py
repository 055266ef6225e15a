"""How a caller names boards: deal numbers and ranges, board texts, and files of either."""

import hashlib
import itertools
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from golf_env.boards.board import Board
from golf_env.boards.board_files import parse_board, read_board
from golf_env.boards.deal_lists import (
    CheckList,
    deal_ranges,
    listed_deals,
    looks_like_deals,
    typed_deals,
)
from golf_env.boards.deals import LAST_DEAL, MAX_STARTS, numbered_deal
from golf_env.cards import Size
from golf_env.errors import InputError, check_whole

Source = int | str | os.PathLike[str] | Board  # a deal's number, board text, or a board file's path
# A value of one of these types is a single source, though some of the types can be iterated over.
ONE_SOURCE = str | bytes | bytearray | memoryview | os.PathLike | Board

_MAX_LIST_BYTES = 50_000_000


def to_board(source: Source | bytes, size: Size) -> Board:
    if isinstance(source, Board):
        return source.checked(size)
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_file_name(source)):
        return read_board(source, size)
    if isinstance(source, str | bytes):
        return parse_board(source, size)
    return numbered_deal(source, size)


def _is_file_name(text: str) -> bool:
    if len(text.splitlines()) != 1 or '"' in text:
        return False
    if not os.path.exists(text):
        raise InputError(
            f"{text[:200]!r} is neither a file nor a board, which has nine lines; "
            "and deals look like 7, 1-500 or 1-10,20"
        )
    return True


def read_source(
    source: object, size: Size, check_list: CheckList = lambda count, has_gap: None
) -> list[range] | list[Board]:
    """Read what `to_board` does, and also `1-10,20` and a file that lists deals."""
    if isinstance(source, str) and looks_like_deals(source):
        return typed_deals(source, check_list)
    if isinstance(source, bytes | bytearray | memoryview):
        try:
            return [parse_board(bytes(source), size)]
        except InputError as error:
            raise InputError(
                f"bytes are read as a board's text, never as deal numbers, and {error}"
            ) from None
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_file_name(source)):
        return _read_file(source, size, check_list)
    if isinstance(source, str | Board):
        return [to_board(source, size)]
    number = check_whole("deal", source, 1, LAST_DEAL)
    return [range(number, number + 1)]


def joined(parts: Iterable[range | Board]) -> list[range | Board]:
    """Make one range of ranges that follow each other."""
    whole: list[range | Board] = []
    for part in parts:
        last = whole[-1] if whole else None
        if isinstance(part, range) and isinstance(last, range) and last.stop == part.start:
            whole[-1] = range(last.start, part.stop)
        else:
            whole.append(part)
    return whole


def count_boards(parts: Iterable[range | Board]) -> int:
    return sum(part.stop - part.start if isinstance(part, range) else 1 for part in parts)


def each_board(parts: Iterable[range | Board]) -> Iterator[int | Board]:
    for part in parts:
        yield from part if isinstance(part, range) else [part]


def _read_file(
    path: str | os.PathLike[str], size: Size, check_list: CheckList
) -> list[range] | list[Board]:
    try:
        with open(path, "rb") as file:
            content = file.read(_MAX_LIST_BYTES + 1)
        text = content.decode(json.detect_encoding(content), "replace")
        is_list = not re.search(r"foundation|founds?\s*:|talon|\{", text, re.IGNORECASE)
        if not is_list:
            return [parse_board(content, size)]
        if len(content) > _MAX_LIST_BYTES:
            raise InputError(f"a list of deals can be at most {_MAX_LIST_BYTES // 10**6} MB")
        return listed_deals(text, check_list)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def check_starts(count: int, has_gap: bool = False) -> None:
    """This is the `CheckList` of an env's starts."""
    if count > MAX_STARTS:
        raise InputError(f"there are more than {MAX_STARTS:,} starts")


def start_name(start: range | Board) -> str:
    """Name starts briefly, and without their stocks' order."""
    if isinstance(start, range):
        return f"{start[0]}-{start[-1]}"
    return "layout " + hashlib.sha256(repr((start.columns, start.waste)).encode()).hexdigest()[:16]


def count_shared(names: Collection[str], deals: Sequence[int | Board], size: Size) -> int:
    """Count the deals whose layouts are among the starts that have these names."""
    layouts = {name for name in names if not looks_like_deals(name)}
    numbers = set(each_board(deal_ranges(name)[0] for name in names if name not in layouts))
    if isinstance(deals, range) and not layouts:
        return sum(number in deals for number in numbers)
    if any(isinstance(deal, Board) for deal in islice(deals, MAX_STARTS)):
        layouts |= {start_name(to_board(number, size)) for number in numbers}
    return sum(
        deal in numbers or (bool(layouts) and start_name(to_board(deal, size)) in layouts)
        for deal in islice(deals, MAX_STARTS)
    )


def deals_apart(names: Collection[str], count: int, size: Size) -> range:
    """Return that many deals, of which none is among the starts that have these names.

    The deals begin at 1, or else at 2,000,001 or later.
    """
    blocks = (range(first, first + count) for first in itertools.count(1, 2_000_000))
    return next(deals for deals in blocks if not count_shared(names, deals, size))
