"""Hints, peeks and the unseen ranks."""

import threading

import numpy as np
from plain_golf import PlainGolf, board_text
from player import KNOWN, ONE_IN_TWO

from golf_scripts.window import coach


def test_a_hint_gives_its_run_and_the_exact_chances_of_the_two_best_moves(start):
    player = start(board=ONE_IN_TWO)
    assert player.ask("h").split("\n") == [
        "Hint: play the 9 of diamonds from column 1. The run stops there.",
        "Exact win chance 50.0%. Next best, at 16.7%: turn the stock.",
    ]
    player = start(board=board_text(["KC"], "5H", [["9S", "6D"], ["TS", "7D"], ["8C"], ["JC"]]))
    assert (
        "It begins the run 6 7 8 9 10 J.\nExact win chance 100.0%. Next best, at 0.0%"
        in player.ask("h")
    )
    assert player.app.scene.marked == (0, 1, 2, 0, 1, 3)


def test_a_hint_in_a_lost_game_says_so(start):
    player = start(board=board_text(["9C"], "5H", [["KS", "6D"]]))
    assert "no order of the stock wins" in player.ask("h")


def test_an_opening_hint_is_an_estimate_and_no_frame_depends_on_the_stocks_order(start):
    twin, seen = PlainGolf(KNOWN[1]["board"]), []
    for stock in (twin.stock, twin.stock[::-1]):
        player = start(board=board_text(stock, twin.waste, twin.columns))
        player.session.prefer(unseen=True)
        assert "Estimated win chance" in player.ask("h")
        seen.append(player.picture())
    assert np.array_equal(*seen)


def test_the_window_plays_on_while_a_hint_is_sought_and_drops_a_stale_one(start, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(coach, "hint", lambda *_: released.wait() and coach.Advice("stale"))
    player = start()
    player.press("h")
    answer = player.session._work[0]
    player.press("3")
    released.set()
    answer.result()
    player.app.frame()
    assert (player.game.actions, player.session.advice, player.game.aids) == ([2], None, set())


def test_a_peek_asks_first_and_says_when_the_win_was_lost(start):
    player = start(board=board_text(["3C", "TC", "QC"], "8H", [["KS", "2D", "9D"]]))
    player.press("w")
    assert "stock's order" in player.lines[0]
    player.button("Cancel")
    assert player.game.aids == set()
    assert player.ask("w", "return").startswith("Yes")
    player.play([7, 7])
    assert "the best finish is 2 strokes. It could have been won 2 moves ago." in player.ask("w")
    player.finish()
    assert "Helped by a peek at the stock's order." in player.lines
    assert player.scores[0].aids == "peek"


def test_following_the_marks_of_a_winning_line_wins_and_leaving_it_drops_it(start):
    player = start()
    assert "stock's order" in player.ask("l", "return")
    player.finish(lambda _: player.app.scene.marked[0])
    assert player.dialog.title == "You won!"
    player.press("f5")
    player.ask("l")
    player.play([7 if player.app.scene.marked[0] != 7 else 2])
    assert player.app.scene.marked == ()


def test_the_unseen_ranks_follow_the_draws_and_are_not_help(start):
    player = start(board=board_text(["TC", "3C", "3D", "KC"], "8H", [["KS"]]))
    before = player.picture()
    player.press("u")
    assert (player.picture() != before).any()
    player.press("space")
    assert (player.app.scene.unseen, player.game.aids) == ((0, 0, 2, *[0] * 9, 1), set())
