"""`Observations`: what a player sees, checked to be what a game could show."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from golf_env.cards import (
    COLUMNS,
    DEPTH,
    FULL,
    RANK_LETTERS,
    RANKS,
    STOCK_CARDS,
    SUITS,
    TABLEAU_CARDS,
    Size,
)
from golf_env.errors import InputError, check_array
from golf_env.kernel import ROW_BYTES, STOCK, STOCK_LEFT, TABLEAU, WASTE
from golf_env.system.compiled import inlined

# Each part of an observation: its shape for one game, and its least and greatest value.
_PARTS = {
    "tableau": ((TABLEAU_CARDS,), 0, RANKS),
    "waste": ((), 1, RANKS),
    "stock": ((), 0, STOCK_CARDS),
    "unseen": ((RANKS,), 0, SUITS),
}
_GAP, _TOO_MANY, _WRONG_SUM = range(3)
_FLOAT = np.dtype(float)
_INT64 = np.dtype(np.int64)
_INT8 = np.dtype(np.int8)


class Observations(NamedTuple):
    """What a player sees, checked so that compiled code can trust it.

    It holds a batch of positions, or one position that `at` has taken from a batch.
    """

    tableau: np.ndarray  # int8 (n, 7, 5)
    waste: Any  # int8 (n,)
    stock: Any  # int8 (n,)
    unseen: np.ndarray  # int8 (n, 13); zeros if the observation has none

    @classmethod
    def checked(
        cls, obs: object, batch: tuple[int, ...] | None = None, with_unseen: bool = True
    ) -> "Observations":
        """Refuse what no game could show.

        `batch` is () for one observation, (n,) for a batch, or None to take either. One observation
        becomes a batch of shape (1,).
        """
        batch = batch_shape(obs) if batch is None else batch
        obs = _as_mapping(obs)
        tableau = _part(obs, "tableau", batch).reshape(-1, COLUMNS, DEPTH)
        waste = _part(obs, "waste", batch)
        stock = _part(obs, "stock", batch)
        if with_unseen:
            unseen = _part(obs, "unseen", batch)
        else:
            unseen = np.zeros(len(waste) * RANKS, np.int8)
        seen = cls(tableau, waste, stock, unseen.reshape(-1, RANKS))

        index, fault, detail = _first_fault(*seen, bool(with_unseen))
        if index >= 0:
            cause = _cause(seen.at(index), fault, detail)
            raise InputError(f"observation {index}: {cause}" if batch else cause)
        return seen

    @classmethod
    def concatenate(cls, batches: Iterable["Observations"]) -> "Observations":
        return cls(*map(np.concatenate, zip(*batches, strict=True)))

    def at(self, index: Any) -> "Observations":
        """Index every part. `at(None)` makes a batch of one position."""
        return Observations(*(part[index] for part in self))

    def heights(self) -> np.ndarray:
        """Return int8 (n, 7): how many cards each column of a batch holds."""
        heights = np.empty((len(self.tableau), COLUMNS), np.int8)
        _count_heights(self.tableau, heights)
        return heights

    def extent(self) -> tuple[int, int, int, int]:
        """Return a batch's highest rank, most columns, tallest column and largest stock."""
        return _extent(*self)

    def check_size(self, size: Size) -> None:
        """Refuse a batch with a rank, a column or a card that this size lacks."""
        if size == FULL:
            return
        rank, columns, depth, stock = self.extent()
        lacks = f"but the {size.name} size has"
        if rank > size.ranks:
            letter = RANK_LETTERS[rank - 1]
            raise InputError(f"the position has the rank {letter}, {lacks} only A to {size.ranks}")
        if columns > size.columns:
            raise InputError(
                f"the position has cards in a later column, {lacks} only {size.columns} columns"
            )
        if depth > size.depth:
            raise InputError(
                f"the position has a taller column, {lacks} columns of only {size.depth} cards"
            )
        if stock > size.stock:
            raise InputError(
                f"the position has {stock} cards in its stock, {lacks} at most {size.stock}"
            )

    def as_dict(self) -> dict[str, np.ndarray]:
        parts = self._asdict() | {"tableau": self.tableau.reshape(-1, TABLEAU_CARDS)}
        return {key: parts[key].astype(np.int64) for key in sorted(parts)}

    def to_rows(self) -> np.ndarray:
        """Return a `Board.to_row` row for each, with made-up suits and a sorted stock."""
        rows = np.zeros((len(self.waste), ROW_BYTES), np.uint8)
        _fill_rows(rows, self.tableau, self.waste, self.unseen)
        return rows


def position_keys(*parts: np.ndarray) -> np.ndarray:
    """Return (n,) values that are equal where all these int8 parts of n positions are."""
    cards = np.hstack([part.reshape(len(part), math.prod(part.shape[1:])) for part in parts])
    return cards.view(f"V{cards.shape[1]}").ravel()


def batch_shape(obs: object) -> tuple[int, ...]:
    """Return () for what looks like one observation, and (n,) for what looks like a batch."""
    return _numbers(_as_mapping(obs), "waste").shape[:1]


def _cause(seen: Observations, fault: int, detail: int) -> str:
    if fault == _GAP:
        return (
            f"obs['tableau'] has a gap in column {detail}: "
            "a column's zeros must come after its cards"
        )
    if fault == _TOO_MANY:
        count = (seen.tableau == detail).sum() + (seen.waste == detail) + seen.unseen[detail - 1]
        letter = RANK_LETTERS[detail - 1]
        return f"obs has {count} cards of rank {detail} ({letter}), and a deck has four"
    return f"obs['unseen'] must add up to obs['stock'], which is {seen.stock}, not to {detail}"


