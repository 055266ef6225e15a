"""A dialog's sheet at one size: its controls, laid out top to bottom, and its picture."""

import math
from collections.abc import Mapping, Sequence

import pygame
from pygame_gui import UIManager
from pygame_gui.core import UIElement
from pygame_gui.elements import UIButton, UITextEntryLine

from golf_scripts.window.screen import Panel
from golf_scripts.window.style import (
    ACCENT,
    ERROR,
    FOCUS,
    LIGHT_ACCENT,
    PAGE,
    PAPER,
    TEXT_SIZE,
    Style,
)

_GAP = 8
_CONTROL = 32
_PAD = 18
_TITLE = 40
_NOTED_BUTTON = 140


class Controls(UIManager):
    """pygame_gui's manager in the open dialog's coordinates, so that a dialog can lie anywhere."""

    origin = (0, 0)

    def __init__(self, style: Style) -> None:
        size = (style.px(PAGE[0]), style.px(PAGE[1]))
        super().__init__(size, style.theme(), enable_live_theme_updates=False)
        self.style = style
        points = int(TEXT_SIZE * style.scale)
        # The Help uses the bold font.
        self.preload_fonts([{"name": "noto_sans", "point_size": points, "style": "bold"}])

    def calculate_scaled_mouse_position(self, position: tuple[int, int]) -> tuple[int, int]:
        return position[0] - self.origin[0], position[1] - self.origin[1]


class Sheet:
    def __init__(self, manager: Controls, title: str, width: int) -> None:
        manager.clear_and_reset()
        self.manager = manager
        self.style = manager.style
        self._title = title

        px = self.style.px
        self.rect = pygame.Rect(0, 0, px(width), 0)  # where it was last drawn
        self.controls: dict[str, pygame.Rect] = {}  # where each lies, in the order that Tab takes
        self.buttons: dict[str, UIButton] = {}
        self.entries: dict[str, UITextEntryLine] = {}
        self.panels: list[tuple[Panel, pygame.Rect]] = []
        self._pictures: list[tuple[pygame.Surface, pygame.Rect]] = []
        self._clock = pygame.Clock()
        self._filled = px(_TITLE + _PAD - 4)
        self._inner = px(width) - 2 * px(_PAD)

    def take(self, height: int) -> pygame.Rect:
        """Return the next band, this many real pixels high."""
        band = pygame.Rect(self.style.px(_PAD), self._filled, self._inner, height)
        self._filled = band.bottom + self.style.px(_GAP)
        return band

    def text(self, text: str, size: int) -> None:
        picture = self.style.words(text, size=size, wrap=self._inner)
        self._pictures.append((picture, self.take(picture.height)))

    def panel(self, panel: Panel) -> None:
        panel.style = self.style
        place = self.take(panel.height())
        panel.size = place.size
        self.panels.append((panel, place))

    def entry(self, name: str, entry: UITextEntryLine | None = None) -> None:
        """Add a line to type in, or adopt one that is already on the sheet."""
        entry = entry or UITextEntryLine(self.take(self.style.px(_CONTROL)), self.manager)
        self.controls[name] = pygame.Rect(entry.rect)
        self.entries[name] = entry
        entry.cursor_blink_delay_after_moving = math.inf  # an idle window draws nothing

    def _button(self, label: str, place: pygame.Rect, shown: str) -> UIButton:
        self.buttons[label] = UIButton(place, shown, self.manager)
        self.controls[label] = place
        return self.buttons[label]

    def row(self, labels: Sequence[str], across: int, pictures: Sequence[pygame.Surface]) -> None:
        px = self.style.px
        across = across or len(labels)
        above = pictures[0].height + px(_GAP) if pictures else 0
        width = (self._inner + px(_GAP)) // across

        for index, label in enumerate(labels):
            column = index % across
            if column == 0:
                band = self.take(above + px(_CONTROL))
            place = pygame.Rect(band.left + column * width, band.top, width - px(_GAP), band.height)
            button = self._button(label, place, "" if pictures else label)
            if pictures:
                inside = place.inflate(0, -px(12))
                picture = pictures[index]
                name = self.style.words(label)
                self._pictures.append((picture, picture.get_rect(midtop=inside.midtop)))
                self._pictures.append((name, name.get_rect(midbottom=inside.midbottom)))
                button.colours["selected_bg"] = pygame.Color(LIGHT_ACCENT)
                button.rebuild()

    def noted_buttons(self, notes: Mapping[str, str]) -> None:
        px = self.style.px
        for label, note in notes.items():
            place = self.take(px(_CONTROL))
            place.width = px(_NOTED_BUTTON)
            self._button(label, place, label)
            picture = self.style.words(note)
            beside = place.move(px(14), 0).midright
            self._pictures.append((picture, picture.get_rect(midleft=beside)))

    def name_of(self, element: UIElement) -> str:
        return next((name for name, button in self.buttons.items() if button is element), "")

    def catch_up(self) -> None:
        """Tell pygame_gui how much time has passed."""
        self.manager.update(self._clock.tick() / 1000)

    def draw(self, surface: pygame.Surface, focus: str, error: str) -> None:
        px = self.style.px
        words = self.style.words
        complaint = words(error[:300], ERROR, 13, wrap=self._inner)
        height = self._filled + px(_PAD - _GAP)
        if error:
            height += complaint.height
        sheet = pygame.Surface((self.rect.width, height))
        self.rect = sheet.get_rect(center=surface.get_rect().center)
        self.manager.origin = self.rect.topleft

        sheet.fill(PAPER)
        bar = sheet.fill(ACCENT, (0, 0, sheet.width, px(_TITLE)))
        title = words(self._title, PAPER, 17, bold=True)
        sheet.blit(title, title.get_rect(left=px(_PAD), centery=bar.centery))

        self.catch_up()
        self.manager.draw_ui(sheet)
        sheet.blits(self._pictures)
        for panel, place in self.panels:
            panel.draw(sheet.subsurface(place))

        ring = self.controls[focus].inflate(2 * px(2), 2 * px(2))
        pygame.draw.rect(sheet, FOCUS, ring, px(2), px(6))
        sheet.blit(complaint, (px(_PAD), self._filled))
        surface.blit(sheet, self.rect)
