"""Opening and saving board files."""

import locale
import os
import sys
from functools import partial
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


def click_file(player, name, times=1):
    items = player.app.files.picker.file_selection_list.item_list
    button = next(
        item["button_element"] for item in items if item["text"] == name.replace("/", os.sep)
    )
    for _ in range(times):
        click_on(player, button)


def click_on(player, button):
    player.click(pygame.Rect(button.rect).move(player.dialog.sheet.rect.topleft).center)
    player.app.frame()  # The list reports a choice a frame after its button reports the press.


def listed(player):
    return [
        item["text"].replace(os.sep, "/")
        for item in player.app.files.picker.file_selection_list.item_list
    ]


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
    click_file(player, "bad.txt")
    player.button("Open")
    assert "line 1: '8X' is not a card" in player.dialog.error
    click_file(player, "deal-2.txt")
    player.press("return")
    assert (player.dialog, player.game.board) == (None, position)


def test_folders_are_entered_by_double_click_or_by_name_and_odd_names_stay_text(start):
    Path("boards/more").mkdir(parents=True)
    Path("boards/more", name := "<b>a&b %{x} é.txt").write_text(ONE_IN_TWO)
    player = start()
    player.press("ctrl+o")
    click_file(player, "boards/", times=2)
    type_path(player, "more")
    click_file(player, name, times=2)
    assert (player.dialog, player.game.deal.title) == (None, name)
    player.press("ctrl+s")
    player.type("copy")
    player.press("return")
    assert PlainGolf(Path("boards/more/copy.txt").read_text()).stock == ["TC", "3C", "QC"]


@pytest.mark.parametrize(
    ("keys", "typed", "complaint"),
    [
        ("ctrl+o", "none.txt", "none.txt"),
        ("ctrl+s", "no/such.txt", "No such file"),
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


@pytest.fixture(autouse=True)
def steady_clicks(monkeypatch):
    """pygame_gui hears of a millisecond at each frame.

    That way, a slow machine still double-clicks.
    """
    monkeypatch.setattr(pygame, "Clock", lambda: SimpleNamespace(tick=lambda: 1))


def test_a_double_click_works_after_a_rest_and_two_slow_clicks_are_none(browsing):
    browsing.press("ctrl+o")
    rests = []
    browsing.dialog.sheet._clock = SimpleNamespace(tick=lambda: rests.pop() if rests else 1)
    for _ in range(2):
        rests.append(600)
        click_file(browsing, "boards/")
    assert "boards/" in listed(browsing)
    click_file(browsing, "boards/")
    assert listed(browsing) == ["mine.txt"]


def test_a_name_to_save_under_goes_along_from_folder_to_folder(browsing, monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "boards"))
    browsing.press("ctrl+s")
    click_on(browsing, browsing.app.files.picker.home_button)
    assert listed(browsing) == ["mine.txt"]
    click_on(browsing, browsing.app.files.picker.parent_directory_button)
    click_file(browsing, "boards/", times=2)
    browsing.app.window.size = (1000, 750)
    browsing.app.frame()
    assert listed(browsing) == ["mine.txt"]
    browsing.press("return")
    assert Path("boards/deal-2.txt").exists()


def test_a_typed_name_lies_in_the_folder_shown(browsing):
    browsing.press("ctrl+o")
    click_file(browsing, "boards/", times=2)
    browsing.type("mine.txt")
    browsing.press("return")
    assert (browsing.dialog, browsing.game.deal.title) == (None, "mine.txt")


def test_the_list_still_works_after_another_folder_was_typed(browsing):
    Path("other.txt").write_text(ONE_IN_TWO)
    browsing.press("ctrl+o")
    browsing.type("boards")
    click_file(browsing, "other.txt", times=2)
    assert (browsing.dialog, browsing.game.deal.title) == (None, "other.txt")


def test_the_dialog_offers_no_way_to_delete_a_file(browsing):
    browsing.press("ctrl+o")
    assert not browsing.app.files.picker.delete_button.visible


def test_the_wheel_scrolls_a_long_list_to_its_end(browsing, monkeypatch):
    for number in range(30):
        Path(f"deal-{number:02}.txt").write_text(ONE_IN_TWO)
    browsing.press("ctrl+o")
    monkeypatch.setattr(pygame.mouse, "get_pos", lambda: browsing.dialog.sheet.rect.center)
    browsing.dialog.sheet._clock = SimpleNamespace(tick=lambda: 16)
    for _ in range(20):
        browsing.send(pygame.MOUSEWHEEL, x=0, y=-3)
    click_file(browsing, "deal-29.txt")
    browsing.press("return")
    assert browsing.game.deal.title == "deal-29.txt"


def test_the_dialog_opens_after_its_folder_has_gone(browsing):
    Path("boards/more").mkdir()
    browsing.press("ctrl+o")
    type_path(browsing, "boards/more")
    browsing.press("escape")
    Path("boards/more").rmdir()
    browsing.press("ctrl+o")
    assert listed(browsing) == ["mine.txt"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only names in Unicode")
def test_a_missing_locale_and_names_that_are_not_utf_8_do_not_stop_the_dialog(
    browsing, monkeypatch, request
):
    request.addfinalizer(partial(locale.setlocale, locale.LC_ALL, locale.setlocale(locale.LC_ALL)))
    monkeypatch.setenv("LC_ALL", "xx_YY.UTF-8")
    Path("boards/.hidden").touch()
    os.mkdir(b"boards/caf\xe9")
    os.chdir(b"boards/caf\xe9")
    browsing.press("ctrl+o")
    assert listed(browsing) == ["mine.txt"]
