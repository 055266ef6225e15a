"""Opening and saving board files."""

import os
from pathlib import Path
from types import SimpleNamespace

import pygame
import pytest
from plain_golf import PlainGolf
from player import KNOWN, ONE_IN_TWO


def type_path(player, text):
    player.button("name")
    player.press("ctrl+a")
    player.type(text)
    player.press("return")


def test_a_saved_board_opens_again_and_replaces_no_file_unasked(start):
    player = start()
    player.press("3")
    position = player.game.board
    player.menu("Game", "Save board…")
    player.button("Save this position")
    player.press("ctrl+s")
    player.button("Save the whole deal")
    assert player.dialog.title == "Replace the file?"
    player.press("escape", "f2")
    Path("bad.txt").write_text(KNOWN[0]["board"].replace("8H", "8X"))
    player.menu("Game", "Open board…")
    player.click_row("bad.txt")
    player.button("Open")
    assert "line 1: '8X' is not a card" in player.dialog.error
    player.click_row("deal-2.txt")
    player.press("return")
    assert (player.dialog, player.game.board) == (None, position)


def test_folders_are_entered_by_double_click_or_by_name_and_odd_names_stay_text(start, click_clock):
    Path("boards/more").mkdir(parents=True)
    Path("boards/more", name := "<b>a&b %{x} é.txt").write_text(ONE_IN_TWO)
    player = start()
    player.press("ctrl+o")
    player.click_row("boards")
    player.click_row("boards")
    type_path(player, "more")
    player.click_row(name)
    player.click_row(name)
    assert (player.dialog, player.game.deal.title) == (None, name)
    player.press("ctrl+s")
    player.type("copy")
    player.press("return")
    assert PlainGolf(Path("boards/more/copy.txt").read_text()).stock == ["TC", "3C", "QC"]


@pytest.mark.parametrize(
    ("keys", "typed", "complaint"),
    [
        ("ctrl+o", "none.txt", "none.txt"),
        ("ctrl+s", "no/such.txt", "no folder"),
        ("ctrl+s", "x" * 300, "too long"),
    ],
)
def test_a_path_that_cannot_be_used_keeps_the_dialog_open(start, keys, typed, complaint):
    player = start()
    player.press(keys)
    type_path(player, typed)
    assert complaint in player.dialog.error


@pytest.fixture
def browsing(start):
    Path("boards").mkdir()
    Path("boards/mine.txt").write_text(ONE_IN_TWO)
    return start()


def folder_shown(player):
    return Path(player.panel.lines()[0]).name


def test_a_double_click_works_after_a_rest_and_two_slow_clicks_are_none(browsing, click_clock, tmp_path):
    browsing.press("ctrl+o")
    for _ in range(2):
        browsing.click_row("boards")
        click_clock.now += 0.6
        browsing.rest(0.6)
    assert folder_shown(browsing) == tmp_path.name
    for _ in range(2):
        browsing.click_row("boards")
        click_clock.now += 0.15
    assert browsing.panel.lines()[1:] == ["mine.txt"]


def test_a_double_click_after_a_rest_selects_a_word_of_the_name(browsing):
    browsing.press("ctrl+o")
    browsing.type("mine yours")
    rests = [600]
    browsing.rest(0)
    browsing.dialog.sheet._clock = SimpleNamespace(tick=lambda: rests.pop() if rests else 10)
    for _ in range(2):
        browsing.click(browsing.place_of("name").move(20, 0).midleft)
    assert browsing.dialog.sheet.entries["name"].select_range == [0, 4]


@pytest.mark.parametrize(("keys", "button"), [("ctrl+o", "Open"), ("ctrl+s", "Save this position")])
def test_the_first_button_enters_a_selected_folder(browsing, keys, button):
    browsing.press(keys)
    browsing.click_row("boards")
    browsing.button(button)
    assert (folder_shown(browsing), browsing.dialog.error) == ("boards", "")
    browsing.button("Up")
    assert browsing.panel.lines()[1] == f"boards{os.sep}"


def test_tab_and_the_arrows_reach_the_list(browsing):
    browsing.press("ctrl+o")
    browsing.send(pygame.KEYDOWN, key=pygame.K_TAB, mod=pygame.KMOD_LSHIFT)
    assert browsing.dialog.focus == "files"
    browsing.press("tab", "down", "down", "up", "return", "down", "return")
    assert (browsing.dialog, browsing.game.deal.title) == (None, "mine.txt")


def test_a_typed_name_lies_in_the_folder_shown_whatever_was_selected(browsing):
    Path("boards/more").mkdir()
    browsing.press("ctrl+o", "down", "return", "down")
    browsing.type("mine.txt")
    browsing.press("return")
    assert (browsing.dialog, browsing.game.deal.title) == (None, "mine.txt")


def test_a_folder_that_has_gone_is_said_in_words(browsing):
    Path("boards/more").mkdir()
    browsing.press("ctrl+o", "down", "return", "down", "return", "escape")
    Path("boards/more").rmdir()
    browsing.press("ctrl+o")
    assert "more cannot be opened" in browsing.dialog.error
    assert "Errno" not in browsing.dialog.error
    browsing.button("Up")
    assert browsing.panel.lines()[1:] == ["mine.txt"]
