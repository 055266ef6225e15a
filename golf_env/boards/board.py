"""A position with its stock in order, and its forms as text, a kernel's row and an observation."""

from dataclasses import dataclass

import numpy as np

from golf_env.cards import COLUMNS, DEPTH, FULL, RANKS, Size, card_name, rank_of
from golf_env.kernel import ROW_BYTES, STOCK, STOCK_LEFT, TABLEAU, WASTE
from golf_env.observations import Observations


@dataclass(frozen=True)
class Board:
    columns: tuple[tuple[int, ...], ...]  # seven; a column's last card is exposed
    waste: int
    stock: tuple[int, ...]  # the first card is drawn next

    @property
    def strokes(self) -> int:
        return sum(map(len, self.columns))

    @classmethod
    def from_row(cls, game: np.ndarray) -> "Board":
        row = game.tolist()
        columns: list[tuple[int, ...]] = []
        for top in range(TABLEAU, TABLEAU + COLUMNS * DEPTH, DEPTH):
            columns.append(tuple(card for card in reversed(row[top : top + DEPTH]) if card))
        stock = tuple(reversed(row[STOCK : STOCK + row[STOCK_LEFT]]))
        return cls(tuple(columns), row[WASTE], stock)

    def to_row(self) -> np.ndarray:
        """Return a row that is ready for `kernel.begin`."""
        row = bytearray(ROW_BYTES)
        for index, column in enumerate(self.columns):
            top = TABLEAU + index * DEPTH
            row[top : top + len(column)] = column[::-1]
        row[STOCK : STOCK + len(self.stock)] = self.stock[::-1]
        row[STOCK_LEFT] = len(self.stock)
        row[WASTE] = self.waste
        return np.frombuffer(row, np.uint8)

    def shuffled_rows(self, count: int, rng: np.random.RandomState) -> np.ndarray:
        """Return that many rows, each with the stock in an order of its own."""
        rows = self.to_row()[None].repeat(count, axis=0)
        for stock in rows[:, STOCK : STOCK + len(self.stock)]:
            rng.shuffle(stock)
        return rows

    def observe(self) -> Observations:
        """This one position, without its suits and its stock's order."""
        tableau = np.zeros((COLUMNS, DEPTH), np.int8)
        for row, column in zip(tableau, self.columns, strict=True):
            row[: len(column)] = [rank_of(card) for card in reversed(column)]
        ranks_from_zero = [rank_of(card) - 1 for card in self.stock]
        unseen = np.bincount(ranks_from_zero, minlength=RANKS).astype(np.int8)
        return Observations(tableau, np.int8(rank_of(self.waste)), np.int8(len(self.stock)), unseen)

    def checked(self, size: Size) -> "Board":
        if size != FULL:
            self.observe().at(None).check_size(size)
        return self

    def to_text(self) -> str:
        """Return the board as a board file.

        Black Hole Solver needs the space in an empty "Talon: ", and an empty line for an empty
        column.
        """
        piles = (self.stock, [self.waste], *self.columns)
        stock, waste, *columns = [" ".join(map(card_name, pile)) for pile in piles]
        lines = [f"Talon: {stock}", f"Foundations: {waste}", *columns]
        return "".join(f"{line}\n" for line in lines)

    def key_text(self) -> str:
        """The text whose digest names this board in stored results, so it can never change."""
        return "".join(f"{line.rstrip() or ':'}\n" for line in self.to_text().splitlines())
