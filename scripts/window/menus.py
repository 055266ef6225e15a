"""The menu bar, by mouse or by keyboard. pygame_gui has none."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import pygame

from golf_scripts.window.style import ACCENT, FAINT, INK, PAPER, RULE, WASH, Style

BAR_HEIGHT = 28
_ROW = 25
_WIDTH = 290


class Item(NamedTuple):
    label: str
    action: Callable[[], object]
    keys: str = ""  # its shortcut, such as "Ctrl+O"
    enabled: Callable[[], object] = lambda: True
    checked: Callable[[], bool] = lambda: False


def key_name(event: pygame.Event) -> str:
    """Name a key press as the menus print it."""
    ctrl = "Ctrl+" if event.mod & (pygame.KMOD_CTRL | pygame.KMOD_GUI) else ""
    alt = "Alt+" if event.mod & pygame.KMOD_ALT else ""
    name = pygame.key.name(event.key).strip("[]").title()  # the keypad's keys are in brackets
    if name == "Return":
        name = "Enter"
    return ctrl + alt + name


class MenuBar:
    def __init__(self, menus: dict[str, list[Item]]) -> None:
        self.menus = menus
        self.style = Style()
        self.open: str | None = None
        self.row = 0

    def title_rect(self, title: str) -> pygame.Rect:
        widths = [self.style.words(name).width + self.style.px(24) for name in self.menus]
        index = list(self.menus).index(title)
        return pygame.Rect(sum(widths[:index]), 0, widths[index], self.style.px(BAR_HEIGHT))

    def item_rect(self, title: str, row: int) -> pygame.Rect:
        px = self.style.px
        left = self.title_rect(title).left
        top = px(BAR_HEIGHT) + row * px(_ROW)
        return pygame.Rect(left, top, px(_WIDTH), px(_ROW))

    def _items(self) -> Iterator[Item]:
        for items in self.menus.values():
            yield from items

    def shortcut(self, keys: str) -> Item | None:
        return next((item for item in self._items() if item.keys == keys), None)

    def item(self, label: str) -> Item:
        return next(item for item in self._items() if item.label == label)

    def choose(self, item: Item) -> None:
        if item.enabled():
            self.open = None
            item.action()

    def _show(self, title: str | None) -> None:
        self.open = title
        self.row = 0

    def handle(self, event: pygame.Event) -> bool:
        """Return whether the menus used the event."""
        was_open = self.open is not None
        if event.type == pygame.KEYDOWN:
            self._press(key_name(event))
        elif event.type == pygame.MOUSEMOTION and was_open:
            self._point(event.pos, click=False)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._point(event.pos, click=True)
        elif event.type == pygame.MOUSEBUTTONDOWN:
            self.open = None
        return was_open or self.open is not None

    def _point(self, point: tuple[int, int], click: bool) -> None:
        for title in self.menus:
            if self.title_rect(title).collidepoint(point):
                self._show(None if click and title == self.open else title)
                return

        if self.open:
            for row, item in enumerate(self.menus[self.open]):
                if self.item_rect(self.open, row).collidepoint(point):
                    self.row = row
                    if click:
                        self.choose(item)
                    return

        if click:
            self.open = None

    def _press(self, key: str) -> None:
        titles = list(self.menus)
        openers: dict[str, str | None] = {f"Alt+{title[0]}": title for title in titles}
        openers["F10"] = None if self.open else titles[0]

        if key in openers:
            self._show(openers[key])
        elif self.open is None:
            return
        elif key == "Escape":
            self.open = None
        elif key in ("Left", "Right"):
            step = 1 if key == "Right" else -1
            self._show(titles[(titles.index(self.open) + step) % len(titles)])
        elif key in ("Up", "Down"):
            step = 1 if key == "Down" else -1
            self.row = (self.row + step) % len(self.menus[self.open])
        elif key in ("Enter", "Space"):
            self.choose(self.menus[self.open][self.row])
        elif item := self.shortcut(key):
            self.choose(item)

    def draw(self, surface: pygame.Surface) -> None:
        px = self.style.px
        words = self.style.words
        surface.fill(PAPER, (0, 0, surface.width, px(BAR_HEIGHT)))
        for title in self.menus:
            place = self.title_rect(title)
            surface.fill(WASH if title == self.open else PAPER, place)
            surface.blit(words(title), words(title).get_rect(center=place.center))
        if self.open is None:
            return

        for row, item in enumerate(self.menus[self.open]):
            place = self.item_rect(self.open, row)
            self._draw_item(surface, item, place, lit=row == self.row)
        pygame.draw.rect(surface, RULE, self.item_rect(self.open, 0).union(place), px(1))

    def _draw_item(
        self, surface: pygame.Surface, item: Item, place: pygame.Rect, lit: bool
    ) -> None:
        px = self.style.px
        if item.enabled():
            background = ACCENT if lit else PAPER
            ink = PAPER if lit else INK
        else:
            background = WASH if lit else PAPER
            ink = FAINT
        surface.fill(background, place)

        label = self.style.words(item.label, ink)
        keys = self.style.words(item.keys, ink if lit else FAINT)
        surface.blit(label, label.get_rect(midleft=place.move(px(30), 0).midleft))
        surface.blit(keys, keys.get_rect(midright=place.move(-px(12), 0).midright))
        if item.checked():
            tick = [place.move(px(x), px(y)).midleft for x, y in ((9, 0), (13, 4), (21, -5))]
            pygame.draw.lines(surface, ink, False, tick, px(2))
