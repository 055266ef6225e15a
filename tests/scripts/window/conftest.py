from types import SimpleNamespace

import pytest
from player import Player

from golf_scripts.window.dialogs import panels


@pytest.fixture
def click_clock(monkeypatch):
    """The time between a list's clicks passes only by hand, so that a slow machine still double-clicks."""
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(panels, "time", clock)
    return clock


@pytest.fixture
def start():
    """Open a window, with these flags or on a board's text."""
    players = []

    def open_window(line="--deal 2", board=None):
        players.append(Player(Player.flags_for(board) if board else line))
        return players[-1]

    yield open_window
    for player in players:
        player.app.dialogs.dismiss()
        player.app.window.destroy()
