"""The cards' faces and backs.

They are drawn large, in hundredths of a card's width, and then scaled down.
"""

import functools
import math
from collections.abc import Iterable

import pygame
from pygame.typing import ColorLike

from golf_env.cards import RANK_NAMES, SUIT_LETTERS, rank_of, suit_of

Point = tuple[float, float]
Size = tuple[int, int]

WIDTH, HEIGHT = 100, 140
CORNER = 8
_OVERSAMPLING = 3
_NEARLY_OPAQUE = 240
_PAPER = "#fdfcf7"
_EDGE = "#7d847f"
_BLACK = "#1b1d24"
_RED = "#c4202c"
_GOLD = "#e2ad2b"
_BLUE = "#2a4f94"
_SKIN = "#f6d9b8"
_PANEL = "#fbf1d3"

# Each back's ground, its ornament's colour, and its ornament.
BACKS = {
    "Navy": ("#23407c", "#9db6e8", "lattice"),
    "Crimson": ("#a3202e", "#f0b3ae", "rings"),
    "Argyle": ("#4a2f6b", "#b79bd8", "diamonds"),
    "Amber": ("#b9741a", "#f7dca2", "dots"),
    "Slate": ("#2c3840", "#8fa6b0", "stripes"),
    "Fairway": ("#8ecbf0", "#3f9b52", "flag"),
}
DEFAULT_BACK = "Navy"

# Pips, as a side (-1, 0 or 1) and a height (-1 to 1). Those off the centre line come in pairs.
_CORNERS = ((1, -1), (1, 1))
_THIRDS = ((1, -1), (1, -1 / 3), (1, 1 / 3), (1, 1))
_PIPS: dict[int, tuple[Point, ...]] = {
    2: ((0, -1), (0, 1)),
    3: ((0, -1), (0, 0), (0, 1)),
    4: _CORNERS,
    5: (*_CORNERS, (0, 0)),
    6: (*_CORNERS, (1, 0)),
    7: (*_CORNERS, (1, 0), (0, -0.5)),
    8: (*_CORNERS, (1, 0), (0, -0.5), (0, 0.5)),
    9: (*_THIRDS, (0, 0)),
    10: (*_THIRDS, (0, -2 / 3), (0, 2 / 3)),
}


def font(height: float) -> pygame.Font:
    """The font that comes inside pygame, so that a picture is the same on every machine."""
    pygame.font.init()
    return pygame.Font(None, max(4, round(1.45 * height)))


def _circle(x: float, y: float, radius: float) -> list[Point]:
    turns = (math.tau * step / 40 for step in range(40))
    return [(x + radius * math.cos(turn), y + radius * math.sin(turn)) for turn in turns]


def _mirrored(right_half: list[Point]) -> list[Point]:
    return right_half + [(-x, y) for x, y in reversed(right_half)]


def _heart_point(turn: float) -> Point:
    x = 0.95 * math.sin(turn) ** 3
    y = (-13 * math.cos(turn) + 5 * math.cos(2 * turn) + 2 * math.cos(3 * turn)) / 15 - 0.2
    return x, y


@functools.cache
def _suit_shapes(suit: str) -> list[list[Point]]:
    """Polygons that fill about -1 to 1 both ways."""
    turns = [math.pi * step / 30 for step in range(31)]
    heart = _mirrored([_heart_point(turn) for turn in turns])
    stem = _mirrored([(0.06, 0.0), (0.1, 0.55), (0.22, 0.85), (0.4, 1.0)])
    return {
        "H": [heart],
        "S": [[(0.95 * x, -0.8 * y - 0.12) for x, y in heart], stem],
        "D": [_mirrored([(0, -1.08), (0.37, -0.5), (0.8, 0), (0.37, 0.5), (0, 1.08)])],
        "C": [
            _circle(0, -0.55, 0.45),
            _circle(-0.51, 0.2, 0.45),
            _circle(0.51, 0.2, 0.45),
            _circle(0, 0, 0.25),
            stem,
        ],
    }[suit]


def scaled(card: pygame.Surface, size: Size) -> pygame.Surface:
    """Scale a card, and keep it opaque: `smoothscale` rounds the alpha down by a step or two."""
    result = pygame.transform.smoothscale(card, size)
    alpha = pygame.surfarray.pixels_alpha(result)
    alpha[alpha >= _NEARLY_OPAQUE] = 255
    return result


