"""A dialog's tables, and its lists that scroll."""

from collections.abc import Sequence

import pygame

from golf_scripts.window.screen import Panel
from golf_scripts.window.style import ACCENT, INK, PAPER, RULE, WASH

_ROW = 22
_MARGIN = 6
_BAR = 14
_TEXT = 13
_MIN_GAP = 10
_MIN_TEXT = 9
_WHEEL_ROWS = 3


class Table(Panel):
    """The first `left` columns are aligned to the left, and the others to the right.

    A row of one cell runs across the whole table.
    """

    def __init__(
        self, headings: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1
    ) -> None:
        self._left = left
        self._room = len(rows)
        self._headings = headings
        self._rows = rows
        whole_rows = [row for row in rows if len(row) == len(headings)]
        self._longest = [max(column, key=len) for column in zip(headings, *whole_rows, strict=True)]
        self._first = 0
        self.chosen = -1

    def _shown(self) -> list[Sequence[str]]:
        return [self._headings, *self._rows[self._first : self._first + self._room]]

    def height(self) -> int:
        return self.style.px(_ROW) * (self._room + 1)

    def fit(self, width: int) -> tuple[int, list[int], float]:
        """Find the largest type that keeps the columns apart.

        Return its size, the columns' widths in that type, and the gap between the columns.
        """
        words = self.style.words
        px = self.style.px
        for size in range(_TEXT, _MIN_TEXT - 1, -1):
            widths = [
                max(words(heading, size=size, bold=True).width, words(longest, size=size).width)
                for heading, longest in zip(self._headings, self._longest, strict=True)
            ]
            gap = (width - 2 * px(_MARGIN) - sum(widths)) / max(len(widths) - 1, 1)
            if gap >= px(_MIN_GAP):
                break
        return size, widths, gap

    def draw(self, surface: pygame.Surface) -> None:
        words = self.style.words
        margin = self.style.px(_MARGIN)
        pitch = self.style.px(_ROW)
        size, widths, gap = self.fit(surface.width)
        for index, row in enumerate(self._shown()):
            band = pygame.Rect(0, index * pitch, surface.width, pitch)
            chosen = index > 0 and self._first + index - 1 == self.chosen
            stripe = PAPER if index % 2 else WASH
            surface.fill(ACCENT if chosen else stripe, band)

            is_heading = index == 0 or len(row) < len(widths)
            for column, text in enumerate(row):
                cell = words(text, PAPER if chosen else INK, size, bold=is_heading)
                left = margin + sum(widths[:column]) + column * gap
                if column >= self._left:
                    left += widths[column] - cell.width
                surface.blit(cell, cell.get_rect(left=left, centery=band.centery))


class Listing(Table):
    """A table from which a row is chosen. It shows `room` rows at a time, and draws no others."""

    def __init__(
        self,
        headings: Sequence[str],
        rows: Sequence[Sequence[str]],
        left: int,
        room: int,
        chosen: int = 0,
    ) -> None:
        super().__init__(headings, rows, left)
        self._room = room
        self._choose(chosen)

    def _show_from(self, first: int) -> None:
        self._first = max(min(first, len(self._rows) - self._room), 0)

    def _choose(self, index: int) -> None:
        self.chosen = min(max(index, 0), len(self._rows) - 1)
        self._show_from(min(max(self._first, self.chosen - self._room + 1), self.chosen))

    def press(self, key: str) -> bool:
        page = self._room
        whole = len(self._rows)
        steps = {
            "Up": -1,
            "Down": 1,
            "Page Up": -page,
            "Page Down": page,
            "Home": -whole,
            "End": whole,
        }
        if key in steps:
            self._choose(self.chosen + steps[key])
        return key in steps

    def scroll(self, notches: int) -> None:
        self._show_from(self._first - _WHEEL_ROWS * notches)

    def _track(self) -> pygame.Rect:
        px = self.style.px
        width = px(_BAR) if len(self._rows) > self._room else 0
        return pygame.Rect(self.size[0] - width, px(_ROW), width, self._room * px(_ROW))

    def _row_at(self, height: int) -> int | None:
        place = height // self.style.px(_ROW) - 1
        row = self._first + place
        return row if 0 <= place < self._room and row < len(self._rows) else None

    def point(self, start: tuple[int, int], now: tuple[int, int]) -> None:
        track = self._track()
        row = self._row_at(now[1])
        if track.collidepoint(start):
            share = (now[1] - track.top) / track.height
            self._show_from(round(share * len(self._rows) - self._room / 2))
        elif row is not None:
            self._choose(row)

    def is_on_choice(self, point: tuple[int, int]) -> bool:
        return self._row_at(point[1]) == self.chosen and not self._track().collidepoint(point)

    def draw(self, surface: pygame.Surface) -> None:
        track = self._track()
        super().draw(surface.subsurface(0, 0, track.left, surface.height))
        if track.width:
            length = max(track.height * self._room // len(self._rows), self.style.px(_ROW))
            down = (track.height - length) * self._first // (len(self._rows) - self._room)
            thumb = pygame.Rect(track.left, track.top + down, track.width, length)
            slim_thumb = thumb.inflate(-track.width // 3, 0)
            pygame.draw.rect(surface, RULE, slim_thumb, border_radius=track.width)
