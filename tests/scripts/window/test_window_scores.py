"""What the Record keeps of the games played in the window, and what it shows."""

import ctypes
import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pygame
import pytest
from plain_golf import DATA
from player import DEAL_2_WIN, lines_of, only_draw

import golf_agents
from golf_env.variant import Variant
from golf_scripts.window import coach
from golf_scripts.window.game import Deal, Game


def test_a_damaged_record_is_announced(start, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/record.sqlite3").write_text("scribbles")
    assert "set aside" in start().lines[0]


def test_a_win_stays_whatever_is_played_after_backup(start):
    player = start()
    for action in DEAL_2_WIN:
        player.click_pile(action)
    player.wait(lambda: player.dialog)
    assert (player.dialog.title, player.lines[0]) == ("You won!", "0 strokes, 450 points")
    assert player.lines[-1] == "Played without help."
    player.press("backspace")
    player.finish(DEAL_2_WIN[-1:])
    player.press("backspace")
    player.finish(only_draw)
    assert [(bool(s.strokes), s.aids) for s in start().scores] == [(True, "Backup"), (False, "")]
    player.press("f4")
    assert player.lines[1] == "Standard | 1 of 1 | 1 (100%) | 21% to 100% | 0.0 | 1 | 1"


def race_this_deal(player):
    player.press("f7")
    player.button("Beginner")
    player.button("This deal")


def deal_it_by_number(player):
    player.press("f2")
    player.deal(2)


@pytest.mark.parametrize(
    "again", [lambda player: player.press("f5"), race_this_deal, deal_it_by_number, None]
)
def test_help_stays_with_the_deal_and_the_result_says_so(start, monkeypatch, again):
    monkeypatch.setattr(coach, "hint", lambda *_: coach.Advice("Play on."))
    player = start()
    player.ask("h")
    player.press("3", "backspace")
    if again:
        again(player)
    else:
        player = start()
    player.finish(DEAL_2_WIN)
    assert player.scores[0].aids == "hints Backup"
    assert any(line.endswith("Helped by hints and Undo.") for line in player.lines)


def test_a_deal_whose_stock_was_seen_is_a_repeat_but_not_for_the_second_player(start):
    player = start()
    player.press("3", "f5")
    assert player.game.aids == set()
    player.press("space", "f5")
    assert player.game.aids == {"repeat"}
    player = start("--deal 2 --against person")
    player.finish(only_draw)
    player.button("Start")
    player.finish()
    assert [(s.player, s.aids) for s in player.scores[:2]] == [
        ("Player 2", ""),
        ("Player 1", "repeat"),
    ]


def add(record, rules="standard", won=True, aids=(), number=2, player=""):
    deal = Deal.numbered(2, Variant(rules, False))._replace(number=number)
    finished = Game(deal, player, DEAL_2_WIN if won else [])
    while not finished.over:
        finished.move(only_draw(finished.mask))
    finished.aids = set(aids)
    record.add(finished)
    return finished.board.strokes


def test_the_figures_are_by_rule_set_and_leave_out_files_and_the_second_player(start):
    player = start()
    record = player.session.record
    games = [{}, {}, {"won": False}, {}, {"aids": ["hints"]}, {}]
    strokes = sum(add(record, **details) for details in games)
    for details in ({"rules": "wrap"}, {"number": None}, {"number": None}, {"player": "Player 2"}):
        add(record, **details)
    player.press("f4")
    assert player.lines[1:3] == [
        f"Standard | 5 of 6 | 4 (67%) | 30% to 90% | {strokes / 6:.1f} | 1 | 2",
        "Wraparound | 1 of 1 | 1 (100%) | 21% to 100% | 0.0 | 1 | 1",
    ]
    for shelf, games in (("Board files", 2), ("Player 2", 1)):
        player.button(shelf)
        assert player.lines[1].startswith(f"Standard | {games} of {games} |")


def test_the_list_scrolls_by_wheel_keys_and_bar(start):
    player = start()
    for number in range(1, 31):
        add(player.session.record, number=number)
    player.press("f4")

    def shown():
        deals = [int(line.split(" | ")[1]) for line in lines_of(player.panel)[1:]]
        return deals[0], deals[-1]

    assert shown() == (30, 19)
    player.send(pygame.MOUSEWHEEL, x=0, y=-1)
    assert shown() == (27, 16)
    player.click_panel((50, 22 * 2 + 11))
    assert player.panel.chosen == 4
    player.press("end")
    assert shown() == (12, 1)
    player.click_panel((player.panel.size[0] - 5, 25))
    assert shown() == (30, 19)


def test_a_stored_game_with_impossible_moves_is_refused_in_a_line(start):
    player = start()
    add(player.session.record)
    with closing(sqlite3.connect(player.session.record.path)) as database, database:
        database.execute("UPDATE endings SET actions = '20'")
    player.press("f4", "return")
    assert "damaged: move 2 is not allowed" in player.dialog.error


@pytest.mark.parametrize("leaving", ["by F3", "by closing the window"])
def test_a_game_that_is_left_counts_as_lost(start, leaving):
    player = start("--deal 4")
    player.finish(golf_agents.solve(4).actions)
    for number in (3, 6, 7, 5):
        if leaving == "by F3":
            player.deal(number)
        else:
            player.close()
            player = start(f"--deal {number}")
        player.play(golf_agents.solve(5).actions if number == 5 else [7] * 15)
    player.wait(lambda: player.dialog)
    figures, games = player.record()
    assert figures == ["Standard | 2 of 5 | 2 (40%) | 12% to 77% | 21.0 | 1 | 1"]
    assert games[1].startswith("7 | Standard |  | unfinished, 35 |")


def test_a_game_that_is_left_counts_once_and_by_its_ending_if_it_gets_one(start):
    player = start()
    for moves in (DEAL_2_WIN[:3], DEAL_2_WIN[3:6]):
        player.play(moves)
        player.press("f2", "f8", "return")
    assert [len(score.actions) for score in player.scores] == [6]
    player.finish(DEAL_2_WIN[6:])
    figures, games = player.record()
    assert (figures[0].startswith("Standard | 1 of 1 | 1 (100%)"), len(games)) == (True, 1)


def test_a_game_that_gives_way_to_a_resumed_one_is_left_too(start):
    player = start()
    player.press("3")
    player.deal(1)
    player.press("space", "f8", "return")
    assert player.record()[0][0].startswith("Standard | 0 of 2 |")


def test_winnable_deals_have_figures_of_their_own(start):
    player = start()
    player.finish(DEAL_2_WIN)
    player.press("escape")
    player.menu("Options", "Winnable deals only")
    player.press("f2")
    player.wait(lambda: not player.session.dealing)
    player.press("space")
    player.close()
    player = start("")
    player.press("f5")
    player.finish(only_draw)
    figures, _ = player.record()
    assert [row.split(" | ")[0] for row in figures] == ["Standard", "Standard, winnable"]
    assert (" 1 of 1 " in figures[0], " of 2 " in figures[1]) == (True, True)


@pytest.fixture
def make_read_only():
    """Root writes anywhere, so this thread gives up that capability for the length of the test."""
    if sys.platform != "linux":
        pytest.skip("it uses Linux's permissions")
    libc, header, held = (
        ctypes.CDLL(None),
        (ctypes.c_uint32 * 2)(0x20080522, 0),
        (ctypes.c_uint32 * 6)(),
    )
    libc.capget(header, held)
    dac_override = 1 << 1

    def make(folder):
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o555)
        libc.capset(header, (ctypes.c_uint32 * 6)(held[0] & ~dac_override, *held[1:]))
        with pytest.raises(PermissionError):
            os.mkdir(folder / "new")

    yield make
    libc.capset(header, held)


