"""A run's starts, as its config holds them.

Each start is a range of deals, such as `1-500`, or a board's text.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from golf_env.boards.deals import MAX_STARTS
from golf_env.boards.sources import (
    ONE_SOURCE,
    check_starts,
    count_boards,
    joined,
    read_source,
    start_name,
)
from golf_env.cards import FULL, Size


def stored_starts(given: Any, size: Size) -> tuple[str, ...]:
    """Take any source that `read_source` takes, or a list of such sources.

    Files are read now, because they may change later.
    """
    is_one = isinstance(given, ONE_SOURCE) or not isinstance(given, Iterable)
    sources = list(islice([given] if is_one else given, MAX_STARTS + 1))
    check_starts(len(sources))

    parts = joined(part for source in sources for part in read_source(source, size, check_starts))
    check_starts(count_boards(parts))
    return tuple(start_name(part) if isinstance(part, range) else part.to_text() for part in parts)


def start_names(stored: Sequence[str]) -> frozenset[str]:
    """The names that an env with these starts has for them."""
    return frozenset(start_name(part) for text in stored for part in read_source(text, FULL))
