"""What the Record keeps of the games played in the window, and what it shows."""

import sqlite3
from contextlib import closing

import pygame
import pytest
from player import DEAL_2_WIN, only_draw

from golf_env.variant import Variant
from golf_scripts.window import coach
from golf_scripts.window.game import Deal, Game


def test_a_damaged_record_is_announced(start, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/record.sqlite3").write_text("scribbles")
    assert "set aside" in start().dialog.lines[0]


def test_a_win_stays_whatever_is_played_after_backup(start):
    player = start()
    for action in DEAL_2_WIN:
        player.click_pile(action)
    player.wait(lambda: player.dialog)
    assert (player.dialog.title, player.dialog.lines[0]) == ("You won!", "0 strokes, 450 points")
    assert player.dialog.lines[-1] == "Played without help."
    player.press("backspace")
    player.finish(DEAL_2_WIN[-1:])
    player.press("backspace")
    player.finish(only_draw)
    assert [(bool(s.strokes), s.aids) for s in start().scores] == [(True, "Backup"), (False, "")]
    player.press("f4")
    assert player.dialog.lines[1] == "standard | 1 | 1 | 1, or 100% (21 to 100) | 0.0 | 1 | 1"


def race_this_deal(player):
    player.press("f7")
    player.button("greedy")
    player.button("This deal")


def deal_it_by_number(player):
    player.press("f2", "f3")
    player.type("2")
    player.press("return")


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
    assert any(line.endswith("Helped by hints and Backup.") for line in player.dialog.lines)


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
    assert [(s.player, s.aids) for s in player.scores] == [("Player 2", ""), ("Player 1", "repeat")]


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
    assert player.dialog.lines[1:3] == [
        f"standard | 6 | 5 | 4, or 67% (30 to 90) | {strokes / 6:.1f} | 1 | 2",
        "wrap | 1 | 1 | 1, or 100% (21 to 100) | 0.0 | 1 | 1",
    ]
    for shelf, games in (("Board files", 2), ("Player 2", 1)):
        player.button(shelf)
        assert player.dialog.lines[1].startswith(f"standard | {games} | {games} |")


def test_the_list_scrolls_by_wheel_keys_and_bar(start):
    player = start()
    for number in range(1, 31):
        add(player.session.record, number=number)
    player.press("f4")

    def shown():
        deals = [int(line.split(" | ")[1]) for line in player.panel.lines()[1:]]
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
