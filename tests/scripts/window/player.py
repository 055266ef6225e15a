"""Drives the window as a person would: by mouse and key events through SDL's queue."""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock, patch

import pygame
from plain_golf import board_text, reference

from golf_env.drawing.viewer import pixels
from golf_scripts import play
from golf_scripts.window.dialogs.panels import Table
from golf_scripts.window.dialogs.review import ReviewPanel

KNOWN = reference("stock_known.jsonl")
DEAL_2_WIN = [int(action) for action in "2717533076325747015664412352757474307601771602"]
# The 9 plays now, and then the 3 must come before the Queen: 1 in 2.
# After a draw all three must be in order.
ONE_IN_TWO = board_text(["TC", "3C", "QC"], "8H", [["KS", "2D", "9D"]])
_KEYS = [*"1234567", "space"]
_HELD = {"ctrl": pygame.KMOD_LCTRL, "alt": pygame.KMOD_LALT}


def only_draw(mask):
    return 7 if mask[7] else mask.index(True)


def in_a_process(program):
    """Run lines that can use `Player`, in a window of their own."""
    opening = f"import sys; sys.path[:0] = {sys.path!r}; from player import *\n"
    return subprocess.run(
        [sys.executable, "-c", opening + program], capture_output=True, text=True, timeout=170
    )


def lines_of(panel):
    """A table's rows, a review's figures and comment, or what a review draws while it has none."""
    if isinstance(panel, Table):
        return [" | ".join(row) for row in panel._shown()]
    if not isinstance(panel, ReviewPanel):
        return []
    if review := panel.review:
        return [*map(" | ".join, review.account().items()), review.comment(panel.move)]
    with patch.object(panel, "style", Mock(wraps=panel.style)) as style:
        panel._draw_progress(pygame.Surface(panel.size))
    return [style.words.call_args_list[0].args[0]]


class Player:
    def __init__(self, line):
        parser = argparse.ArgumentParser()
        play.add_arguments(parser)
        self.app = play.make_app(parser.parse_args(line.split()))
        self.session = self.app.session
        self.opening_size = self.app.window.size
        self.app.window.size = (800, 600)
        pygame.event.clear()
        self.app.frame()

    game = property(lambda self: self.session.game)
    dialog = property(lambda self: self.app.dialogs.current)
    panel = property(lambda self: self.dialog.sheet.panels[-1][0])
    status = property(lambda self: self.app.scene.status)
    scores = property(lambda self: self.session.record.scores())

    @property
    def lines(self):
        """The dialog's text and its tables' rows, as its parts put them on a sheet."""
        lines = []
        sheet = Mock(
            style=self.dialog.sheet.style,
            text=lambda text, size: lines.append(text),
            panel=lambda panel: lines.extend(lines_of(panel)),
            noted_buttons=lambda notes: lines.extend(map(": ".join, notes.items())),
        )
        with patch(
            "golf_scripts.window.dialogs.dialog.UITextBox", lambda html, *_: lines.append(html)
        ):
            for part in self.dialog._parts:
                part(sheet)
        return lines

    def send(self, kind, **details):
        pygame.event.post(pygame.Event(kind, details))
        self.app.frame()

    def press(self, *keys):
        for *held, name in (key.split("+") for key in keys):
            self.send(
                pygame.KEYDOWN,
                key=pygame.key.key_code(name),
                mod=sum(map(_HELD.get, held)),
                unicode="",
            )

    def type(self, text):
        for letter in text:
            pygame.event.post(pygame.Event(pygame.TEXTINPUT, text=letter))
        self.app.frame()

    def click(self, point, button=pygame.BUTTON_LEFT, clicks=1):
        self.send(pygame.MOUSEBUTTONDOWN, pos=point, button=button, clicks=clicks)
        self.send(pygame.MOUSEBUTTONUP, pos=point, button=button)
        if self.dialog:  # a button reports its press a frame later
            self.app.frame()

    def menu(self, title, label):
        bar = self.app.menu_bar
        self.click(bar.title_rect(title).center)
        self.click(
            bar.item_rect(title, [item.label for item in bar.menus[title]].index(label)).center
        )

    def place_of(self, control):
        return self.dialog.sheet.controls[control].move(self.dialog.sheet.rect.topleft)

    def button(self, label):
        self.click(self.place_of(label).center)

    def click_row(self, text, clicks=1):
        """The first row of the dialog's list that holds this text."""
        row = next(n for n, line in enumerate(lines_of(self.panel)) if n and text in line)
        self.click_panel((50, 22 * row + 11), clicks)

    def click_panel(self, point, clicks=1):
        place = self.dialog.sheet.panels[-1][1].move(self.dialog.sheet.rect.topleft)
        self.click(place.move(point).topleft, clicks=clicks)

    def click_on_table(self, button):
        self.click(self.app.scene.buttons[button].center)

    def deal(self, number):
        self.press("f3")
        self.type(str(number))
        self.press("return")

    def record(self):
        """The rows of the Record's figures, and of its list without their dates."""
        self.press("f4")
        figures, games = (lines_of(panel)[1:] for panel, _ in self.dialog.sheet.panels)
        self.press("escape")
        return figures, [row.split(" | ", 1)[-1] for row in games]

    def click_pile(self, action):
        self.click(self.app.scene.layout.source(self.game.board, action).center)

    def wait(self, condition):
        deadline = time.monotonic() + 300  # the first wait may include compiling
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)
            self.app.frame()

    def rest(self, seconds):
        """Do nothing, until the window has stopped drawing and for this much longer."""
        while self.app.frame():
            pass
        time.sleep(seconds)

    def play(self, actions):
        """By keyboard, with no frames between the moves, to save time."""
        for action in actions:
            self.app.handle(
                pygame.Event(pygame.KEYDOWN, key=pygame.key.key_code(_KEYS[action]), mod=0)
            )
        self.app.frame()

    def finish(self, how=lambda mask: mask.index(True)):
        """Play the game out, by a list of actions or by a rule, and wait for its result."""
        game = self.game
        self.play(
            iter(lambda: None if game.over else how(game.mask), None) if callable(how) else how
        )
        self.wait(lambda: self.dialog)
        return game

    def ask(self, *keys):
        self.session.advice = None
        self.press(*keys)
        self.wait(lambda: self.session.advice)
        return self.status

    def picture(self):
        self.wait(lambda: not self.app.table.gliding)
        self.app.frame()
        return pixels(self.app.window.get_surface())

    def close(self):
        pygame.event.post(pygame.Event(pygame.QUIT))
        self.app.run()

    @staticmethod
    def flags_for(text):
        Path("board.txt").write_text(text)
        return "--board board.txt"
