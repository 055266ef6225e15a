"""A game as moving pictures: in a window or a dialog, or as a GIF."""

import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import pygame
from PIL import Image

from golf_agents.storage.files import exporting
from golf_env.boards.board import Board
from golf_env.cards import FULL, Size
from golf_env.drawing.card_art import DEFAULT_BACK
from golf_env.drawing.table import Layout, draw_move, draw_panel, draw_table
from golf_env.drawing.viewer import pixels
from golf_scripts.window.menus import key_name
from golf_scripts.window.screen import (
    STATUS_HEIGHT,
    UNCOVERED,
    GlidingTable,
    Panel,
    draw_status,
    frame_rate,
)
from golf_scripts.window.style import Style

_GIF_SIZE = (640, 400)
_GLIDE_FRAMES = 3
_GLIDE_MILLISECONDS = 40
_LAST_MILLISECONDS = 3000


def _figures(
    boards: list[Board], move: int, ahead: bool = False, is_finished: bool = True
) -> dict[str, str]:
    """The panel's figures. They count the moves made or, with `ahead`, name the move to come."""
    over = move == len(boards) - 1
    figures = {
        "Strokes": str(boards[move].strokes),
        "Move": str(move + 1 if ahead and not over else move),
    }
    if over and is_finished:
        figures["Result"] = "Lost" if boards[move].strokes else "Won"
    return figures


def _frames(
    boards: list[Board], title: str, seconds_a_move: float, size: Size
) -> Iterator[tuple[Image.Image, int]]:
    surface = pygame.Surface(_GIF_SIZE, depth=32)
    layout = Layout(surface.get_rect(), size)
    rest = max(round(1000 * seconds_a_move) - _GLIDE_FRAMES * _GLIDE_MILLISECONDS, 20)

    def frame(move: int) -> Image.Image:
        draw_panel(surface, layout, _figures(boards, move), title)
        return Image.fromarray(pixels(surface))

    for move, (before, after) in enumerate(pairwise(boards)):
        draw_table(surface, layout, before)
        yield frame(move), rest
        for step in range(1, _GLIDE_FRAMES + 1):
            draw_move(surface, layout, before, after, step / (_GLIDE_FRAMES + 1))
            yield frame(move), _GLIDE_MILLISECONDS
    draw_table(surface, layout, boards[-1])
    yield frame(len(boards) - 1), _LAST_MILLISECONDS


def write_gif(
    boards: list[Board], title: str, seconds_a_move: float, path: Path, size: Size
) -> None:
    pictures, durations = zip(*_frames(boards, title, seconds_a_move, size), strict=True)

    # One palette for all frames, so that the file stores only what moves.
    samples = pictures[:: max(1, len(pictures) // 8)]
    strip = Image.new("RGB", (_GIF_SIZE[0], _GIF_SIZE[1] * len(samples)))
    for index, sample in enumerate(samples):
        strip.paste(sample, (0, index * _GIF_SIZE[1]))
    palette = strip.quantize(255)

    first, *others = (
        picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures
    )
    with exporting(path) as file:
        first.save(
            file, "GIF", save_all=True, append_images=others, duration=list(durations), loop=0
        )


class Playback(Panel):
    """A game that plays itself through. Space pauses, the arrows step, and Home and End jump."""

    def __init__(
        self,
        boards: list[Board],
        title: str,
        seconds_a_move: float,
        back: str = DEFAULT_BACK,
        is_finished: bool = True,
        shape: Size = FULL,
    ) -> None:
        self._boards = boards
        self._title = title
        self._seconds_a_move = seconds_a_move
        self._back = back
        self._is_finished = is_finished
        self._shape = shape

        self.table = GlidingTable(boards[0])
        self._last = len(boards) - 1
        self.move = 0
        self._paused = False
        self._moved_at = time.monotonic()
        self._stale = True

    def height(self) -> int:
        return self.style.px(420)

    def go_to(self, move: int, pause: bool = True) -> None:
        self.move = min(max(move, 0), self._last)
        self._moved_at = time.monotonic()
        self._stale = True
        self._paused = pause or self.move == self._last
        self.table.show(self._boards[self.move])

    def press(self, key: str) -> bool:
        jumps = {"Left": self.move - 1, "Right": self.move + 1, "Home": 0, "End": self._last}
        if key == "Space":
            self.go_to(0 if self.move == self._last else self.move, pause=not self._paused)
        elif key in jumps:
            self.go_to(jumps[key])
        return key == "Space" or key in jumps

    def scroll(self, notches: int) -> None:
        self.go_to(self.move - notches)

    def tick(self) -> bool:
        if not self._paused and time.monotonic() - self._moved_at >= self._seconds_a_move:
            self.go_to(self.move + 1, pause=False)
        return self._stale

    def draw_position(self, surface: pygame.Surface, layout: Layout, ahead: bool = False) -> None:
        self._stale = self.table.gliding
        self.table.draw(surface, layout, self._back)
        figures = _figures(self._boards, self.move, ahead, self._is_finished)
        draw_panel(surface, layout, figures, self._title)

    def draw(self, surface: pygame.Surface) -> None:
        """Fill the surface: the table, and under it whether it is playing and what the keys do."""
        table_height = max(surface.height - self.style.px(STATUS_HEIGHT), 1)
        above = pygame.Rect(0, 0, surface.width, table_height)
        self.draw_position(surface, Layout(above, self._shape))

        if self.move == self._last:
            state = "The end. Space plays it again"
        elif self._paused:
            state = "Paused. Space plays"
        else:
            state = "Playing. Space pauses"
        words = f"{state}, Left and Right step, Home and End jump, and Escape closes."
        draw_status(surface, self.style, words, urgent=self._paused)


def show(
    window: pygame.Window, boards: list[Board], title: str, seconds_a_move: float, size: Size
) -> None:
    """Play the game through, and wait for Escape."""
    playback = Playback(boards, title, seconds_a_move, shape=size)
    clock = pygame.Clock()
    while True:
        exposed = False
        for event in pygame.event.get():
            key = key_name(event) if event.type == pygame.KEYDOWN else ""
            if event.type in (pygame.QUIT, pygame.WINDOWCLOSE) or key in ("Escape", "Q"):
                return
            playback.press(key)
            exposed |= event.type in UNCOVERED

        stale = playback.tick() or exposed
        if stale:
            playback.style = Style.fitting(window.size)
            playback.draw(window.get_surface())
            window.flip()
        clock.tick(frame_rate(stale))
