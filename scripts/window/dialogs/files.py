"""The dialogs that open and save a board file."""

import locale
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pygame
from pygame_gui.windows import UIFileDialog

from golf_agents.storage.files import export
from golf_env.boards.board import Board
from golf_env.boards.board_files import read_board
from golf_env.cards import FULL
from golf_scripts.window.dialogs.dialog import Action
from golf_scripts.window.dialogs.manager import Dialogs
from golf_scripts.window.dialogs.sheet import Sheet
from golf_scripts.window.game import Deal


class Picker(UIFileDialog):
    """pygame_gui's file dialog as a part of a sheet.

    The sheet's buttons take the place of the file dialog's OK and Cancel.
    """

    def __init__(self, sheet: Sheet, folder: Path, name: str) -> None:
        try:
            locale.setlocale(locale.LC_ALL, "")
        except locale.Error:
            # pygame_gui makes the same call, and fails if the locale is not installed.
            os.environ["LC_ALL"] = "C"

        folder = next(each for each in (folder, *folder.parents) if _can_be_drawn(str(each)))
        px = sheet.style.px
        place = sheet.take(max(px(380), 300))
        super().__init__(
            place,
            sheet.manager,
            initial_file_path=str(folder / name),
            allow_existing_files_only=not name,
        )

        self.resizable = False
        self.draggable = False
        for button in (self.ok_button, self.cancel_button, self.delete_button, self.refresh_button):
            button.hide()
        self.parent_directory_button.set_text("Up")
        self.home_button.set_text("Home")

        # pygame_gui's own layout does not grow with the window.
        parts = (
            (self.parent_directory_button, (0, 0, px(64), px(32))),
            (self.home_button, (px(72), 0, px(64), px(32))),
            (self.file_path_text_line, (px(144), 0, place.width - px(144), px(32))),
            (self.file_selection_list, (0, px(40), place.width, place.height - px(40))),
        )
        for part, rect in parts:
            part.set_relative_position(rect[:2])
            part.set_dimensions(rect[2:])
            part.rebuild()

        sheet.entry("name", self.file_path_text_line)
        self._offer_name()

    @property
    def folder(self) -> Path:
        return Path(self.last_valid_directory_path)

    def update_current_file_list(self, should_try_again: bool = True) -> None:
        """Leave out hidden files and names that cannot be drawn."""
        super().update_current_file_list(should_try_again)
        names = [item[0] for item in self.current_file_list]
        shown = [name for name in names if _can_be_drawn(name) and name[0] != "."]
        self.current_file_list = [(_marked(self.folder, name), "#name") for name in shown]

    def process_event(self, event: pygame.Event) -> bool:
        before = self.file_path_text_line.get_text()
        is_handled = super().process_event(event)
        # Typing moves this path away from the folder that is listed.
        self.current_directory_path = str(self.folder)
        if self.file_path_text_line.get_text() != before:
            self._offer_name()
        return is_handled

    def _offer_name(self) -> None:
        """Set the selection so that typing replaces a file's stem, or adds a name to a folder."""
        entry = self.file_path_text_line
        text = _marked(self.folder, entry.get_text())
        entry.set_text(text)

        start = text.rfind(os.sep) + 1
        end = len(os.path.splitext(text)[0])
        entry.select_range = [start, end]
        entry.edit_position = end


def _can_be_drawn(name: str) -> bool:
    """pygame_gui fails on a name that is not UTF-8."""
    return name.encode(errors="ignore").decode() == name


def _marked(folder: Path, name: str) -> str:
    """A folder's name ends in a separator."""
    return os.path.join(name, "") if os.path.isdir(folder / name) else name


class FileDialogs:
    def __init__(self, dialogs: Dialogs) -> None:
        self._session = dialogs.session
        self._dialogs = dialogs
        self.picker: Picker | None = None

    def open_file(self, path: Path) -> None:
        deal = Deal(path.name, read_board(path, FULL), self._session.variant)
        self._dialogs.leave_for(partial(self._session.start, deal))

    def ask_to_open(self) -> None:
        self._browse("Open a board", {"Open": self.open_file}, "")

    def ask_to_save(self) -> None:
        game = self._session.game
        uses: dict[str, Callable[[Path], None]] = {
            "Save this position": partial(self._save, game.board),
            "Save the whole deal": partial(self._save, game.deal.board),
        }
        name = f"deal-{game.deal.number}.txt" if game.deal.number else "board.txt"
        self._browse("Save a board", uses, name)

    def _save(self, board: Board, path: Path, confirmed: bool = False) -> None:
        if path.exists() and not confirmed:
            text = f"{path.name} already exists."
            replace = partial(self._save, board, path, confirmed=True)
            answers: dict[str, Any] = {"Keep it": self.ask_to_save, "Replace": replace}
            self._dialogs.question("Replace the file?", text, answers)
            return
        export(path, board.to_text())
        self._session.message = f"Saved {path}."

    def _browse(self, title: str, uses: dict[str, Callable[[Path], None]], name: str) -> None:
        def add_picker(sheet: Sheet) -> None:
            folder = self.picker.folder if self.picker else Path.cwd()
            self.picker = Picker(sheet, folder, name)

        def use(action: Callable[[Path], None]) -> None:
            assert self.picker
            typed = self.picker.file_path_text_line.get_text().strip()
            path = self.picker.folder / os.path.expanduser(typed)
            if path.is_dir():
                os.listdir(path)  # pygame_gui gives no reason if a folder cannot be opened.
                self.picker.last_valid_directory_path = str(path.resolve())
                self._browse(title, uses, name)
            else:
                action(path)

        dialog = self._dialogs.open(title, 700)
        dialog.add(add_picker)
        dialog.set_focus("name")
        actions: dict[str, Action] = {label: partial(use, act) for label, act in uses.items()}
        dialog.buttons({**actions, "Cancel": None})
