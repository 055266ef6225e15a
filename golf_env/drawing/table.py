"""The table: where each card lies at any size, and the picture of a position or a moving card."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pygame

from golf_env.boards.board import Board
from golf_env.cards import COLUMNS, DRAW, FULL, Size
from golf_env.drawing import card_art

CHALK = "#f4f7ef"
FAINT_CHALK = "#b4d3bd"
HIGHLIGHT = "#ffd54a"
_DARK = "#15301f"
_FELT_CENTRE = np.array([33, 125, 76])
_FELT_EDGE = np.array([14, 76, 46])

# These lengths are in card widths.
_TALL = card_art.HEIGHT / card_art.WIDTH
_PITCH = 1.2
_MARGIN = 0.3
_OVERLAP = 0.3
_GAP = 0.35
_TABLE_WIDTH = (COLUMNS - 1) * _PITCH + 1 + 2 * _MARGIN


class Layout:
    """Where everything lies in an area.

    The columns lie along the top. Below them are the stock, the waste and a panel for scores.
    """

    def __init__(self, area: pygame.Rect, size: Size = FULL) -> None:
        self.area = area
        self.columns = size.columns
        low = _TALL + (size.depth - 1) * _OVERLAP + _GAP
        height = low + _TALL + 2 * _MARGIN
        self.unit = unit = max(8, int(min(area.width / _TABLE_WIDTH, area.height / height)))
        self.card_size = (unit, round(unit * _TALL))
        self._left = area.centerx - unit * (_TABLE_WIDTH / 2 - _MARGIN)
        self._top = area.centery - unit * (height / 2 - _MARGIN)
        self.stock = self._slot(0, low)
        self.waste = self._slot(1, low)
        self.panel = self._slot(2.25, low).union(self._slot(COLUMNS - 1, low))

    def _slot(self, column: float, down: float) -> pygame.Rect:
        left = round(self._left + column * _PITCH * self.unit)
        top = round(self._top + down * self.unit)
        return pygame.Rect((left, top), self.card_size)

    def card(self, column: int, place: int) -> pygame.Rect:
        return self._slot(column + (COLUMNS - self.columns) / 2, place * _OVERLAP)

    def source(self, board: Board, action: int) -> pygame.Rect:
        """Where the card lies that the action would move."""
        if action == DRAW:
            return self.stock
        return self.card(action, max(len(board.columns[action]) - 1, 0))

    def action_at(self, board: Board, point: tuple[int, int]) -> int | None:
        piles = [
            self.card(column, 0).union(self.source(board, column)) for column in range(COLUMNS)
        ]
        for action, pile in enumerate([*piles, self.stock]):
            if pile.collidepoint(point):
                return action
        return None


@functools.lru_cache(maxsize=4)
def _felt(size: tuple[int, int]) -> pygame.Surface:
    x, y = np.meshgrid(np.linspace(-1, 1, 48), np.linspace(-1, 1, 32), indexing="ij")
    light = _FELT_CENTRE + (_FELT_EDGE - _FELT_CENTRE) * ((x * x + y * y) / 2)[..., None]
    small = pygame.Surface(x.shape, depth=32)
    pygame.surfarray.blit_array(small, light.astype(np.uint8))
    return pygame.transform.smoothscale(small, size)


@functools.lru_cache(maxsize=256)
def label(text: str, height: int, colour: str = CHALK, widest: float = math.inf) -> pygame.Surface:
    """Draw text large and scale it down, since the font spaces small letters unevenly."""
    printable = "".join(
        letter if letter.isprintable() and letter < "\u2000" else "?" for letter in text[:200]
    )
    large = card_art.font(4 * height).render(printable or " ", True, colour)
    return pygame.transform.smoothscale_by(large, min(1 / 4, widest / large.width))


@functools.lru_cache(maxsize=8)
def _shade(size: tuple[int, int], alpha: int) -> pygame.Surface:
    shade = pygame.Surface(size, pygame.SRCALPHA)
    radius = size[0] * card_art.CORNER // card_art.WIDTH
    pygame.draw.rect(shade, (0, 20, 8, alpha), shade.get_rect(), border_radius=radius)
    return shade


def _lay(surface: pygame.Surface, card: pygame.Surface, place: pygame.Rect) -> None:
    surface.blit(_shade(card.size, 70), place.move(1, 1 + place.height // 70))
    surface.blit(card, place)


def outline(surface: pygame.Surface, place: pygame.Rect, colour: str = HIGHLIGHT) -> None:
    width = max(2, place.width // 24)
    radius = width + place.width // 12
    pygame.draw.rect(surface, colour, place.inflate(2 * width, 2 * width), width, radius)


def mark_moves(surface: pygame.Surface, layout: Layout, board: Board, moves: Sequence[int]) -> None:
    """Outline the card of the first move, and number those of a longer run in the order of play."""
    outline(surface, layout.source(board, moves[0]))
    if len(moves) == 1:
        return
    for index, column in enumerate(moves):
        taken = moves[:index].count(column)
        place = layout.card(column, len(board.columns[column]) - 1 - taken)
        centre = (place.left + 0.56 * layout.unit, place.top + _OVERLAP / 2 * layout.unit)
        pygame.draw.aacircle(surface, HIGHLIGHT, centre, 0.125 * layout.unit)
        _centre(surface, label(str(index + 1), round(0.16 * layout.unit), _DARK), centre)


def _centre(surface: pygame.Surface, text: pygame.Surface, point: tuple[float, float]) -> None:
    inked = text.subsurface(text.get_bounding_rect())
    surface.blit(inked, inked.get_rect(center=point))


def draw_table(
    surface: pygame.Surface, layout: Layout, board: Board, back: str = card_art.DEFAULT_BACK
) -> None:
    size = layout.card_size
    surface.blit(_felt(layout.area.size), layout.area)
    for place in (layout.stock, *(layout.card(column, 0) for column in range(layout.columns))):
        surface.blit(_shade(size, 45), place)
    for column, cards in enumerate(board.columns):
        for depth, card in enumerate(cards):
            _lay(surface, card_art.face(card, size), layout.card(column, depth))

    layers = math.ceil(len(board.stock) / 6)
    for layer in reversed(range(layers)):
        offset = layer * layout.unit / 40
        _lay(surface, card_art.back(back, size), layout.stock.move(-offset, offset))
    _lay(surface, card_art.face(board.waste, size), layout.waste)

    pygame.draw.aacircle(surface, CHALK, layout.stock.center, 0.26 * layout.unit)
    pygame.draw.aacircle(surface, _DARK, layout.stock.center, 0.24 * layout.unit)
    _centre(surface, label(str(len(board.stock)), round(0.26 * layout.unit)), layout.stock.center)


def draw_move(
    surface: pygame.Surface,
    layout: Layout,
    before: Board,
    after: Board,
    share: float,
    back: str = card_art.DEFAULT_BACK,
) -> None:
    """Draw one move's card, that share of the way to the waste."""
    draw_table(surface, layout, replace(after, waste=before.waste), back)
    action = next((c for c in range(COLUMNS) if before.columns[c] != after.columns[c]), DRAW)
    share = share * share * (3 - 2 * share)
    card = card_art.face(after.waste, layout.card_size)
    if action == DRAW:  # it turns over on the way
        side = card if share > 0.5 else card_art.back(back, layout.card_size)
        width = max(2, round(side.width * abs(2 * share - 1)))
        card = card_art.scaled(side, (width, side.height))
    centre = pygame.Vector2(layout.source(before, action).center).lerp(layout.waste.center, share)
    _lay(surface, card, card.get_rect(center=centre))


def draw_panel(
    surface: pygame.Surface,
    layout: Layout,
    figures: dict[str, str],
    title: str = "",
    spare: int = 0,
) -> None:
    """Write a title and some named figures beside the waste.

    The title leaves `spare` pixels to its right.
    """
    panel = layout.panel
    unit = layout.unit
    heading = label(title, round(0.2 * unit), widest=panel.width - spare)
    surface.blit(heading, panel.move(0, 0.12 * unit))
    for index, (name, figure) in enumerate(figures.items()):
        left = panel.left + index * 1.4 * unit
        surface.blit(label(name, round(0.16 * unit), FAINT_CHALK), (left, panel.top + 0.6 * unit))
        surface.blit(label(figure, round(0.4 * unit)), (left, panel.top + 0.84 * unit))
