import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from plain_golf import DATA

from golf_env.variant import Variant
from golf_scripts.window.game import Deal, Game
from golf_scripts.window.saved import database as database_module
from golf_scripts.window.saved.record import Preferences, Record, remembered_size


def finished(number=1):
    game = Game(Deal.numbered(number, Variant("standard", False)))
    while not game.over:
        game.move(game.mask.index(True))
    return game


def test_two_windows_at_once_lose_no_game(tmp_path):
    games = [finished(10**19 + number) for number in range(20)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda game: Record(tmp_path, pytest.fail).add(game), games))
    assert sorted(int(s.deal) - 10**19 for s in Record(tmp_path, pytest.fail).scores()) == list(
        range(20)
    )


@pytest.mark.parametrize("sample", [None, "format-1", "window-2"])
def test_windows_that_open_a_record_at_once_upgrade_it_once(tmp_path, sample):
    if sample:
        shutil.copy(DATA / sample / "record.sqlite3", tmp_path)
    game, together = finished(77), threading.Barrier(4)

    def add(window):
        record = Record(tmp_path, pytest.fail)
        together.wait()
        record.add_aid(game.deal.board, window)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, "abcd"))
    assert Record(tmp_path, pytest.fail).aids(game.deal.board) == set("abcd")


@pytest.mark.posix
def test_a_new_record_that_another_window_has_just_begun_is_not_set_aside(tmp_path, monkeypatch):
    record, made_ready = Record(tmp_path, pytest.fail), database_module._made_ready
    record.path.write_text("scribbles")

    def overtaken(database):
        monkeypatch.setattr(database_module, "_made_ready", made_ready)
        is_sound = made_ready(database)
        Record(tmp_path, lambda notice: None).add(finished(1))
        return is_sound

    monkeypatch.setattr(database_module, "_made_ready", overtaken)
    record.add(finished(2))
    assert [score.deal for score in record.scores()] == ["2", "1"]


def test_a_kill_in_mid_write_loses_no_finished_game(tmp_path):
    record = Record(tmp_path, pytest.fail)
    record.add(finished())
    program = """import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA cache_size = 1")
database.execute("UPDATE endings SET strokes = 99, board = zeroblob(1000000)")
os._exit(1)"""
    subprocess.run([sys.executable, "-c", program, record.path], check=False)
    assert [score.strokes for score in record.scores()] == [finished().board.strokes]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 99,
        lambda data: data[:5000],
        lambda data: data[:4096] + b"\xff" * 16384,
    ],
)
def test_a_damaged_record_is_set_aside_with_a_message(tmp_path, damage):
    notices = []
    record = Record(tmp_path, notices.append)
    record.add(finished(1))
    record.path.write_bytes(damaged := damage(record.path.read_bytes()))
    record.add(finished(2))
    (kept,) = tmp_path.glob("record-damaged-*")
    assert (kept.read_bytes(), [score.deal for score in record.scores()]) == (damaged, ["2"])
    assert [kept.name in notice for notice in notices] == [True]


def test_another_programs_database_is_set_aside_unchanged(tmp_path):
    record = Record(tmp_path, lambda notice: None)
    with closing(sqlite3.connect(record.path)) as database:
        database.execute("CREATE TABLE recipes (name)")
    before = record.path.read_bytes()
    record.add(finished())
    assert [path.read_bytes() for path in tmp_path.glob("record-damaged-*")] == [before]


def test_a_newer_record_is_left_as_it_is(tmp_path):
    notices = []
    record = Record(tmp_path, notices.append)
    with closing(sqlite3.connect(record.path)) as database:
        database.execute("PRAGMA user_version = 4")
    before = record.path.read_bytes()
    record.add(finished())
    assert (record.path.read_bytes(), record.preferences(), "upgrade" in notices[0]) == (
        before,
        Preferences(),
        True,
    )


def test_a_game_that_finds_the_record_locked_is_saved_later(tmp_path, monkeypatch):
    monkeypatch.setattr(database_module, "_WAIT_SECONDS", 0.01)
    notices = []
    record = Record(tmp_path, notices.append)
    record.add(finished(1))
    with closing(sqlite3.connect(record.path)) as database:
        database.execute("BEGIN EXCLUSIVE")
        record.add(finished(2))
    record.flush()
    assert "locked" in notices[0]
    assert [score.deal for score in Record(tmp_path, pytest.fail).scores()] == ["2", "1"]


def rows(path, table):
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(f"SELECT * FROM {table} ORDER BY rowid DESC")]


