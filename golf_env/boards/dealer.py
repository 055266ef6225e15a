"""How a game starts: at random, from a pool of starts, or as the options of `reset` say."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from golf_env import kernel
from golf_env.boards.board import Board
from golf_env.boards.board_files import parse_board
from golf_env.boards.deal_lists import deal_ranges
from golf_env.boards.deals import MAX_STARTS, numbered_deal
from golf_env.boards.sources import (
    ONE_SOURCE,
    Source,
    check_starts,
    count_boards,
    each_board,
    joined,
    read_source,
    start_name,
    to_board,
)
from golf_env.cards import Size
from golf_env.errors import InputError, check_choice, check_flag
from golf_env.observations import Observations, batch_shape
from golf_env.variant import Variant

Starts = Iterable[Source] | str | os.PathLike[str] | None


class Opening(NamedTuple):
    """What the options of `reset` ask for."""

    # Rows of `Board.to_row`: one for all the games, one for each game, or one for each chosen game.
    rows: np.ndarray
    shuffled: bool = False  # whether the stock is to be put in a random order


def opening_of(
    options: Mapping[str, Any] | None, size: Size, games: int | None = None
) -> Opening | None:
    """Read the options of a batch of that many `games`, or of a single env.

    A result of None means the usual deal.
    """
    if options is None:
        return None
    if not isinstance(options, Mapping):
        raise InputError(f"options must be a dict such as {{'deal': 1}}, not {options!r}")
    for key in options:
        check_choice("option", key, ("deal", "board", "observation"))
    if len(options) > 1:
        raise InputError("give the option {!r} or the option {!r}, not both".format(*options))
    if not options:
        return None

    ((key, given),) = options.items()
    if key == "observation":
        batch = batch_shape(given)
        if batch:
            _check_count("observation", batch[0], games)
        seen = Observations.checked(given, batch)
        seen.check_size(size)
        return Opening(seen.to_rows(), shuffled=True)

    read: Any = partial(numbered_deal if key == "deal" else _board_option, size=size)
    if isinstance(given, np.ndarray):
        given = given.tolist()
    if isinstance(given, ONE_SOURCE) or not isinstance(given, Sequence):
        return Opening(read(given).to_row()[None])
    # len() overflows on a huge range, so only a slice is counted.
    count = len(given[: (games or 0) + MAX_STARTS])
    _check_count(key, count, games)
    return Opening(_rows(_each_read(read, given, "env {}")))


def _board_option(given: Any, size: Size) -> Board:
    if isinstance(given, str | os.PathLike | Board):
        return to_board(given, size)
    return parse_board(given, size)


def _check_count(what: str, count: int, games: int | None) -> None:
    if games is None:
        raise InputError(f"a single env takes one {what}, not a batch of {count}")
    if count not in (1, games):
        raise InputError(f"expected one {what} or {games} of them, not {count}")


def _each_read(read: Any, sources: Sequence[Any], place: str) -> Iterator[Any]:
    for index, source in enumerate(sources):
        try:
            yield read(source)
        except InputError as error:
            raise InputError(f"{place.format(index)}: {error}") from None


def _rows(boards: Iterable[Board]) -> np.ndarray:
    return np.fromiter((board.to_row() for board in boards), np.dtype((np.uint8, kernel.ROW_BYTES)))


class Dealer:
    """Starts games in rows (n, ROW_BYTES) where bool (n,) `chosen` is true.

    Each game starts from its own generator.
    """

    def __init__(self, variant: Variant, starts: Starts = None, reshuffle: bool = False) -> None:
        self._table = kernel.table_of(variant)
        self._size = variant.shape
        self._reshuffle = check_flag("reshuffle", reshuffle)
        self.starts: np.ndarray | None = None
        # The names of all the starts that this dealer has ever had, up to MAX_STARTS of them.
        self.start_names: set[str] = set()
        self.set_starts(starts)

    def set_starts(self, starts: Starts) -> None:
        """Deal from these from now on; or raise, and change nothing."""
        if starts is None:
            self.starts = None
            return
        given: Any = [starts] if isinstance(starts, ONE_SOURCE) else starts
        if isinstance(given, Mapping) or not np.iterable(given):
            raise InputError(
                f"starts must be a list of deals or boards, such as [7], not {starts!r:.80}"
            )

        sources = list(islice(given, MAX_STARTS + 1))
        check_starts(len(sources))
        if isinstance(starts, Set):  # a set's order differs between processes
            sources.sort(key=str)
        read = partial(read_source, size=self._size, check_list=check_starts)
        parts = joined(chain(*_each_read(read, sources, "starts[{}]")))
        check_starts(count_boards(parts))
        if not parts:
            raise InputError("starts holds no deals or boards; None deals at random")

        rows = _rows(to_board(start, self._size) for start in each_board(parts))
        kernel.begin_batch(rows, np.ones(len(rows), bool), self._table)
        over = np.flatnonzero(rows[:, kernel.LEGAL] == 0)
        if len(over):
            raise InputError(f"starts[{over[0]}]: that game is already over")

        self.starts = rows
        self._numbers = tuple(
            start_name(part) if isinstance(part, range) else None for part in parts
        )
        room = max(MAX_STARTS - len(self.start_names), 0)
        self.start_names.update(map(start_name, parts[:room]))

    def starts_as_text(self) -> list[str]:
        """Return ranges such as "1-500" and board texts, which give the same starts."""
        assert self.starts is not None
        texts: list[str] = []
        row = 0
        for numbers in self._numbers:
            texts.append(numbers or Board.from_row(self.starts[row]).to_text())
            row += count_boards(deal_ranges(numbers)) if numbers else 1
        return texts

    def deal(self, games: np.ndarray, generators: np.ndarray, chosen: np.ndarray) -> None:
        if self.starts is None:
            kernel.deal_batch(games, generators, chosen, self._table)
            return
        kernel.pick_batch(games, generators, chosen, self.starts)
        if self._reshuffle:
            kernel.shuffle_batch(games, generators, chosen)

    def set_up(
        self, games: np.ndarray, generators: np.ndarray, chosen: np.ndarray, opening: Opening
    ) -> None:
        if len(opening.rows) in (1, len(games)) and chosen.all():
            games[:] = opening.rows
        elif len(opening.rows) == len(games):
            games[chosen] = opening.rows[chosen]
        else:
            games[chosen] = opening.rows
        kernel.begin_batch(games, chosen, self._table)
        if opening.shuffled:
            kernel.shuffle_batch(games, generators, chosen)