class _Canvas:
    """A large surface to draw on, which begins as a blank card."""

    def __init__(self, size: Size) -> None:
        large = (size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING)
        self.surface = pygame.Surface(large, pygame.SRCALPHA)
        self.scale = self.surface.width / WIDTH
        # Scaling blends this colour into the corners.
        self.surface.fill((*pygame.Color(_EDGE)[:3], 0))
        self.plate(_EDGE, 0)
        self.plate(_PAPER, 1)

    def inset(self, margin: float) -> pygame.Rect:
        return self.surface.get_rect().inflate(-2 * margin * self.scale, -2 * margin * self.scale)

    def plate(self, colour: ColorLike, margin: float) -> None:
        radius = round(max(CORNER - margin, 2) * self.scale)
        pygame.draw.rect(self.surface, colour, self.inset(margin), border_radius=radius)

    def fill(self, colour: ColorLike, points: Iterable[Point]) -> None:
        """Fill a polygon whose points are measured from the card's centre."""
        x0, y0 = self.surface.get_rect().center
        corners = [(x0 + x * self.scale, y0 + y * self.scale) for x, y in points]
        pygame.draw.polygon(self.surface, colour, corners)

    def suit(self, suit: str, colour: ColorLike, x: float, y: float, radius: float) -> None:
        """A negative radius turns it upside down."""
        for shape in _suit_shapes(suit):
            self.fill(colour, ((x + radius * dx, y + radius * dy) for dx, dy in shape))

    def repeat_upside_down(self) -> None:
        top = self.surface.subsurface(0, 0, self.surface.width, self.surface.height // 2)
        self.surface.blit(pygame.transform.rotate(top, 180), (0, self.surface.height - top.height))


def _court(canvas: _Canvas, letter: str, ink: str) -> None:
    """Draw the upper half of a Jack, Queen or King."""
    robe = _RED if ink == _RED else _BLUE
    canvas.fill(robe, _mirrored([(32, -39), (32, 1)]))
    canvas.fill(_PANEL, _mirrored([(31, -38), (31, 1)]))
    hair = {"J": "#7a4a21", "Q": "#b5651d", "K": "#a9adb3"}[letter]
    canvas.fill(hair, _mirrored([(8, -28), (11, -20), (13, -7) if letter == "Q" else (10, -15)]))
    canvas.fill(robe, _mirrored([(6, -12), (20, -9), (27, 1)]))
    canvas.fill(_GOLD, _mirrored([(6, -12), (11, -11), (3, 1)]))
    canvas.fill(_SKIN, _circle(0, -20, 8.5))
    for side in (-1, 1):
        canvas.fill(_BLACK, _circle(3.2 * side, -21, 1))
    if letter == "K":
        canvas.fill(hair, _mirrored([(0, -18.5), (8.5, -18), (6, -10), (0, -6)]))
        canvas.fill(_GOLD, _mirrored([(0, -37), (5, -31), (12, -37), (9, -25)]))
    elif letter == "Q":
        canvas.fill(_GOLD, _mirrored([(0, -35), (4, -30), (9, -32), (8, -26)]))
        canvas.fill(_RED, _circle(0, -35, 2))
    else:
        canvas.fill(_GOLD, [(4, -30), (20, -37), (10, -27)])
        canvas.fill(robe, [(-13, -26), (-8, -34), (7, -33), (10, -25)])
    canvas.fill(_RED, _mirrored([(2.4, -16), (0.8, -14.8)]))


@functools.lru_cache(maxsize=128)
def face(card: int, size: Size) -> pygame.Surface:
    rank = rank_of(card)
    suit = SUIT_LETTERS[suit_of(card)]
    letter = RANK_NAMES[rank]
    ink = _RED if suit in "HD" else _BLACK

    canvas = _Canvas(size)
    index = font(26 * canvas.scale).render(letter, True, ink)
    canvas.surface.blit(index, (7 * canvas.scale, 4.5 * canvas.scale))
    canvas.suit(suit, ink, 33, -54, 9.5)
    if rank > 10:
        _court(canvas, letter, ink)
    canvas.repeat_upside_down()

    if rank == 1:
        canvas.suit(suit, ink, 0, 0, 23)
    for side, height in _PIPS.get(rank, ()):
        for x in {19 * side, -19 * side}:
            canvas.suit(suit, ink, x, 30 * height, -8 if height > 0 else 8)
    return scaled(canvas.surface, size)


def _ornament(canvas: _Canvas, kind: str, colour: str) -> None:
    if kind == "flag":
        canvas.fill("#fff3b8", _circle(-22, -42, 10))
        canvas.fill("#63b768", _circle(-40, 85, 75))
        canvas.fill(colour, _circle(30, 100, 80))
        canvas.fill(_BLACK, [(8 + x, 40 + y / 3) for x, y in _circle(0, 0, 8)])
        canvas.fill("white", [(7, -30), (9.5, -30), (9.5, 40), (7, 40)])
        canvas.fill(_RED, [(9.5, -30), (35, -20), (9.5, -10)])
        canvas.fill("white", _circle(-16, 48, 4))
        return

    leans = {"lattice": (-70, 70), "stripes": (70,)}.get(kind, ())
    for x in range(-120, 121, 12):
        for lean in leans:
            top = x - lean
            bottom = x + lean
            stripe = [(top - 1, -70), (top + 1, -70), (bottom + 1, 70), (bottom - 1, 70)]
            canvas.fill(colour, stripe)

    for row in range(-7, 8):
        for x in range(-60 + row % 2 * 10, 61, 20):
            if kind == "dots":
                canvas.fill(colour, _circle(x, 10 * row, 3))
            elif kind == "diamonds":
                canvas.suit("D", colour, x, 14 * row, 9)
            elif kind == "rings":
                canvas.fill(colour, _circle(x, 10 * row, 6) + _circle(x, 10 * row, 4.5)[::-1])


@functools.lru_cache(maxsize=32)
def back(name: str, size: Size) -> pygame.Surface:
    ground, colour, kind = BACKS[name]
    canvas = _Canvas(size)
    canvas.plate(ground, 5)
    canvas.surface.set_clip(canvas.inset(8))
    _ornament(canvas, kind, colour)
    canvas.surface.set_clip(None)
    return scaled(canvas.surface, size)
