"""A run's starts as its config holds them: each is a range of deals, such as `1-500`, or a board's text."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from golf_env.boards.deals import MAX_STARTS
from golf_env.boards.sources import ONE_SOURCE, count_boards, joined, read_source, start_name
from golf_env.cards import FULL, Size
from golf_env.errors import InputError


def stored_starts(given: Any, size: Size) -> tuple[str, ...]:
    """Take whatever `read_source` does, or a list of such. Files are read now, as they may change."""
    is_one = isinstance(given, ONE_SOURCE) or not isinstance(given, Iterable)
    sources = list(islice([given] if is_one else given, MAX_STARTS + 1))
    is_too_long = len(sources) > MAX_STARTS
    parts = (
        []
        if is_too_long
        else joined(part for source in sources for part in read_source(source, size))
    )
    if is_too_long or count_boards(parts) > MAX_STARTS:
        raise InputError(f"there are more than {MAX_STARTS:,} starts")
    return tuple(start_name(part) if isinstance(part, range) else part.to_text() for part in parts)


def start_names(stored: Sequence[str]) -> frozenset[str]:
    """The names that an env with these starts has for them."""
    return frozenset(start_name(part) for text in stored for part in read_source(text, FULL))
