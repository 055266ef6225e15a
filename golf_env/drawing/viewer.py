"""The env's "rgb_array" frames and its "human" window."""

import weakref

import numpy as np
import pygame

from golf_env.boards.board import Board
from golf_env.cards import Size
from golf_env.drawing.table import Layout, draw_panel, draw_table
from golf_env.settings import RENDER_FPS

FRAME_SIZE = (768, 480)  # video codecs want multiples of 16
_showing: "weakref.WeakSet[Viewer]" = weakref.WeakSet()


def _draw(surface: pygame.Surface, board: Board, size: Size) -> None:
    layout = Layout(surface.get_rect(), size)
    draw_table(surface, layout, board)
    draw_panel(surface, layout, {"Strokes": str(board.strokes)})


def pixels(surface: pygame.Surface) -> np.ndarray:
    """Return uint8 (height, width, 3)."""
    data = bytearray(pygame.image.tobytes(surface, "RGB"))
    return np.frombuffer(data, np.uint8).reshape(surface.height, surface.width, 3)


def _close_windows() -> None:
    """Close every viewer's window. A window opens again when its viewer next shows a board.

    Gymnasium's envs quit pygame as they close, which frees every window.
    """
    for viewer in _showing:
        viewer.close()


class Viewer:
    def __init__(self, size: Size) -> None:
        self._size = size
        self._window: pygame.Window | None = None
        self._dismissed = False
        self._clock = pygame.Clock()

    def picture(self, board: Board) -> np.ndarray:
        surface = pygame.Surface(FRAME_SIZE, depth=32)
        _draw(surface, board, self._size)
        return pixels(surface)

    def show(self, board: Board) -> None:
        """Once the user has closed the window, the env goes on without it."""
        if self._dismissed:
            return
        if not pygame.display.get_init():
            # Another env has shut the display down, and this window with it.
            _close_windows()
            pygame.display.init()
        if self._window is None:
            self._window = pygame.Window(self._size.env_id, FRAME_SIZE, resizable=True)
            _showing.add(self)
            pygame.register_quit(_close_windows)
        window = self._window
        self._clock.tick(RENDER_FPS)

        # Keys and other such events are left for other windows to read.
        for event in pygame.event.get(pygame.WINDOWCLOSE):
            if getattr(event, "window", None) is window:
                self._dismissed = True
            else:
                pygame.event.post(event)
        if self._dismissed:
            self.close()
        else:
            _draw(window.get_surface(), board, self._size)
            window.flip()

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window = None
