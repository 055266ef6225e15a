"""Rounds and races."""

import re
import threading
from pathlib import Path
from types import SimpleNamespace

import pygame
import pytest
from plain_golf import PlainGolf
from player import DEAL_2_WIN, KNOWN, ONE_IN_TWO, in_a_process, only_draw

from golf_agents.players.baselines import ChainAgent
from golf_agents.players.loading.meanings import FAST_AGENTS
from golf_scripts.window.matches import Finish, verdict


def test_a_round_is_nine_holes_against_par_45(start):
    player, strokes = start(), []
    player.menu("Game", "Nine-hole round")
    player.menu("Game", "Scorecard")
    player.button("Close")
    for hole in range(9):
        player.finish()
        if hole == 3:  # finishing a hole twice must not count it twice
            player.press("backspace")
        strokes.append(player.finish().board.strokes)
        if hole < 8:
            player.button("Next hole")
    assert player.dialog.title == "Round complete"
    assert player.lines[1].endswith("| 45")
    assert player.lines[2] == " | ".join(["Strokes", *map(str, strokes), str(sum(strokes))])
    assert player.lines[3].endswith(f"{sum(strokes) - 45:+}")
    player.button("New game")
    player.finish()
    figures, games = player.record()
    assert figures[0].split(" | ")[1].endswith(" of 10")
    assert games[1].startswith(
        f"Round: {sum(strokes)} strokes, {abs(sum(strokes) - 45) or 'level'} "
    )
    assert list(dict.fromkeys(row[:6] for row in games[2:])) == [
        f"Hole {n}" for n in range(9, 0, -1)
    ]


def test_a_race_against_an_agent_is_on_the_same_deal(start):
    twin = PlainGolf(KNOWN[1]["board"])
    while twin.legal():
        twin.step(twin.legal()[0])
    player = start("--deal 2 --against greedy")
    player.finish(only_draw)
    assert player.lines[2].startswith(
        f"Beginner | {35 - twin.strokes()} | {16 - len(twin.stock)} |"
    )
    assert player.lines[-1] == "Beginner won by clearing more cards."
    assert player.record()[1][0] == "Race against Beginner: Beginner won by clearing more cards."


def test_two_people_race_in_turn(start):
    player = start()
    player.menu("Game", "Race…")
    player.button("A second person")
    player.button("This deal")
    player.finish(only_draw)
    player.button("Start")
    assert (player.game.player, player.game.board.to_text()) == ("Player 2", KNOWN[1]["board"])
    player.finish()
    assert player.lines[-1] == "Player 2 won by clearing more cards."
    assert [score.player for score in player.scores] == ["Player 2", "Player 1"]
    assert (
        player.record()[1][0]
        == "Race against a second person: Player 2 won by clearing more cards."
    )


def test_a_tied_race_goes_to_draws_and_then_to_time():
    assert (
        verdict(Finish("A", 35, 15, 1), Finish("B", 35, 14, 9))
        == "B won by turning fewer stock cards."
    )
    assert verdict(Finish("A", 35, 14, 1), Finish("B", 35, 14, 9)) == "A won by finishing faster."


def test_the_race_dialog_has_a_line_on_each_opponent(start):
    player = start()
    player.press("f7")
    names = ["Novice", "Beginner", "Amateur", "Professional", "Expert"]
    assert [line.split(": ")[0] for line in player.lines[1:]] == [*names, "A second person"]
    assert len(names) == len(FAST_AGENTS)


def test_a_rival_that_is_compiling_says_so_and_is_not_timed_for_it(start, monkeypatch):
    compiled, now = threading.Event(), [0]

    def warm_up(self):
        compiled.wait()
        now[0] += 60

    monkeypatch.setattr(ChainAgent, "warm_up", warm_up)
    monkeypatch.setattr(
        "golf_scripts.window.matches.time", SimpleNamespace(perf_counter=lambda: now[0])
    )
    player = start()
    player.press("3", "f7")
    player.button("This deal")
    assert "\nAmateur is getting ready" in player.status
    player.play(DEAL_2_WIN)
    player.picture()
    assert (player.status.startswith("Amateur is getting ready"), player.dialog) == (True, None)
    compiled.set()
    player.wait(lambda: player.dialog)
    assert re.fullmatch(r"Amateur \| .* \| 0.0 s", player.lines[2])
    assert "Race against Amateur: You won by clearing more cards." in player.record()[1]


