"""The dialogs that go over a game: its replay, and its review."""

from concurrent.futures import CancelledError
from functools import partial

import pygame

from golf_env.drawing.table import Layout, mark_moves, outline
from golf_env.errors import InputError
from golf_scripts.window.background import in_background
from golf_scripts.window.dialogs.dialog import Action, Dialog
from golf_scripts.window.dialogs.graph import Graph
from golf_scripts.window.dialogs.manager import WIDEST, Dialogs
from golf_scripts.window.game import Game, help_used
from golf_scripts.window.replay import Playback
from golf_scripts.window.review import GameReview, review_of
from golf_scripts.window.screen import number_columns
from golf_scripts.window.style import ACCENT, ERROR, FAINT, INK, LUCK, MISTAKE, WASH
from golf_scripts.window.wording import brief, rules_in_words

_TABLE = (490, 296)
_GRAPH = 150
_ACCOUNT_ROW = 21
_SECONDS_A_MOVE = 0.6
_STEPS = {"Next mistake": 1, "Previous mistake": -1}
_ABOUT = (
    "Each move is judged by how often perfect play would win after it, "
    "without knowing the stock's order."
)
_KEY = "Click the graph, or use the arrows. The best move is yellow, and a worse one red."


class ReviewPanel(Playback):
    """A position, the figures beside it, and below them the graph, or the progress toward it."""

    def __init__(self, game: Game, deck: str, waiting: Dialog, when_ready: Action) -> None:
        """The work begins at once, and stops soon after the dialog `waiting` closes."""
        super().__init__(game.boards, game.deal.caption(), _SECONDS_A_MOVE, deck, game.over)
        self.go_to(0)
        self.review: GameReview | None = None
        self._waiting = waiting
        self._when_ready = when_ready
        self._percent = 0
        self._percent_shown = 0
        self._trouble = ""
        self.work = in_background(partial(review_of, game, self._progress))

    def _progress(self, share: float) -> None:
        if self._waiting.closed:
            raise CancelledError
        self._percent = int(100 * share)

    def height(self) -> int:
        return self.style.px(_TABLE[1] + _GRAPH)

    def tick(self) -> bool:
        if self.work.done() and not (self.review or self._trouble):
            try:
                review = self.work.result()
                self.review = review
                worst = max(review.moves, key=review.loss)
                self.go_to(0 if review.shortage else worst)  # the first move tells of a shortage
            except MemoryError as error:
                self._trouble = str(error)
            self._when_ready()

        is_further = self._percent != self._percent_shown
        self._percent_shown = self._percent
        return super().tick() or is_further

    def _below(self) -> pygame.Rect:
        top = self.style.px(_TABLE[1] + 4)
        return pygame.Rect(0, top, self.size[0], self.size[1] - top)

    @property
    def graph(self) -> Graph:
        assert self.review
        return Graph(self.review, self._below(), self.style)

    def point(self, start: tuple[int, int], now: tuple[int, int]) -> None:
        if self.review and self._below().collidepoint(start):
            self.go_to(self.graph.move_at(now[0]))

    def to_mistake(self, step: int) -> None:
        """Go to the next mistake, or to the previous one. After the last comes the first."""
        if not self.review:
            return
        mistakes = self.review.mistakes()[::step]
        if mistakes:
            later = (move for move in mistakes if (move - self.move) * step > 0)
            self.go_to(next(later, mistakes[0]))

    def draw(self, surface: pygame.Surface) -> None:
        px = self.style.px
        move = self.move
        review = self.review
        layout = Layout(pygame.Rect(0, 0, px(_TABLE[0]), px(_TABLE[1])))
        self.draw_position(surface, layout, ahead=True)
        number_columns(surface, layout)

        left = layout.area.right + px(14)
        side = surface.subsurface(left, 0, surface.width - left, layout.area.height)
        if not review:
            side.blit(self.style.words(_ABOUT, FAINT, 13, wrap=side.width), (0, 0))
            self._draw_progress(surface)
            return

        key = self.style.words(_KEY, FAINT, 12, wrap=side.width)
        side.blit(key, (0, side.height - key.height))
        if move in review.moves and not self.table.gliding:
            verdict = review.verdict(move)
            if verdict.given_away:
                outline(surface, layout.source(verdict.board, verdict.action), MISTAKE)
            mark_moves(surface, layout, verdict.board, [verdict.best_action])
        self.graph.draw(surface, move)
        self._draw_words(side, review)

    def _draw_words(self, surface: pygame.Surface, review: GameReview) -> None:
        words = self.style.words
        pitch = self.style.px(_ACCOUNT_ROW)
        colours = (INK, MISTAKE, LUCK, INK)
        account = zip(review.account().items(), colours, strict=True)
        for row, ((name, figure), colour) in enumerate(account):
            surface.blit(words(name, colour, 13, bold=True), (0, row * pitch))
            number = words(figure, colour, 13, bold=True)
            surface.blit(number, number.get_rect(topright=(surface.width, row * pitch)))

        rule = surface.fill(WASH, (0, 4.25 * pitch, surface.width, self.style.px(2)))
        comment = words(review.comment(self.move), size=13, wrap=surface.width)
        surface.blit(comment, rule.move(0, pitch // 3))

    def _draw_progress(self, surface: pygame.Surface) -> None:
        px = self.style.px
        area = self._below()
        news = self._trouble or f"Working out the exact win chance of every move… {self._percent}%"
        text = self.style.words(news, ERROR if self._trouble else INK, wrap=area.width)
        surface.blit(text, area.move(0, px(40)))
        if not self._trouble:
            bar = surface.fill(WASH, (0, area.top + px(70), area.width, px(14)))
            surface.fill(ACCENT, (*bar.topleft, bar.width * self._percent // 100, bar.height))
            note = "The first review after installing also waits for compiling."
            surface.blit(self.style.words(note, size=12), bar.move(0, px(22)))


def open_review(dialogs: Dialogs, game: Game, back: Action | None = None) -> None:
    def show(dialog: Dialog, actions: dict[str, Action], last: str) -> None:
        dialog.panel(panel)
        dialog.buttons({**actions, last: None}, staying=[*actions])

    def ready() -> None:
        actions: dict[str, Action] = {}
        if panel.review:
            dialogs.session.has_reviewed(game)
            if panel.review.mistakes():
                actions = {label: partial(panel.to_mistake, step) for label, step in _STEPS.items()}
        show(dialogs.open(title, WIDEST, back), actions, "Close")

    if not game.actions:
        raise InputError("This game has no moves to review.")
    title = f"Review: {brief(game.deal.title, 40)}, {rules_in_words(game.deal.variant)}"
    waiting = dialogs.open(title, WIDEST, back)
    panel = ReviewPanel(game, dialogs.session.preferences.deck, waiting, ready)
    show(waiting, {}, "Cancel")


def open_replay(dialogs: Dialogs, game: Game, back: Action) -> None:
    dialog = dialogs.open("Replay", WIDEST, back)
    deck = dialogs.session.preferences.deck
    panel = Playback(game.boards, game.deal.caption(), _SECONDS_A_MOVE, deck, game.over)
    dialog.panel(panel)
    dialog.text(help_used(game.aids), size=13)
    actions: dict[str, Action | None] = {
        "Pause or play": partial(panel.press, "Space"),
        "Review": partial(open_review, dialogs, game, back),
        "Close": None,
    }
    dialog.buttons(actions, staying=["Pause or play"])
