"""What `golf play` and `golf watch` share: a window, its status line, panels and gliding cards."""

import os
import sys
import time

import pygame

from golf_env.boards.board import Board
from golf_env.cards import DECK
from golf_env.drawing import card_art
from golf_env.drawing.table import FAINT_CHALK, Layout, draw_move, draw_table, label
from golf_env.errors import InputError
from golf_scripts.window.style import FAINT, INK, PAPER, Style

GLIDE_SECONDS = 0.16
STATUS_HEIGHT = 48
# After any of these events, the whole window must be drawn again.
UNCOVERED = (pygame.WINDOWEXPOSED, pygame.WINDOWRESTORED, pygame.WINDOWSIZECHANGED)
_SIZE = (1000, 660)
_MIN_SIZE = (640, 480)
_LAST_RESORTS = ("offscreen", "dummy")  # the drivers that SDL takes when it finds no display


def _on_screen(size: tuple[int, int]) -> tuple[int, int]:
    """Fit the size to the display, since it may be remembered from a larger display."""
    desktop_width, desktop_height = pygame.display.get_desktop_sizes()[0]
    width = max(min(size[0], desktop_width), _MIN_SIZE[0])
    height = max(min(size[1], desktop_height), _MIN_SIZE[1])
    return width, height


def open_window(
    title: str, otherwise: str = "", size: tuple[int, int] | None = None
) -> pygame.Window:
    asked = os.environ.get("SDL_VIDEODRIVER")
    if sys.platform == "linux" and not (asked or os.environ.get("WAYLAND_DISPLAY")):
        # Otherwise SDL goes on to try Wayland, which prints its own errors.
        os.environ["SDL_VIDEODRIVER"] = "x11"

    try:
        pygame.display.init()
        if not asked and pygame.display.get_driver() in _LAST_RESORTS:
            raise pygame.error
        if pygame.display.get_driver() == "x11":
            # Otherwise frames go through OpenGL, at several times the cost.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        window = pygame.Window(title, _on_screen(size) if size else _SIZE, resizable=True)
    except pygame.error:
        raise InputError(f"there is no display to open a window on{otherwise}") from None

    pygame.font.init()
    window.minimum_size = _MIN_SIZE
    window.set_icon(card_art.face(DECK[13], (46, 64)))

    surface = window.get_surface()  # This call also gives `Surface.convert` its format.
    waiting = Style().words("Getting ready. The first start after installing takes longer.", FAINT)
    surface.fill(PAPER)
    surface.blit(waiting, waiting.get_rect(center=surface.get_rect().center))
    pygame.event.pump()
    window.flip()
    return window


def draw_status(surface: pygame.Surface, style: Style, words: str, urgent: bool) -> None:
    """The line along the bottom, which grows if the words need it."""
    margin = style.px(12)
    text = style.words(words[:500], INK if urgent else FAINT, wrap=surface.width - 2 * margin)
    height = max(style.px(STATUS_HEIGHT), text.height + style.px(6))
    status = pygame.Rect(0, surface.height - height, surface.width, height)
    surface.fill(PAPER, status)
    surface.blit(text, text.get_rect(left=margin, centery=status.centery))


def frame_rate(is_busy: bool) -> int:
    """The number of frames a second.

    A window sleeps between frames, because `pygame.event.wait` would wake a thousand times a
    second.
    """
    return 60 if is_busy else 30


class Panel:
    """A part that draws itself.

    Its owner sets its `style` and `size`, and measures every point from the panel's corner.
    """

    style = Style()
    size = (0, 0)

    def height(self) -> int:
        raise NotImplementedError

    def draw(self, surface: pygame.Surface) -> None:
        raise NotImplementedError

    def tick(self) -> bool:
        """Keep up with time and background work, and return whether that changed the picture."""
        return False

    def press(self, key: str) -> bool:
        """Return whether the panel used the key."""
        return False

    def point(self, start: tuple[int, int], now: tuple[int, int]) -> None:
        """The left button went down on the panel at `start`, and is still down."""

    def is_on_choice(self, point: tuple[int, int]) -> bool:
        """Whether the point is on what is chosen.

        A double click there presses the dialog's first button.
        """
        return False

    def scroll(self, notches: int) -> None:
        pass


def _cards(board: Board) -> int:
    return board.strokes + len(board.stock)


def number_columns(surface: pygame.Surface, layout: Layout) -> None:
    for column in range(layout.columns):
        number = label(str(column + 1), max(9, layout.unit // 8), FAINT_CHALK)
        above_column = layout.card(column, 0).move(0, -layout.unit // 20).midtop
        surface.blit(number, number.get_rect(midbottom=above_column))


class GlidingTable:
    """Draws each board that it is given.

    If a board is one move on or back from the last board, the card that moved glides.
    """

    def __init__(self, board: Board) -> None:
        self._before = self._board = board
        self._changed_at = 0.0

    @property
    def gliding(self) -> bool:
        return self._before != self._board and time.monotonic() - self._changed_at < GLIDE_SECONDS

    def show(self, board: Board, glide: bool = True) -> None:
        if board != self._board:
            one_move = abs(_cards(board) - _cards(self._board)) == 1
            self._before = self._board if glide and one_move else board
            self._board = board
            self._changed_at = time.monotonic()

    def draw(
        self, surface: pygame.Surface, layout: Layout, back: str = card_art.DEFAULT_BACK
    ) -> None:
        share = min((time.monotonic() - self._changed_at) / GLIDE_SECONDS, 1)
        if not self.gliding:
            draw_table(surface, layout, self._board, back)
        elif _cards(self._board) < _cards(self._before):
            draw_move(surface, layout, self._before, self._board, share, back)
        else:
            draw_move(surface, layout, self._board, self._before, 1 - share, back)
