"""The games that agents are judged on: deals and boards, as dealt or with their stocks shuffled."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from golf_agents.storage.results_file import digest
from golf_env.batch import Batch
from golf_env.boards.board import Board
from golf_env.boards.deal_lists import MAX_DEALS, refuse_a_count
from golf_env.boards.deals import LAST_DEAL, numbered_rows
from golf_env.boards.sources import (
    ONE_SOURCE,
    count_boards,
    each_board,
    joined,
    read_source,
    start_name,
    to_board,
)
from golf_env.cards import Size
from golf_env.errors import InputError, check_whole
from golf_env.observations import Observations
from golf_env.settings import Settings
from golf_env.variant import Variant

MAX_LISTED = 2_000_000  # deals that are not one range
DEFAULT_SHUFFLES = 50
BENCHMARK_DEALS = range(1, 10_001)
CURVE_DEALS = range(1, 2001)


@dataclass(frozen=True)
class Games:
    """Some deals and boards.

    Each is played as dealt (`shuffles=0`), or under that many shuffles of its stock.
    """

    deals: Sequence[int | Board]
    shuffles: int
    size: Size

    @property
    def per_deal(self) -> int:
        return max(self.shuffles, 1)

    def __len__(self) -> int:
        return len(self.deals) * self.per_deal

    @property
    def are_consecutive(self) -> bool:
        """A run of numbered deals is a fair sample of all deals.

        Any other list may have been picked.
        """
        return isinstance(self.deals, range) and abs(self.deals.step) == 1

    @property
    def deal_range(self) -> str | None:
        """Such as "1-1000", if the deals are consecutive."""
        if isinstance(self.deals, range) and self.are_consecutive:
            return start_name(self.deals[:: self.deals.step])
        return None

    @property
    def name(self) -> str:
        return deals_name(len(self.deals), self.deal_range)

    def rows(self) -> np.ndarray:
        deals = self.deals if isinstance(self.deals, range) else tuple(self.deals)
        return _rows(deals, self.shuffles, self.size)

    def part(self, places: slice) -> "Games":
        return replace(self, deals=self.deals[places])

    def starts(self) -> Observations:
        """The opening position of each deal."""
        rows = replace(self, shuffles=0).rows()
        return Batch.from_rows(rows, Settings(Variant(size=self.size.name))).seen()

    def cards(self) -> np.ndarray:
        """How many cards each game begins with in its columns."""
        if isinstance(self.deals, range):
            return np.broadcast_to(np.int16(self.size.cards), len(self))
        counts = [
            deal.strokes if isinstance(deal, Board) else self.size.cards for deal in self.deals
        ]
        return np.repeat(np.array(counts, np.int16), self.per_deal)

    def places_of(self, deals: Sequence[int | Board]) -> np.ndarray | None:
        """Return where each of those deals is among these, or None if any is missing."""
        if isinstance(self.deals, range) and isinstance(deals, range) and self.are_consecutive:
            if deals[0] not in self.deals or deals[-1] not in self.deals:
                return None
            stride = deals.step * self.deals.step if deals[1:] else 0
            return self.deals.index(deals[0]) + stride * np.arange(len(deals))
        places = {deal: place for place, deal in enumerate(self.deals)}
        if any(deal not in places for deal in deals):
            return None
        return np.array([places[deal] for deal in deals])

    def digest(self) -> str:
        return digest([deal.key_text() if isinstance(deal, Board) else deal for deal in self.deals])


def deals_name(count: int, deal_range: str | None) -> str:
    """Such as "1,000 deals (1-1000)"."""
    if count == 1:
        return f"deal {deal_range.partition('-')[0]}" if deal_range else "1 deal"
    return f"{count:,} deals ({deal_range})" if deal_range else f"{count:,} deals"


def checked_deals(
    deals: Iterable[Any], size: Size, check_count: Callable[[int], None] = lambda _: None
) -> Sequence[int | Board]:
    """Read a range, or anything that `read_source` reads. Consecutive numbers become a range.

    `check_count` can refuse too many deals before they are parsed.
    """
    if isinstance(deals, range) and deals:
        for end in (deals[0], deals[-1]):
            check_whole("deal", end, 1, LAST_DEAL)
        if deals[MAX_DEALS:]:
            raise InputError(f"there are more than {MAX_DEALS:,} deals")
        check_count(len(deals))
        return deals

    if not isinstance(deals, Iterable | ONE_SOURCE):
        raise InputError(
            f"deals must be deal numbers, such as range(1, 1001), or boards, not {deals!r:.80}"
        )
    if isinstance(deals, str):
        refuse_a_count(deals)
    given = [deals] if isinstance(deals, ONE_SOURCE) else list(islice(deals, MAX_LISTED + 1))
    _check_listed(len(given))
    check_count(len(given))

    parts = joined(part for source in given for part in read_source(source, size, _check_list))
    if len(parts) == 1 and isinstance(parts[0], range):
        return checked_deals(parts[0], size, check_count)
    _check_listed(count_boards(parts))
    check_count(count_boards(parts))

    read = list(each_board(parts))
    has_boards = any(isinstance(part, Board) for part in parts)
    distinct = {to_board(deal, size) if has_boards else deal for deal in read}
    if len(distinct) < len(read):
        raise InputError("a deal is listed twice, which would make the intervals too narrow")
    return read


def _check_list(count: int, has_gap: bool) -> None:
    if has_gap:
        _check_listed(count)


def _check_listed(count: int) -> None:
    if not count:
        raise InputError("there are no deals to play")
    if count > MAX_LISTED:
        raise InputError(f"deals that are not one range can be at most {MAX_LISTED:,}")


@functools.lru_cache(maxsize=128)  # Every agent, and every point of a curve, plays the same games.
def _rows(deals: Sequence[int | Board], shuffles: int, size: Size) -> np.ndarray:
    if isinstance(deals, range):
        as_dealt = numbered_rows(deals, size)
    else:
        as_dealt = np.stack([to_board(deal, size).to_row() for deal in deals])
    if not shuffles:
        return as_dealt

    rng = np.random.RandomState()  # numpy has frozen this generator's streams
    shuffled = []
    for deal, row in zip(deals, as_dealt, strict=True):
        name = deal.key_text() if isinstance(deal, Board) else str(deal)
        rng.seed(list(name.encode()))
        shuffled.append(Board.from_row(row).shuffled_rows(shuffles, rng))
    return np.concatenate(shuffled)
