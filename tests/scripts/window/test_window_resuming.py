"""Games in progress come back after a close or a kill."""

import json
import shutil
import signal
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from plain_golf import DATA
from player import DEAL_2_WIN, in_a_process, lines_of, only_draw

from golf_scripts.window import game
from golf_scripts.window.saved import unfinished


@pytest.mark.posix
def test_a_round_killed_in_its_fourth_deal_resumes_at_the_same_move(start):
    killed = in_a_process("""
import json, os, signal
player = Player("--rules wrap")
player.press("f6")
strokes = []
for hole in range(3):
    strokes.append(player.finish().board.strokes)
    player.button("Next hole")
player.press("space", "space", "space", "backspace")
print(json.dumps([strokes, player.app.scene.title, player.game.board.to_text()]), flush=True)
os.kill(os.getpid(), signal.SIGKILL)""")
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    strokes, title, board = json.loads(killed.stdout.splitlines()[-1])
    player = start("")
    assert (player.app.scene.title, player.game.board.to_text(), player.game.aids) == (
        title,
        board,
        {"Backup"},
    )
    player.press("ctrl+y", "s")
    assert (title[:6], player.game.actions, len(player.scores)) == ("Hole 4", [7, 7, 7], 3)
    assert player.lines[2].startswith(" | ".join(["Strokes", *map(str, strokes)]))


def test_a_closed_game_comes_back_with_its_clock_until_it_is_finished(start, monkeypatch):
    now = [0]
    monkeypatch.setattr(game, "time", SimpleNamespace(monotonic=lambda: now[0]))
    player = start()
    player.play(DEAL_2_WIN[:9])
    now[0] += 42
    player.close()
    player = start("")
    now[0] += 1000
    player.finish(DEAL_2_WIN[9:])
    assert [(s.deal, s.strokes, s.seconds, s.aids) for s in player.scores] == [("2", 0, 42, "")]
    player.close()
    assert start("").game.actions == []


@pytest.mark.parametrize("rival_finished", [False, True])
def test_a_race_against_an_agent_comes_back(start, monkeypatch, rival_finished):
    with monkeypatch.context() as patch:
        if not rival_finished:
            patch.setattr("golf_scripts.window.matches.warm_up", lambda _: threading.Event().wait())
        player = start("--deal 2 --against greedy")
        player.wait(lambda: player.session.match.rival_is_done == rival_finished)
        player.play(DEAL_2_WIN[:9])
        player.close()
    Path("greedy.zip").touch()  # which must not make the opponent's name ambiguous
    player = start("")
    player.finish(DEAL_2_WIN[9:])
    assert player.lines[-1] == "You won by clearing more cards."


def test_a_race_closed_between_two_turns_goes_on_with_the_second(start):
    player = start("--deal 2 --against person")
    player.finish(DEAL_2_WIN)
    player.close()
    player = start("")
    player.wait(lambda: player.dialog)
    player.button("Start")
    player.finish(only_draw)
    assert (player.lines[-1], len(player.scores)) == ("Player 1 won by clearing more cards.", 2)


def test_no_window_takes_or_overwrites_anothers_game(start):
    first = start()
    first.press("3")
    assert start("").game.actions == []
    first.close()
    second = start("--deal 1")
    assert "is waiting" in second.status
    second.press("space", "f8", "return")
    assert (second.game.deal.number, second.game.actions) == (2, [2])
    third = start("")
    assert (third.game.deal.number, third.game.actions) == (1, [7])


def test_an_abandoned_game_comes_back_only_when_it_is_asked_for(start):
    player = start()
    player.press("3", "f2")
    assert "Resume" in player.status
    player.close()
    player = start("")
    assert player.game.actions == []
    player.press("f8", "return")
    assert (player.game.deal.number, player.game.actions) == (2, [2])


def test_a_restarted_game_can_be_resumed(start):
    player = start()
    player.play(DEAL_2_WIN[:6])
    player.press("f5")
    assert (player.game.actions, "Resume" in player.status) == ([], True)
    player.press("f8", "return")
    assert (player.game.actions, player.game.aids) == (DEAL_2_WIN[:6], set())


def test_a_resumed_game_is_a_repeat_if_another_has_seen_more_of_its_stock(start):
    player = start()
    player.press("space", "f5", "space", "space", "f8", "return")
    assert (player.game.actions, player.game.aids) == ([7], {"repeat"})


def test_no_number_of_abandoned_games_pushes_out_an_abandoned_round(start, monkeypatch):
    monkeypatch.setattr(unfinished, "KEPT", 2)
    player = start()
    player.press("f6")
    strokes = player.finish().board.strokes
    player.button("Next hole")
    player.press("f2")
    player.button("Abandon")
    player.press(*["space", "f2"] * 3)
    assert player.record()[1][3].startswith(f"Round, unfinished after 1 hole: {strokes} stroke")
    player.press("f8")
    assert len(lines_of(player.panel)[1:]) == 3
    for clicks in (1, 2):
        player.click_row("Hole 2", clicks)
    assert player.session.match.strokes() == [strokes]


def test_exit_asks_first_if_the_game_cannot_be_saved(start, tmp_path):
    player = start()
    (tmp_path / "data/unfinished").write_text("a file in the folder's place")
    player.press("3")
    player.wait(lambda: player.dialog)
    assert "cannot be saved" in player.lines[0]
    player.press("ctrl+q")
    assert (player.dialog.title, player.app.running) == ("Exit?", True)
    player.button("Exit")
    assert not player.app.running


@pytest.fixture
def sample(tmp_path):
    shutil.copytree(DATA / "window-2", tmp_path / "data")
    return tmp_path / "data/unfinished/race.json"


def test_the_stored_sample_resumes(start, sample):
    player = start("")
    assert (player.app.scene.title, player.game.actions) == (
        "Racing Beginner: Deal 1, wraparound rules",
        [7, 7],
    )
    assert (player.game.undone, player.game.aids, player.session.match.rival.player) == (
        [7],
        {"Backup"},
        "greedy",
    )


def test_the_one_abandoned_game_of_the_first_format_resumes(start, sample):
    sample.rename(sample.with_name("abandoned.json"))
    player = start("")
    assert player.game.actions == []
    player.press("space", "f2", "f8")
    player.click_row("Racing Beginner")
    player.button("Resume")
    assert (player.game.deal.number, player.game.actions) == (1, [7, 7])


def test_the_sample_of_the_second_format_resumes(start, tmp_path):
    shutil.copytree(DATA / "window-3", tmp_path / "data")
    player = start("")
    assert (player.app.scene.title, player.game.actions) == (
        "Hole 2 of 9: Deal 4, standard rules",
        [7, 7],
    )
    assert [game.deal.winnable for game in player.session.match.games] == [True, False]


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ('"games"', "", "set aside"),
        ('"77"', '"79"', "set aside"),
        ('"wrap"', "3", "set aside"),
        ('"cleared": ', '"cleared": "x", "_": ', "set aside"),
        ('"format": 1', '"format": 3', "upgrade"),
    ],
)
def test_a_file_that_cannot_be_resumed_is_announced_and_kept(start, sample, old, new, told):
    sample.write_text(text := sample.read_text().replace(old, new))
    player = start("")
    assert (told in player.lines[0], player.game.actions) == (True, [])
    assert text in [path.read_text() for path in sample.parent.iterdir()]
