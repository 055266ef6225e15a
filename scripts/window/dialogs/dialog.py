"""A modal dialog: its parts and actions, and the keyboard focus that pygame_gui lacks."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pygame
from pygame_gui import UI_BUTTON_PRESSED, UI_SELECTION_LIST_DOUBLE_CLICKED_SELECTION
from pygame_gui.elements import UITextBox

from golf_env.errors import InputError
from golf_scripts.window.dialogs.sheet import Controls, Sheet
from golf_scripts.window.menus import key_name
from golf_scripts.window.screen import Panel
from golf_scripts.window.style import TEXT_SIZE
from golf_scripts.window.wording import cause_of

Action = Callable[[], object]
Picture = Callable[[float], pygame.Surface]  # draws itself at a scale


def _is_double_click_on_file(event: pygame.Event) -> bool:
    """In the list of files, a folder's name ends in a separator."""
    return event.type == UI_SELECTION_LIST_DOUBLE_CLICKED_SELECTION and event.text[-1] != os.sep


class Dialog:
    """A dialog keeps its parts, so it can lay them out on a new sheet when the window resizes."""

    def __init__(self, controls: Controls, title: str, width: int, back: Action | None) -> None:
        self.title = title
        self._width = width
        self.closed = False
        self.passes_every_shortcut = False
        self._back = back  # what follows Escape, or a button that only closes
        self.sheet = Sheet(controls, title, width)
        self._parts: list[Callable[[Sheet], object]] = []
        self._actions: dict[str, Action] = {}
        self._lit: set[str] = set()
        self._choices: list[str] = []
        self._grip: tuple[Panel, pygame.Rect, tuple[int, int]] | None = None
        self._steered = False
        self._default = ""
        self.focus = ""
        self.error = ""

    def passes(self, key: str) -> bool:
        """Whether this shortcut of the menus works while the dialog is open."""
        return self.passes_every_shortcut or key in ("F2", "Ctrl+Q")

    def add(self, part: Callable[[Sheet], object]) -> None:
        self._parts.append(part)
        part(self.sheet)

    def lay_out(self, controls: Controls) -> None:
        typed = {name: entry.get_text() for name, entry in self.sheet.entries.items()}
        self.sheet = Sheet(controls, self.title, self._width)
        self._grip = None
        for part in self._parts:
            part(self.sheet)
        for name, text in typed.items():
            self.sheet.entries[name].set_text(text)
        self.light(*self._lit)
        self.set_focus(self.focus)

    def text(self, text: str, size: int = TEXT_SIZE) -> None:
        self.add(lambda sheet: sheet.text(text, size))

    def page(self, html: str, height: int) -> None:
        """Add formatted text. It is never a user's text."""
        self.add(lambda sheet: UITextBox(html, sheet.take(sheet.style.px(height)), sheet.manager))

    def panel(self, panel: Panel) -> None:
        self.add(lambda sheet: sheet.panel(panel))

    def entry(self, name: str) -> Callable[[], str]:
        """Add a line to type in, and return a function that reads the line."""
        self.add(lambda sheet: sheet.entry(name))
        self.set_focus(name)
        return lambda: self.sheet.entries[name].get_text()

    def row(
        self, actions: Mapping[str, Action], across: int = 0, pictures: Sequence[Picture] = ()
    ) -> None:
        """Buttons that share the width, each under its picture if it has one."""

        def add_row(sheet: Sheet) -> None:
            drawn = [draw(sheet.style.scale) for draw in pictures]
            sheet.row(list(actions), across, drawn)

        self._actions |= actions
        self.add(add_row)

    def light(self, *labels: str) -> None:
        self._lit = set(labels)
        for label, button in self.sheet.buttons.items():
            if label in labels:
                button.select()
            else:
                button.unselect()

    def choice(
        self,
        options: Mapping[str, str],
        chosen: str,
        label_of: Callable[[str], str] = str,
        pictures: Sequence[Picture] = (),
    ) -> Callable[[], str]:
        """Add buttons, each with a picture or a note, of which one is lit.

        Return a function that names the option whose button is lit.
        """
        notes = {label_of(option): note for option, note in options.items()}
        picks = {label: partial(self.light, label) for label in notes}
        if pictures:
            self.row(picks, pictures=pictures)
        else:
            self._actions |= picks
            self.add(lambda sheet: sheet.noted_buttons(notes))
        self.focus = label_of(chosen)
        self._choices = list(notes)
        self.light(self.focus)

        def lit_option() -> str:
            return next(option for option in options if label_of(option) in self._lit)

        return lit_option

    def buttons(self, actions: Mapping[str, Action | None], staying: Sequence[str] = ()) -> None:
        """Add the last row of buttons. Enter presses the first of them.

        Each button closes the dialog, unless it is in `staying` or its action raises an error.
        """

        def closing(label: str, action: Action) -> None:
            action()
            if label not in staying:
                self.closed = True

        self.add(lambda sheet: sheet.take(0))
        acts = {
            label: partial(closing, label, act) if act else self.close
            for label, act in actions.items()
        }
        self.row(acts)
        self._default = next(iter(actions))
        self.focus = self.focus or self._default

    def tick(self) -> bool:
        """Return whether a panel needs drawing."""
        changes = [panel.tick() for panel, _ in self.sheet.panels]  # Every panel must tick.
        return any(changes)

    def close(self) -> None:
        self.closed = True
        if self._back:
            self._back()

    def set_focus(self, name: str) -> None:
        self.focus = name
        entry = self.sheet.entries.get(name)
        if not (entry and entry.is_focused):  # focusing it again would move its caret
            self.sheet.manager.set_focus_set(entry)
            if entry and entry.select_range[0] == entry.select_range[1]:
                entry.edit_position = len(entry.get_text())

    def handle(self, event: pygame.Event) -> None:
        try:
            name = self.sheet.name_of(event.ui_element) if event.type == UI_BUTTON_PRESSED else ""
            if name:
                self.set_focus(name)
                self.activate(name)
            elif _is_double_click_on_file(event):
                self.activate()
            elif event.type == pygame.KEYDOWN:
                if not self._press(key_name(event), event.mod):
                    self._pass_on(event)
            else:
                self._pass_on(event)
        except (InputError, OSError) as error:
            self.error = cause_of(error)

    def activate(self, name: str = "") -> None:
        self.error = ""
        self._actions[name or self._default]()

    def _pass_on(self, event: pygame.Event) -> None:
        entries = self.sheet.entries
        if event.type == pygame.MOUSEBUTTONDOWN:
            # Otherwise pygame_gui would count a rest before this click as coming after it, and
            # would miss a double click.
            self.sheet.catch_up()
            if event.button == pygame.BUTTON_LEFT:
                self._click_panels(event.pos, event.clicks)
        elif event.type == pygame.MOUSEBUTTONUP:
            self._grip = None
        elif event.type == pygame.MOUSEMOTION and self._grip:
            panel, place, start = self._grip
            panel.point(start, (event.pos[0] - place.left, event.pos[1] - place.top))
        elif event.type == pygame.MOUSEWHEEL:
            for panel, _ in self.sheet.panels:
                panel.scroll(event.y)
        elif event.type == pygame.TEXTINPUT and entries and event.text.strip():
            self.set_focus(self.focus if self.focus in entries else next(iter(entries)))
        elif event.type in (pygame.KEYDOWN, pygame.TEXTINPUT):
            self.set_focus(self.focus)  # a click elsewhere takes pygame_gui's focus from an entry

        self.sheet.manager.process_events(event)
        for name, entry in entries.items():
            if entry.is_focused:
                self.focus = name

    def _click_panels(self, point: tuple[int, int], clicks: int) -> None:
        for panel, on_sheet in self.sheet.panels:
            place = on_sheet.move(self.sheet.rect.topleft)
            if place.collidepoint(point):
                start = (point[0] - place.left, point[1] - place.top)
                if clicks > 1 and panel.is_on_choice(start):
                    self.activate()
                else:
                    panel.point(start, start)
                    self._grip = (panel, place, start)

    def _press(self, key: str, held: int) -> bool:
        typing = self.focus in self.sheet.entries
        names = list(self.sheet.controls)
        on_button = self.focus in self.sheet.buttons
        steps = {"Tab": -1 if held & pygame.KMOD_SHIFT else 1, "Down": 1, "Up": -1}
        if not typing:
            steps |= {"Right": 1, "Left": -1}

        if any(panel.press(key) for panel, _ in self.sheet.panels):
            pass
        elif key == "Escape":
            self.close()
        elif key in steps:
            self._steered = True
            self.set_focus(names[(names.index(self.focus) + steps[key]) % len(names)])
            if self.focus in self._choices and key != "Tab":
                self.activate(self.focus)
        elif key == "Enter":
            if on_button and self.focus not in self._choices:
                self.activate(self.focus)
            else:
                self.activate()
        elif key == "Space" and on_button:
            # Space works only once the keys have moved the focus. Otherwise one Space too many at
            # the end of a game would dismiss its result.
            if self._steered:
                self.activate(self.focus)
        else:
            return False
        return True
