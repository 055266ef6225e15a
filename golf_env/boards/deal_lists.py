"""Read deal numbers and ranges, as people type them and as they save them in lists."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Any

from golf_env.boards.deals import LAST_DEAL
from golf_env.errors import InputError, check_whole

# Raises an error if a list is too long. It is told how many deals the list has at least, and
# whether they are known to be more than one range.
CheckList = Callable[[int, bool], None]

MAX_DEALS = 100_000_000
_DEALS = re.compile(r"(-?\d{1,30})(?:[-–](\d{1,30}))?")
_GROUPED = r"(?:\d{1,3}(?:,\d{3})+|\d+)"
_WITH_THOUSANDS = re.compile(f"(?=.*,){_GROUPED}(?:[-–]{_GROUPED})?")
# Such as #N/A, #REF! or #WERT!, in a cell of its own and before any comment.
_SPREADSHEET_ERROR = re.compile(
    r"""^[^#]*(#(?:N/?[ADBV]|[¡¿]?[A-Z/0_]{2,14}[!?]))(?=\s*$|["',;\t]|\s+\d)"""
)
# A whole number, as pandas and numpy write it.
_AS_FLOAT = re.compile(r"\d{1,20}\.0|\d(\.\d{1,20})?[eE]\+\d\d")
_WORD = re.compile(r"""[^\s,;"']+""")
_ONE_COLUMN = "a list of deals has one column, or else one line"
_COMMENT_OR_HEADING = re.compile(r"#.*|^[^\w\n]*[^\W\d].*", re.MULTILINE)
_ENTRY = re.compile(r"\d[\d.eE+]*(?:\s*[-–]\s*\d+)?")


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
    ranges = list(_each_range(text, what, first))
    if sum(part.stop - part.start for part in ranges) > limit:
        raise InputError(f"the {what}s {text[:80]} are more than {limit:,}")
    return ranges


def _each_range(text: str, what: str = "deal", first: int = 1) -> Iterator[range]:
    if re.search(r"\d,0\d\d(?!\d)", text) or _WITH_THOUSANDS.fullmatch(text.strip()):
        advice = f"write {text.replace(',', ''):.80}"
        if not re.search(r",0", text):
            advice += f', or for separate {what}s "{text.replace(",", ", "):.80}", with the quotes'
        raise InputError(f"{text!r:.80} is ambiguous, since commas separate {what}s: {advice}")
    of_commas = f"; commas separate {what}s" if "," in text else ""
    for part in text.split(","):
        match = _DEALS.fullmatch(part.strip())
        if not match:
            raise InputError(f"{what}s look like 7, 1-500 or 1-10,20, not {text!r:.80}")
        yield _range_of(match, what, first, of_commas)


def _range_of(match: re.Match[str], what: str, first: int, advice: str = "") -> range:
    low = check_whole(what, int(match[1]), first, LAST_DEAL)
    high = check_whole(what, int(match[2]), first, LAST_DEAL) if match[2] else low
    if high < low:
        raise InputError(f"the {what}s {match[0]} run backwards{advice}")
    return range(low, high + 1)


def typed_deals(text: str, check_list: CheckList) -> list[range]:
    """Read what `deal_ranges` reads."""
    return _checked_list(_each_range(text), text, check_list)


def listed_deals(text: str, check_list: CheckList) -> list[range]:
    """Read the text of a file that lists deals."""
    return _checked_list(_each_listed(text), text, check_list)


def _checked_list(ranges: Iterable[range], text: str, check_list: CheckList) -> list[range]:
    """Take the ranges as they are read from the text, and stop once they must be too many.

    Counting the text's entries is far quicker than reading them.
    """
    _, entries = _ENTRY.subn("", _COMMENT_OR_HEADING.sub("", text))
    listed: list[range] = []
    count = 0
    has_gap = False
    for part in ranges:
        count += part.stop - part.start
        has_gap = has_gap or (bool(listed) and listed[-1].stop != part.start)
        check_list(max(count, entries), has_gap)
        listed.append(part)
    if count > MAX_DEALS:
        raise InputError(f"there are more than {MAX_DEALS:,} deals")
    return listed


def _each_listed(text: str) -> Iterator[range]:
    """Numbers and ranges, all on one line or one to a line, under any title or heading."""
    first_line_words = 0
    has_title = False
    for number, whole in enumerate(text.splitlines(), 1):
        try:
            line = _without_decoration(whole)
            if not first_line_words and _is_heading(line, has_title):
                has_title = True
                continue
            words = _WORD.findall(line)
            yield from map(_word_of_list, words)
            is_later_line = words and first_line_words
            if is_later_line and max(first_line_words, len(words)) > 1:
                raise InputError(_ONE_COLUMN)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
        first_line_words = first_line_words or len(words)
    if not first_line_words:
        raise InputError("it lists no deals, and is not a board, which has a 'Foundations:' line")


def _without_decoration(whole: str) -> str:
    """Return a list's line without its comment, and without the signs around it."""
    if whole.isdecimal():  # This is the usual line, and it needs none of the slow checks below.
        return whole
    if error_cell := _SPREADSHEET_ERROR.search(whole):
        raise InputError(f"a spreadsheet wrote {error_cell[1]} where a deal should be")
    line = re.sub(r"\s*([-–])\s*", r"\1", whole.partition("#")[0]).strip(" \t,;\"'[]\x1a")
    if _WITH_THOUSANDS.fullmatch(re.sub(r"[\s']", ",", line)):
        raise InputError(
            f"{line!r:.80} may be one number or several; write one to a line, in plain digits"
        )
    return line


def _is_heading(line: str, has_title: bool) -> bool:
    """Below a title, a line that is like a number is a spoilt number, and no heading."""
    is_like_number = re.search(r"\d|^(nan|n/?a|inf\w*)$", line, re.IGNORECASE)
    if not re.match(r"[^\W\d]", line) or (has_title and is_like_number):
        return False
    if re.search(r"\w[,;\t]\w", line.replace('"', "")):
        raise InputError(_ONE_COLUMN)
    return True


def _word_of_list(word: str) -> range:
    if not word.isdecimal() and _AS_FLOAT.fullmatch(word):
        number = Decimal(word)
        if number == int(number):
            word = str(int(number))
    match = _DEALS.fullmatch(word)
    if not match:
        raise InputError(
            f"{word!r:.40} is not a deal's number, and a board would have a 'Foundations:' line"
        )
    return _range_of(match, "deal", 1)