def test_a_read_only_folder_gets_one_notice_and_keeps_its_record_and_its_game(
    start, tmp_path, make_read_only
):
    make_read_only(shutil.copytree(DATA / "window-2", tmp_path / "data"))
    player = start("")
    assert "it is read-only. You can still play" in player.lines[0]
    player.press("return", "space")
    assert (player.dialog, player.game.actions, player.session.preferences.unseen) == (
        None,
        [7] * 3,
        True,
    )
    player.finish()
    assert player.dialog.title == "Race result"
    figures, _ = player.record()
    assert [row.split(" | ")[:2] for row in figures] == [
        ["Standard", "1 of 1"],
        ["Wraparound", "0 of 1"],
    ]
    assert player.dialog is None


def test_a_record_that_cannot_be_read_is_not_called_empty(start, tmp_path):
    (tmp_path / "data/record.sqlite3").mkdir(parents=True)
    player = start()
    player.press("return", "f4")
    assert player.lines == ["The record cannot be read, so your earlier games are not shown."]


def test_the_longest_rows_of_the_record_keep_their_columns_apart(start):
    player = start()
    deal = Deal.numbered(10**19, Variant("wrap", True))._replace(winnable=True)
    game = Game(deal, actions=[Game(deal).mask.index(True)])
    game.aids = {"hints", "Backup", "peek", "repeat"}
    player.session.record.add(game)
    player.press("f4")
    *_, gap = player.panel.fit(player.panel.size[0])
    assert gap >= 10
