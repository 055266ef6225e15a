"""The render modes. They show the stock's size and never its cards, and pygame loads on the first picture."""

from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from golf_env.boards.board import Board
from golf_env.cards import Size, card_name
from golf_env.errors import require_extra

if TYPE_CHECKING:
    from golf_env.drawing.viewer import Viewer


def as_text(board: Board, size: Size) -> str:
    """Draw the columns under their action numbers, exposed cards lowest."""
    rows = [[f"{column:2}" for column in range(size.columns)]]
    rows += [
        [card_name(card) if card else "  " for card in row] for row in zip_longest(*board.columns)
    ]
    table = "\n".join("  ".join(row).rstrip() for row in rows)
    return f"{table}\n\nstock {len(board.stock)}   waste {card_name(board.waste)}   strokes {board.strokes}\n"


class Renderer:
    def __init__(self, mode: str | None, size: Size) -> None:
        self._mode, self._size = mode, size
        self._viewer: Viewer | None = None

    def render(self, board: Board) -> Any:
        if self._mode == "ansi":
            return as_text(board, self._size)
        if self._viewer is None:
            require_extra("play", f'render_mode="{self._mode}"')
            from golf_env.drawing.viewer import Viewer

            self._viewer = Viewer(self._size)
        if self._mode == "rgb_array":
            return self._viewer.picture(board)
        self._viewer.show(board)
        return None

    def close(self) -> None:
        if self._viewer is not None:
            self._viewer.close()
            self._viewer = None

    def __reduce__(self) -> tuple[type, tuple[str | None, Size]]:  # a copy opens its own window
        return Renderer, (self._mode, self._size)