def _as_mapping(obs: object) -> Mapping[str, Any]:
    if not isinstance(obs, (dict, Mapping)):  # The test for a dict is the quicker.
        raise InputError(f"the observation must be Golf-v0's dict, not {type(obs).__name__}")
    return obs


def _numbers(obs: Mapping[str, Any], key: str) -> np.ndarray:
    if key not in obs:
        advice = ": make the env with count_cards=True" if key == "unseen" else ""
        raise InputError(f"this needs {key!r} in the observation{advice}")
    values = check_array(f"obs[{key!r}]", obs[key])
    if values.dtype.kind not in "iuf":
        raise InputError(f"obs[{key!r}] must be numbers, not {values.dtype}")
    return values


def _part(obs: Mapping[str, Any], key: str, batch: tuple[int, ...]) -> np.ndarray:
    """Return the part's numbers as flat int8."""
    shape, low, high = _PARTS[key]
    values = _numbers(obs, key)
    # Trainers' buffers give `waste` and `stock` a last axis of one number.
    if values.shape != batch + shape and values.shape != batch + (shape or (1,)):
        raise InputError(
            f"obs[{key!r}] must be numbers of shape {batch + shape}, not {values.shape}"
        )
    wide = np.asarray(values.ravel(), _FLOAT if values.dtype.kind == "f" else _INT64)
    whole = np.empty(len(wide), _INT8)
    if not _narrow(wide, low, high, whole):
        wrong = values[~np.isin(values, range(low, high + 1))][0]
        must = "be whole numbers" if low <= wrong <= high else f"lie between {low} and {high}"
        raise InputError(f"obs[{key!r}] must {must}, but has {wrong}")
    return whole


@inlined
def _narrow(values: np.ndarray, low: int, high: int, whole: np.ndarray) -> bool:
    """Copy the values into int8 `whole`. Return whether all are whole numbers in the range."""
    fits = True
    for index in range(len(values)):
        value = values[index]
        whole[index] = value if (low <= value) & (value <= high) else low
        fits &= whole[index] == value
    return fits


@inlined
def _count_heights(tableau: np.ndarray, heights: np.ndarray) -> None:
    """This is many times as fast as numpy's count along so short an axis."""
    for index in range(len(tableau)):
        for column in range(COLUMNS):
            height = 0
            for depth in range(DEPTH):
                height += tableau[index, column, depth] != 0
            heights[index, column] = height


@inlined
def _extent(
    tableau: np.ndarray, waste: np.ndarray, stock: np.ndarray, unseen: np.ndarray
) -> tuple[int, int, int, int]:
    rank = 0
    columns = 0
    height = 0
    left = 0
    for index in range(len(waste)):
        rank = max(rank, waste[index])
        left = max(left, stock[index])
        for other in range(rank + 1, RANKS + 1):
            rank = other if unseen[index, other - 1] else rank
        for column in range(COLUMNS):
            for depth in range(DEPTH):
                card = tableau[index, column, depth]
                if card:
                    rank = max(rank, card)
                    columns = max(columns, column + 1)
                    height = max(height, depth + 1)
    return rank, columns, height, left


# The two loops below count a game's cards in one integer, with four bits for each rank.


@inlined
def _first_fault(
    tableau: np.ndarray, waste: np.ndarray, stock: np.ndarray, unseen: np.ndarray, with_unseen: bool
) -> tuple[int, int, int]:
    """Return the first impossible game or -1, its fault, and the column, rank or sum at fault."""
    for index in range(len(waste)):
        counts = 1 << (4 * waste[index])
        total = 0
        for rank in range(1, RANKS + 1):
            counts += unseen[index, rank - 1] << (4 * rank)
            total += unseen[index, rank - 1]
        if with_unseen and total != stock[index]:
            return index, _WRONG_SUM, total
        for column in range(COLUMNS):
            ended = False
            for depth in range(DEPTH):
                card = tableau[index, column, depth]
                if ended & (card != 0):
                    return index, _GAP, column
                ended = card == 0
                counts += (not ended) << (4 * card)
                if (counts >> (4 * card)) & 15 > SUITS:
                    return index, _TOO_MANY, card
        if (counts >> (4 * waste[index])) & 15 > SUITS:
            return index, _TOO_MANY, waste[index]
    return -1, 0, 0


@inlined
def _fill_rows(
    rows: np.ndarray, tableau: np.ndarray, waste: np.ndarray, unseen: np.ndarray
) -> None:
    """A card's suit is how many of its rank came before it."""
    for index in range(len(rows)):
        rows[index, WASTE] = waste[index]
        counts = 1 << (4 * waste[index])
        left = 0
        for column in range(COLUMNS):
            for depth in range(DEPTH):
                card = tableau[index, column, depth]
                suit = (counts >> (4 * card)) & 15
                rows[index, TABLEAU + column * DEPTH + depth] = suit << 4 | card
                counts += (card != 0) << (4 * card)
        for rank in range(1, RANKS + 1):
            for copy in range(unseen[index, rank - 1]):
                stock_suit = ((counts >> (4 * rank)) & 15) + copy
                rows[index, STOCK + left] = stock_suit << 4 | rank
                left += 1
        rows[index, STOCK_LEFT] = left
