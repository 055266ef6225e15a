"""How a caller names boards: deal numbers and ranges, board texts, and files of either."""

import hashlib
import itertools
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

from golf_env.boards.board import Board
from golf_env.boards.board_files import parse_board, read_board
from golf_env.boards.deals import LAST_DEAL, MAX_STARTS, numbered_deal
from golf_env.cards import Size
from golf_env.errors import InputError, check_whole

Source = int | str | os.PathLike[str] | Board  # a deal's number, board text, or a board file's path
# A value of one of these types is a single source, though some of the types can be iterated over.
ONE_SOURCE = str | bytes | bytearray | memoryview | os.PathLike | Board

MAX_DEALS = 100_000_000
_MAX_LIST_BYTES = 50_000_000
_DEALS = re.compile(r"(-?\d{1,30})(?:[-–](\d{1,30}))?")
_GROUPED = r"(?:\d{1,3}(?:,\d{3})+|\d+)"
_WITH_THOUSANDS = re.compile(f"(?=.*,){_GROUPED}(?:[-–]{_GROUPED})?")
# Such as #N/A, #REF! or #WERT!, in a cell of its own and before any comment.
_SPREADSHEET_ERROR = re.compile(
    r"""^[^#]*(#(?:N/?[ADBV]|[¡¿]?[A-Z/0_]{2,14}[!?]))(?=\s*$|["',;\t]|\s+\d)"""
)
# A whole number, as pandas and numpy write it.
_AS_FLOAT = re.compile(r"\d{1,20}\.0|\d(\.\d{1,20})?[eE]\+\d\d")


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


def read_source(source: object, size: Size) -> list[range] | list[Board]:
    """Read what `to_board` does, and also `1-10,20` and a file that lists deals."""
    if isinstance(source, str) and looks_like_deals(source):
        return deal_ranges(source)
    if isinstance(source, bytes | bytearray | memoryview):
        try:
            return [parse_board(bytes(source), size)]
        except InputError as error:
            raise InputError(
                f"bytes are read as a board's text, never as deal numbers, and {error}"
            ) from None
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_file_name(source)):
        return _read_file(source, size)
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


def looks_like_deals(text: str) -> bool:
    return all(_DEALS.fullmatch(part.strip()) for part in text.split(","))


def refuse_a_count(given: Any, what: str = "deal") -> None:
    """A lone number may mean one deal, or that many."""
    if isinstance(given, list) and len(given) == 1 and isinstance(given[0], str):
        word = given[0]
    elif isinstance(given, int | str):
        word = str(given)
    else:
        return
    if word.isdecimal() and word.lstrip("0") not in ("", "1"):
        raise InputError(
            f"{word} is ambiguous: for that many {what}s write 1-{word}, or for one, {word}-{word}"
        )


def deal_ranges(
    text: str, what: str = "deal", first: int = 1, limit: float = MAX_DEALS
) -> list[range]:
    """Read `7`, `1-500` or `1-10,20`."""
    if re.search(r"\d,0\d\d(?!\d)", text) or _WITH_THOUSANDS.fullmatch(text.strip()):
        advice = f"write {text.replace(',', ''):.80}"
        if not re.search(r",0", text):
            advice += f', or for separate {what}s "{text.replace(",", ", "):.80}", with the quotes'
        raise InputError(f"{text!r:.80} is ambiguous, since commas separate {what}s: {advice}")
    ranges = []
    for part in text.split(","):
        match = _DEALS.fullmatch(part.strip())
        if not match:
            raise InputError(f"{what}s look like 7, 1-500 or 1-10,20, not {text!r:.80}")
        low = check_whole(what, int(match[1]), first, LAST_DEAL)
        high = check_whole(what, int(match[2] or match[1]), first, LAST_DEAL)
        if high < low:
            commas = f"; commas separate {what}s" if "," in text else ""
            raise InputError(f"the {what}s {part.strip()} run backwards{commas}")
        ranges.append(range(low, high + 1))
    if count_boards(ranges) > limit:
        raise InputError(f"the {what}s {text[:80]} are more than {limit:,}")
    return ranges


def _read_file(path: str | os.PathLike[str], size: Size) -> list[range] | list[Board]:
    try:
        with open(path, "rb") as file:
            content = file.read(_MAX_LIST_BYTES + 1)
        text = content.decode(json.detect_encoding(content), "replace")
        is_list = not re.search(r"foundation|founds?\s*:|talon|\{", text, re.IGNORECASE)
        if is_list and len(content) > _MAX_LIST_BYTES:
            raise InputError(f"a list of deals can be at most {_MAX_LIST_BYTES // 10**6} MB")
        return _listed_deals(text) if is_list else [parse_board(content, size)]
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _listed_deals(text: str) -> list[range]:
    """Numbers and ranges, all on one line or one to a line, under any title or heading."""
    lines: list[list[range]] = []
    has_title = False
    for number, whole in enumerate(text.splitlines(), 1):
        line = re.sub(r"\s*([-–])\s*", r"\1", whole.partition("#")[0]).strip(" \t,;\"'[]\x1a")
        if error_cell := _SPREADSHEET_ERROR.search(whole):
            raise InputError(
                f"line {number}: a spreadsheet wrote {error_cell[1]} where a deal should be"
            )

        is_like_number = bool(re.search(r"\d|^(nan|n/?a|inf\w*)$", line, re.IGNORECASE))
        is_spoilt_number = has_title and is_like_number
        is_heading = not lines and not is_spoilt_number and bool(re.match(r"[^\W\d]", line))
        has_title |= is_heading
        try:
            if _WITH_THOUSANDS.fullmatch(re.sub(r"[\s']", ",", line)):
                raise InputError(
                    f"{line!r:.80} may be one number or several; "
                    "write one to a line, in plain digits"
                )
            if line and not is_heading:
                lines.append([_word_of_list(word) for word in re.findall(r"""[^\s,;"']+""", line)])
            is_table = len(lines) > 1 and len(lines[0]) + len(lines[-1]) > 2
            if is_table or (is_heading and re.search(r"\w[,;\t]\w", line.replace('"', ""))):
                raise InputError("a list of deals has one column, or else one line")
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if not lines:
        raise InputError("it lists no deals, and is not a board, which has a 'Foundations:' line")
    return [part for line in lines for part in line]


def _word_of_list(word: str) -> range:
    if _AS_FLOAT.fullmatch(word):
        number = Decimal(word)
        if number == int(number):
            word = str(int(number))
    if not _DEALS.fullmatch(word):
        raise InputError(
            f"{word!r:.40} is not a deal's number, and a board would have a 'Foundations:' line"
        )
    return deal_ranges(word)[0]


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
