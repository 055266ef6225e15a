"""What lies under the menus and dialogs: the table, its buttons, unseen ranks and status line."""

from collections import Counter
from typing import NamedTuple

import pygame

from golf_env.boards.board import Board
from golf_env.cards import RANK_NAMES, RANKS, rank_of
from golf_env.drawing.table import (
    CHALK,
    FAINT_CHALK,
    Layout,
    draw_panel,
    label,
    mark_moves,
    outline,
)
from golf_scripts.window.matches import Race, title_of
from golf_scripts.window.menus import BAR_HEIGHT
from golf_scripts.window.screen import STATUS_HEIGHT, GlidingTable, draw_status, number_columns
from golf_scripts.window.session import Session
from golf_scripts.window.style import CURSOR, Style
from golf_scripts.window.wording import clock, player_name

BUTTONS = ("Undo", "Hint", "New")  # each does what the menus' item of that name does
_BUTTON_WIDTH = 1.1  # in card widths
_BUTTON_HEIGHT = 0.4  # in card widths
_UNSEEN_HEIGHT = 46
_STRIP = "#0c3a24"
_SPENT = "#4f7d63"
_POINTED = "#2a8a58"


def _news(session: Session) -> str:
    lines: list[str] = []
    if session.message:
        lines.append(session.message)
    elif session.advice:
        lines.append(session.advice.text)

    race = session.match
    if isinstance(race, Race):
        rival = player_name(race.opponent)
        if not race.rival_is_ready:
            lines.append(f"{rival} is getting ready, which takes longer the first time. Play on.")
        elif session.game.over and not race.rival_is_done:
            lines.append(f"Waiting for {rival} to finish…")
    return "\n".join(filter(None, lines))


def _prompt(session: Session) -> str:
    if not session.game.over:
        return "Click a card to play it. Right-click turns the stock. H for a hint, F1 for help."
    if session.in_progress:
        return "This game is over. Press Space, or click the stock, to go on."
    return "The game is over. R reviews it, F2 deals a new one, and Backspace undoes a move."


class Scene(NamedTuple):
    """Equal scenes look the same, so the window draws one only when it differs from the last."""

    size: tuple[int, int]
    board: Board
    deck: str
    title: str
    points: int
    time: str
    status: str
    urgent: bool  # whether the status is news, or only a prompt
    marked: tuple[int, ...]
    cursor: int | None
    unseen: tuple[int, ...]  # how many of each rank, or nothing if they are not shown
    enabled: tuple[str, ...] = ()  # of the buttons
    pointed: str = ""  # the button under the pointer

    @classmethod
    def from_session(cls, session: Session, size: tuple[int, int], cursor: int | None) -> "Scene":
        game = session.game
        news = _news(session)
        unseen: tuple[int, ...] = ()
        if session.preferences.unseen:
            stock = Counter(map(rank_of, game.board.stock))
            unseen = tuple(stock[rank] for rank in range(1, RANKS + 1))

        return cls(
            size=size,
            board=game.board,
            deck=session.preferences.deck,
            title=title_of(game, session.match),
            points=game.points,
            time=clock(game.seconds),
            status=news or _prompt(session),
            urgent=bool(news),
            marked=session.advice.moves if session.advice else (),
            cursor=cursor,
            unseen=unseen,
        )

    @property
    def layout(self) -> Layout:
        width, height = self.size
        px = Style.fitting(self.size).px
        above = px(BAR_HEIGHT)
        below = px(STATUS_HEIGHT)
        if self.unseen:
            below += px(_UNSEEN_HEIGHT)
        return Layout(pygame.Rect(0, above, width, max(height - above - below, 1)))

    @property
    def buttons(self) -> dict[str, pygame.Rect]:
        """The buttons are stacked at the panel's right end."""
        panel = self.layout.panel
        unit = self.layout.unit
        button = pygame.Rect(0, 0, _BUTTON_WIDTH * unit, _BUTTON_HEIGHT * unit)
        top = button.move_to(topright=panel.topright)
        pitch = (panel.height - top.height) / (len(BUTTONS) - 1)
        return {name: top.move(0, index * pitch) for index, name in enumerate(BUTTONS)}

    def button_at(self, point: tuple[int, int]) -> str:
        """The name of the button at this point, or "" if no button there can be pressed."""
        return next((name for name in self.enabled if self.buttons[name].collidepoint(point)), "")

    def draw(self, surface: pygame.Surface, table: GlidingTable) -> None:
        layout = self.layout
        style = Style.fitting(self.size)
        table.draw(surface, layout, self.deck)

        figures = {
            "Strokes": str(self.board.strokes),
            "Points": str(self.points),
            "Time": self.time,
        }
        room_for_buttons = round((_BUTTON_WIDTH + 0.15) * layout.unit)
        draw_panel(surface, layout, figures, self.title, spare=room_for_buttons)
        self._draw_buttons(surface, layout.unit)

        number_columns(surface, layout)
        if self.cursor is not None:
            outline(surface, layout.source(self.board, self.cursor), CURSOR)
        if self.marked:
            mark_moves(surface, layout, self.board, self.marked)
        if self.unseen:
            self._draw_unseen(surface, layout, style)
        draw_status(surface, style, self.status, self.urgent)

    def _draw_buttons(self, surface: pygame.Surface, unit: int) -> None:
        for name, place in self.buttons.items():
            ink = CHALK if name in self.enabled else _SPENT
            fill = _POINTED if name == self.pointed else _STRIP
            radius = unit // 14
            pygame.draw.rect(surface, fill, place, border_radius=radius)
            pygame.draw.rect(surface, _SPENT, place, 1, radius)
            text = label(name, round(0.18 * unit), ink)
            surface.blit(text, text.get_rect(center=place.move(0, 0.02 * unit).center))

    def _draw_unseen(self, surface: pygame.Surface, layout: Layout, style: Style) -> None:
        strip = pygame.Rect(*layout.area.bottomleft, surface.width, style.px(_UNSEEN_HEIGHT))
        surface.fill(_STRIP, strip)
        name = style.words("Unseen", FAINT_CHALK)
        surface.blit(name, name.get_rect(left=layout.stock.left, centery=strip.centery))

        pitch = (layout.panel.right - layout.waste.left) / RANKS
        for index, number in enumerate(self.unseen):
            x = layout.waste.left + (index + 0.5) * pitch
            rank = style.words(RANK_NAMES[index + 1], CHALK if number else _SPENT, 17, bold=True)
            surface.blit(rank, rank.get_rect(centerx=x, top=strip.top + style.px(3)))
            for dot in range(number):
                centre = (x + (dot - (number - 1) / 2) * style.px(9), strip.top + style.px(34))
                pygame.draw.aacircle(surface, CHALK, centre, style.px(3))
