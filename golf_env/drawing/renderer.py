"""The render modes, which show the stock's size and never its cards.

pygame loads when the first picture is drawn.
"""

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
    for row in zip_longest(*board.columns):
        rows.append([card_name(card) if card else "  " for card in row])
    table = "\n".join("  ".join(row).rstrip() for row in rows)
    status = f"stock {len(board.stock)}   waste {card_name(board.waste)}   strokes {board.strokes}"
    return f"{table}\n\n{status}\n"


class Renderer:
    def __init__(self, mode: str | None, size: Size) -> None:
        self._mode = mode
        self._size = size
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