def test_a_first_move_does_not_wait_for_another_thread_to_compile():
    program = """
import threading
from numba.core.compiler_lock import global_compiler_lock
player = Player("--deal 2")
compiling = threading.Event()
def compile_for_ever():
    with global_compiler_lock:
        compiling.set()
        time.sleep(20)
        print("waited")
threading.Thread(target=compile_for_ever, daemon=True).start()
compiling.wait()
player.press("1", "3", "space", "backspace", "f2")
print("played")"""
    said = in_a_process(program).stdout
    assert ("played" in said, "waited" in said) == (True, False)


def test_a_rival_that_fails_calls_the_race_off_and_the_game_goes_on(start, monkeypatch, tmp_path):
    Path("faulty_rival.py").write_text(
        "class Rival:\n    def act(self, obs, mask):\n        return 1 / 0\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    player = start("--deal 2 --against faulty_rival:Rival")
    player.wait(lambda: player.dialog)
    assert "The race is off: faulty_rival:Rival raised ZeroDivisionError" in player.lines[0]
    player.press("return", "3")
    assert (player.session.match, player.game.actions) == (None, [2])


@pytest.mark.parametrize("key", ["f2", "f3", "f6", "f7", "drop"])
def test_a_round_is_not_abandoned_unasked(start, key):
    Path("board.txt").write_text(ONE_IN_TWO)
    player = start()
    player.press("f6", "space")
    golf_round = player.session.match
    for answer in ("Keep playing", "Abandon"):
        player.send(pygame.DROPFILE, file="board.txt") if key == "drop" else player.press(key)
        assert (player.dialog.title, player.session.match is golf_round) == (
            "Abandon the round?",
            True,
        )
        player.button(answer)
    assert player.dialog or player.session.match is not golf_round


def test_a_race_keeps_its_result_if_it_is_undone_and_left(start):
    player = start("--deal 2 --against greedy")
    player.finish(only_draw)
    player.press("backspace", "f2")
    player.button("Abandon")
    assert player.record()[1][0] == "Race against Beginner: Beginner won by clearing more cards."


@pytest.mark.parametrize("leaves", [False, True])
def test_the_first_result_of_a_race_stands(start, leaves):
    player = start("--deal 2 --against greedy")
    player.finish(only_draw)
    player.press("f5")
    assert "first result stands in this race" in player.lines[0]
    player.button("Restart")
    if leaves:
        player.press("3")
        player.close()
        player = start("")
        player.press("backspace")
    player.finish(DEAL_2_WIN)
    lost = "Beginner won by clearing more cards."
    assert player.lines[-2:] == ["You played the deal again. The first result stands.", lost]
    assert player.record()[1][0] == f"Race against Beginner: {lost}"


def test_a_replayed_hole_keeps_its_first_strokes_and_is_marked(start):
    player = start()
    player.press("f6")
    first = player.finish(only_draw).board.strokes
    assert player.status == ""  # Space does nothing under the scorecard
    player.press("f5")
    player.button("Restart")
    assert player.finish().board.strokes < first
    assert player.lines[2].startswith(f"Strokes | {first} |")
    assert player.lines[-1] == "Played again: hole 1. A hole's first result stands."
    player.button("Close")
    assert "Press Space" in player.status
    assert player.record()[1][0].startswith(f"Round, unfinished after 1 hole: {first} strokes")


def test_restart_asks_before_it_wipes_a_hole(start):
    player = start()
    player.press("f6", "space", "f5")
    assert (player.dialog.title, "first result" in player.lines[0]) == ("Restart this deal?", False)
    player.button("Cancel")
    assert player.game.actions == [7]
