"""The review's graph: the win chance move by move, with a colour each for mistakes and for luck."""

import math

import pygame

from golf_scripts.window.review import GameReview
from golf_scripts.window.style import FAINT, FOCUS, INK, LUCK, MISTAKE, RULE, WASH, Style

_LEFT = 44
_TOP = 10
_RIGHT = 10
_BOTTOM = 20
_MOVES_A_TICK = 5


class Graph:
    def __init__(self, review: GameReview, area: pygame.Rect, style: Style) -> None:
        self._review = review
        self._style = style
        self._last = review.moves.stop

        px = style.px
        size = (area.width - px(_LEFT + _RIGHT), area.height - px(_TOP + _BOTTOM))
        self._plot = pygame.Rect(area.move(px(_LEFT), px(_TOP)).topleft, size)

        highest = max(map(review.before, range(review.first, self._last + 1)))
        if highest < 0.1:
            self._top = max(math.ceil(highest * 50), 1) / 50
        else:
            self._top = math.ceil(highest * 10) / 10

    def place(self, move: int, value: float = 0) -> tuple[float, float]:
        plot = self._plot
        return (
            plot.left + plot.width * move / self._last,
            plot.bottom - plot.height * value / self._top,
        )

    def move_at(self, x: int) -> int:
        return round((x - self._plot.left) / self._plot.width * self._last)

    def draw(self, surface: pygame.Surface, chosen: int) -> None:
        review = self._review
        px = self._style.px
        self._draw_axes(surface)
        pygame.draw.line(surface, FOCUS, self.place(chosen), self.place(chosen, self._top), px(2))

        kept = {
            move: self.place(move, review.before(move) - review.loss(move)) for move in review.moves
        }
        for move in review.moves:
            after = self.place(move + 1, review.before(move + 1))
            colour = LUCK if review.luck(move) else FAINT
            pygame.draw.aaline(surface, colour, kept[move], after, px(2))
        for move in review.mistakes():
            had = self.place(move, review.before(move))
            pygame.draw.aaline(surface, MISTAKE, had, kept[move], px(4))
            pygame.draw.aacircle(surface, MISTAKE, had, px(4))

        if chosen >= review.first:
            centre = self.place(chosen, review.before(chosen))
            pygame.draw.aacircle(surface, INK, centre, px(7), px(2))

    def _draw_axes(self, surface: pygame.Surface) -> None:
        plot = self._plot
        style = self._style
        surface.fill("white", plot)
        unreviewed_width = self.place(self._review.first)[0] - plot.left
        surface.fill(WASH, (*plot.topleft, unreviewed_width, plot.height))

        for value in (0, self._top / 2, self._top):
            left = self.place(0, value)
            pygame.draw.line(surface, RULE, left, self.place(self._last, value), style.px(1))
            text = style.words(f"{value:.0%}", FAINT, 12)
            surface.blit(text, text.get_rect(midright=(left[0] - style.px(9), left[1])))

        for move in (0, *range(_MOVES_A_TICK - 1, self._last, _MOVES_A_TICK)):
            text = style.words(str(move + 1) if move else "move 1", FAINT, 12)
            surface.blit(text, text.get_rect(midtop=self.place(move)).move(0, style.px(4)))
