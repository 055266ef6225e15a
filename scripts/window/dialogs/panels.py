"""The parts of a dialog that draw themselves: what they have in common, a table, and a list that scrolls."""

from collections.abc import Sequence

import pygame

from golf_scripts.window.style import ACCENT, INK, PAPER, RULE, WASH, Style

_ROW, _MARGIN, _BAR, _TEXT = 22, 6, 14, 13
_WHEEL_ROWS = 3


class Panel:
    """Its dialog gives it a `style` and a `size`, and measures points from its corner."""

    style = Style()
    size = (0, 0)

    def height(self) -> int:
        raise NotImplementedError

    def draw(self, surface: pygame.Surface) -> None:
        raise NotImplementedError

    def lines(self) -> list[str]:
        """The text that it shows."""
        return []

    def tick(self) -> bool:
        """Keep up with time and background work, and return whether that changed the picture."""
        return False

    def press(self, key: str) -> bool:
        """Return whether the key was its own."""
        return False

    def point(self, start: tuple[int, int], now: tuple[int, int]) -> None:
        """The left button went down on it at `start`, and is still down."""

    def scroll(self, notches: int) -> None:
        pass


class Table(Panel):
    """The first `left` columns are set left, and the others right."""

    def __init__(self, headings: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> None:
        self._headings, self._rows, self._left = headings, rows, left
        self._longest = [max(column, key=len) for column in zip(headings, *rows, strict=True)]
        self._first, self._room = 0, len(rows)
        self.chosen = -1

    def _shown(self) -> list[Sequence[str]]:
        return [self._headings, *self._rows[self._first : self._first + self._room]]

    def lines(self) -> list[str]:
        return [" | ".join(row) for row in self._shown()]

    def height(self) -> int:
        return self.style.px(_ROW) * (self._room + 1)

    def draw(self, surface: pygame.Surface) -> None:
        words, margin, pitch = self.style.words, self.style.px(_MARGIN), self.style.px(_ROW)
        widths = [words(text, size=_TEXT, bold=True).width for text in self._longest]
        gap = (surface.width - 2 * margin - sum(widths)) / (len(widths) - 1)
        for index, row in enumerate(self._shown()):
            band = pygame.Rect(0, index * pitch, surface.width, pitch)
            chosen = index > 0 and self._first + index - 1 == self.chosen
            surface.fill(ACCENT if chosen else PAPER if index % 2 else WASH, band)
            for column, text in enumerate(row):
                cell = words(text, PAPER if chosen else INK, _TEXT, bold=not index)
                left = margin + sum(widths[:column]) + column * gap
                left += 0 if column < self._left else widths[column] - cell.width
                surface.blit(cell, cell.get_rect(left=left, centery=band.centery))


class Listing(Table):
    """A table with one row chosen, which shows `room` rows at a time and draws no others."""

    def __init__(
        self, headings: Sequence[str], rows: Sequence[Sequence[str]], left: int, room: int, chosen: int = 0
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
        page, whole = self._room, len(self._rows)
        steps = {"Up": -1, "Down": 1, "Page Up": -page, "Page Down": page, "Home": -whole, "End": whole}
        if key in steps:
            self._choose(self.chosen + steps[key])
        return key in steps

    def scroll(self, notches: int) -> None:
        self._show_from(self._first - _WHEEL_ROWS * notches)

    def _track(self) -> pygame.Rect:
        px = self.style.px
        width = px(_BAR) if len(self._rows) > self._room else 0
        return pygame.Rect(self.size[0] - width, px(_ROW), width, self._room * px(_ROW))

    def point(self, start: tuple[int, int], now: tuple[int, int]) -> None:
        track = self._track()
        share = (now[1] - track.top) / track.height
        if track.collidepoint(start):
            self._show_from(round(share * len(self._rows) - self._room / 2))
        elif 0 <= share < 1:
            self._choose(self._first + int(share * self._room))

    def draw(self, surface: pygame.Surface) -> None:
        track = self._track()
        super().draw(surface.subsurface(0, 0, track.left, surface.height))
        if track.width:
            length = max(track.height * self._room // len(self._rows), self.style.px(_ROW))
            down = (track.height - length) * self._first // (len(self._rows) - self._room)
            thumb = pygame.Rect(track.left, track.top + down, track.width, length)
            pygame.draw.rect(surface, RULE, thumb.inflate(-track.width // 3, 0), border_radius=track.width)
