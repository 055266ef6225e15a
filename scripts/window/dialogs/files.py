"""The dialogs that open and save a board file, around pygame_gui's file dialog."""

import locale
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import pygame
from pygame_gui import UI_SELECTION_LIST_DOUBLE_CLICKED_SELECTION
from pygame_gui.windows import UIFileDialog

from golf_agents.storage.files import write_atomically
from golf_env.boards.board import Board
from golf_env.boards.board_files import read_board
from golf_env.cards import FULL
from golf_env.errors import InputError
from golf_scripts.window.dialogs.manager import Dialogs
from golf_scripts.window.dialogs.sheet import CONTROL, GAP, Sheet
from golf_scripts.window.game import Deal
from golf_scripts.window.session import Session

_HEIGHT, _BUTTON = 340, 70


class Browser(UIFileDialog):
    """pygame_gui's file dialog as a part of ours: at the window's scale, and unable to delete a file."""

    def __init__(self, sheet: Sheet, path: Path, saving: bool) -> None:
        px = sheet.style.px
        place = sheet.take(max(px(_HEIGHT), 300))  # the least that it accepts
        # It would set the whole process's locale, and fail where LANG names one that is not installed.
        with mock.patch.object(locale, "setlocale"):
            super().__init__(place, sheet.manager, initial_file_path=str(path))
        self.resizable, self._saving = False, saving
        for button in (self.ok_button, self.cancel_button, self.delete_button, self.refresh_button):
            button.hide()
        step, high, below = px(_BUTTON + GAP), px(CONTROL), px(CONTROL + GAP)
        for element, rect in (
            (self.parent_directory_button, (0, 0, px(_BUTTON), high)),
            (self.home_button, (step, 0, px(_BUTTON), high)),
            (self.file_path_text_line, (2 * step, 0, place.width - 2 * step, high)),
            (self.file_selection_list, (0, below, place.width, place.height - below)),
        ):
            element.set_relative_position(rect[:2])
            element.set_dimensions(rect[2:])
        self.parent_directory_button.set_text("Up")
        self.home_button.set_text("Home")
        self.file_selection_list.scroll_bar_width = px(14)
        self.file_selection_list.set_item_list([])
        self.file_selection_list.set_item_list(self.current_file_list)
        self._highlight_file_name_for_editing()
        sheet.entry("path", self.file_path_text_line)

    def update_current_file_list(self, should_try_again: bool = True) -> None:
        super().update_current_file_list(should_try_again)
        self.current_file_list = [
            item for item in self.current_file_list if item[0].isprintable() and item[0][0] != "."
        ]

    def _highlight_file_name_for_editing(self) -> None:
        """Select the name at the path's end: pygame_gui would find "board" in a folder called "boards"."""
        super()._highlight_file_name_for_editing()
        if path := self.current_file_path:
            line, start = self.file_path_text_line, len(str(path)) - len(path.name)
            line.select_range, line.edit_position = [start, start + len(path.stem)], start + len(path.stem)

    def _process_file_path_entry_events(self, event: pygame.Event) -> None:
        """What is typed is read only by `chosen`, so that half a name never becomes the folder."""

    def _change_directory_path(self, new_directory_path: Path) -> None:
        if not self._saving and new_directory_path.is_dir():
            self.current_file_path = None
        super()._change_directory_path(new_directory_path)

    def chosen(self) -> Path | None:
        """The file that is named. If it is a folder, go there instead."""
        text = self.file_path_text_line.get_text().strip()
        path = Path(self.current_directory_path, os.path.expanduser(text))
        if "\0" in text or path == Path(self.current_directory_path):
            raise InputError("Type a file's name, or choose one.")
        if not path.is_dir():
            return path
        self._change_directory_path(path)
        return None


class FileDialogs:
    def __init__(self, session: Session, dialogs: Dialogs) -> None:
        self._session, self._dialogs = session, dialogs
        self.browser: Browser | None = None

    def open_file(self, path: Path) -> None:
        deal = Deal(path.name, read_board(path, FULL), self._session.variant)
        self._dialogs.leave_for(partial(self._session.start, deal))

    def ask_to_open(self) -> None:
        self._browse("Open a board", {"Open": self.open_file}, "")

    def ask_to_save(self) -> None:
        game = self._session.game
        boards = {"Save this position": game.board, "Save the whole deal": game.deal.board}
        name = f"deal-{game.deal.number}.txt" if game.deal.number else "board.txt"
        self._browse("Save a board", {label: partial(self._save, b) for label, b in boards.items()}, name)

    def _save(self, board: Board, path: Path, confirmed: bool = False) -> None:
        if path.exists() and not confirmed:
            text, replace = f"{path.name} already exists.", partial(self._save, board, path, True)
            self._dialogs.question(
                "Replace the file?", text, {"Keep it": self.ask_to_save, "Replace": replace}
            )
            return
        write_atomically(path, board.to_text())
        self._session.message = f"Saved {path}."

    def _browse(self, title: str, uses: dict[str, Callable[[Path], None]], name: str) -> None:
        dialog = self._dialogs.open(title, 700)

        def place_browser(sheet: Sheet) -> None:
            folder = Path(self.browser.current_directory_path) if self.browser else Path()
            self.browser = Browser(sheet, folder / name, saving=bool(name))

        def use(action: Callable[[Path], None]) -> None:
            if self.browser and (path := self.browser.chosen()):
                action(path)
                dialog.closed = True

        def overhear(event: pygame.Event) -> None:
            if event.type == UI_SELECTION_LIST_DOUBLE_CLICKED_SELECTION and self.browser and not name:
                path = Path(self.browser.current_directory_path, event.text)
                if self.browser.current_file_path == path:
                    dialog.activate()

        dialog.add(place_browser)
        dialog.overhear = overhear
        dialog.set_focus("path")
        dialog.buttons({**{label: partial(use, act) for label, act in uses.items()}, "Cancel": None}, [*uses])