def test_a_record_of_the_first_format_migrates_whole(tmp_path):
    path = shutil.copy(DATA / "format-1/record.sqlite3", tmp_path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            "INSERT INTO games SELECT 'a', finished, 'Player 2', NULL, 'wrap', "
            "1, 3, 320, 16, 9.5, 1, 0, board, '2' FROM games"
        )
    before, record = rows(path, "games"), Record(tmp_path, pytest.fail)
    for old, score in zip(before, record.scores(), strict=True):
        aids = score.aids.split()
        new = score._asdict() | {
            "id": score.game,
            "used_hints": "hints" in aids,
            "used_backup": "Backup" in aids,
        }
        assert {name: new[name] for name in old} == old
    game = record.scores()[1].replayed()
    assert (game.deal.title, game.points, record.aids(game.deal.board)) == (
        "Deal 2",
        450,
        {"Backup", "repeat"},
    )
    assert record.preferences() == Preferences(deck="Fairway", messages=False)


def test_a_first_format_record_that_cannot_migrate_is_set_aside_unchanged(tmp_path):
    path = shutil.copy(DATA / "format-1/record.sqlite3", tmp_path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE games SET finished = 'some day'")
    before, notices = rows(path, "games"), []
    assert Record(tmp_path, notices.append).scores() == []
    assert (rows(next(tmp_path.glob("record-damaged-*")), "games"), len(notices)) == (before, 1)


def test_a_record_of_the_second_format_opens_whole(tmp_path):
    shutil.copy(DATA / "window-2/record.sqlite3", tmp_path)
    record = Record(tmp_path, pytest.fail)
    assert [(s.deal, s.strokes, s.aids) for s in record.scores()] == [
        ("2", 1, "Backup"),
        ("2", 0, ""),
    ]
    assert record.aids(record.scores()[0].replayed().deal.board) == {"Backup", "repeat"}
    assert record.preferences() == Preferences(unseen=True)


def test_a_record_of_the_third_format_opens_whole(tmp_path):
    shutil.copy(DATA / "window-3/record.sqlite3", tmp_path)
    record = Record(tmp_path, pytest.fail)
    assert [(s.deal, s.winnable, s.unfinished) for s in record.scores()] == [
        ("4", False, True),
        ("2", True, False),
        ("2", False, False),
    ]
    race, golf_round = sorted(record.standings(), key=lambda standing: standing.opponent is None)
    assert ([finish.player for finish in race.finishes()], golf_round.strokes()) == (
        ["You", "greedy"],
        [0],
    )
    assert remembered_size(tmp_path) == (800, 600)


@pytest.mark.parametrize("stored", ["wide", "[1]", "7", "[1e999, 1]", "[null, 1]"])
def test_a_size_that_makes_no_sense_is_forgotten(tmp_path, stored):
    record = Record(tmp_path, pytest.fail)
    record.remember("size", [900, 700])
    with closing(sqlite3.connect(record.path)) as database, database:
        database.execute("UPDATE settings SET value = ?", (stored,))
    assert remembered_size(tmp_path) is None


def test_a_locked_record_does_not_hold_up_the_window(tmp_path):
    record = Record(tmp_path, pytest.fail)
    record.remember("size", [900, 700])
    with closing(sqlite3.connect(record.path)) as database:
        database.execute("BEGIN EXCLUSIVE")
        assert remembered_size(tmp_path) is None


@pytest.mark.parametrize("is_saved", [True, False])
def test_help_on_one_deal_marks_no_other(tmp_path, is_saved):
    (tmp_path / "file").touch()
    record = Record(tmp_path if is_saved else tmp_path / "file", lambda notice: None)
    helped, other = (finished(number).deal.board for number in (1, 2))
    record.add_aid(helped, "hints")
    assert (record.aids(helped), record.aids(other)) == ({"hints"}, set())


def test_the_rows_are_checked_again_only_after_another_writer(tmp_path, monkeypatch):
    checks, made_ready = [], database_module._made_ready
    monkeypatch.setattr(
        database_module, "_made_ready", lambda *given: checks.append(1) or made_ready(*given)
    )
    record = Record(tmp_path, pytest.fail)
    record.add(finished()), record.remember("deck", "x"), record.scores()
    assert len(checks) == 1
    with closing(sqlite3.connect(record.path)) as database, database:
        database.execute("INSERT INTO aids VALUES (zeroblob(9999), 'hints')")
    assert (len(record.scores()), len(checks)) == (1, 2)
