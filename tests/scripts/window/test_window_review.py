"""Reviewing and replaying a finished game."""

import re
import threading

import pygame
import pytest
from plain_golf import PlainGolf, board_text
from player import DEAL_2_WIN, KNOWN, ONE_IN_TWO, only_draw

from golf_scripts.window import review
from golf_scripts.window.style import MISTAKE

LUCKY_WIN = [7, 0, 7, 0, 7, 0]


def reviewed(player, actions):
    player.finish(actions)
    player.button("Review")
    player.wait(lambda: player.panel.review)
    return player.panel


def table_of_review(player):
    """The table's pixels, once its cards have come to rest."""
    player.wait(lambda: not player.panel.table.gliding)
    place = player.dialog.sheet.panels[0][1].move(player.dialog.sheet.rect.topleft)
    return player.picture()[place.top : place.top + 290, place.left : place.left + 490]


def test_a_review_separates_the_players_losses_from_the_luck(start):
    player = start(board=ONE_IN_TWO)
    reviewed(player, LUCKY_WIN)
    assert player.lines == [
        "Win chance at the deal | 50.00%",
        "Your 1 mistake | −33.33%",
        "Luck of the draws | +83.33%",
        "Win chance at the end | 100.00%",
        "Win chance 50.00%. You chose to turn the stock, which gave away 33.33%.\n"
        "Better: play the 9 of diamonds from column 1.\nYou drew the 10 of clubs: luck of +33.33%.",
    ]
    player.press("escape")
    assert player.dialog.title == "You won!"


def test_a_point_of_the_graph_shows_its_position_with_the_moves_marked(start):
    player = start(board=ONE_IN_TWO)
    panel = reviewed(player, LUCKY_WIN)

    def marks():
        table = table_of_review(player)
        return [
            (table == pygame.Color(colour)[:3]).all(axis=2).any() for colour in ("#ffd54a", MISTAKE)
        ]

    assert marks() == [True, True]
    player.click_panel(panel.graph.place(3, 0.5))
    assert "100.00%. You chose to play the 2 of diamonds" in player.lines[-1]
    assert marks() == [True, False]
    player.button("Next mistake")
    assert panel.move == 0


def test_a_review_draws_the_cards_that_are_left_at_each_move(start):
    player = start(board=ONE_IN_TWO)
    panel = reviewed(player, LUCKY_WIN)

    def felt(move):
        """The share of the table that is green."""
        panel.go_to(move)
        table = table_of_review(player).astype(int)
        return (table[..., 1] > table[..., 0] + 30).mean()

    assert 0.5 < felt(0) < felt(len(LUCKY_WIN)) - 0.02


def test_a_reviews_figures_are_those_of_golf_review(start, golf):
    twin = PlainGolf(KNOWN[1]["board"])
    for action in DEAL_2_WIN[:20]:
        twin.step(action)
    player = start(board=board_text(twin.stock, twin.waste, twin.columns))
    rows = golf("review greedy --board board.txt --json").rows
    reviewed(player, [row["action"] for row in rows])
    assert any(row["given_away"] for row in rows)
    player.press("home")
    for row in rows:
        line = player.lines[-1]
        assert line.startswith(f"Win chance {row['value']:.2%}.")
        assert re.findall(r"gave away (.*%)", line) == [f"{row['given_away']:.2%}"] * bool(
            row["given_away"]
        )
        player.press("right")


def test_the_window_answers_during_a_review_which_closing_cancels(start, monkeypatch):
    def endless(*arguments):
        while not threading.Event().wait(0.01):
            arguments[-1](0.25)

    monkeypatch.setattr(review, "review_game", endless)
    player = start(board=ONE_IN_TWO)
    player.finish(LUCKY_WIN)
    player.press("r")
    panel = player.panel
    player.wait(lambda: player.lines[0].endswith("25%"))
    player.press("right", "right")
    assert (panel.move, panel.work.done()) == (2, False)
    player.button("Cancel")
    player.wait(panel.work.done)


@pytest.mark.parametrize(
    ("stock_that_fits", "told"),
    [
        (2, "Memory is short, so the review begins at move 2: it needs 9 GB."),
        (-1, "too little memory"),
    ],
)
def test_a_review_that_is_short_of_memory_explains_and_does_what_fits(
    start, monkeypatch, stock_that_fits, told
):
    def cramped(board, *arguments, roomy=review.review_game):
        if len(board.stock) > stock_that_fits:
            raise MemoryError("it needs 9 GB")
        return roomy(board, *arguments)

    monkeypatch.setattr(review, "review_game", cramped)
    player = start(board=ONE_IN_TWO)
    player.finish(LUCKY_WIN)
    player.press("r")
    player.wait(lambda: not player.lines[0].startswith("Working"))
    assert told in player.lines[-1]
    assert (player.lines[0] == "Win chance at move 2 | 50.00%") == (stock_that_fits == 2)


def test_any_game_of_the_record_can_be_replayed_reviewed_and_played_again(start):
    player = start(board=ONE_IN_TWO)
    player.finish(LUCKY_WIN)
    player.press("f5")
    player.finish(only_draw)
    player.press("f2", "f4")
    player.button("Board files")
    player.press("down")
    player.button("Replay")
    player.wait(lambda: player.panel.move == 1)
    player.press("escape")
    player.button("Review")
    player.wait(lambda: player.panel.review)
    assert player.lines[3] == "Win chance at the end | 100.00%"
    player.button("Close")
    player.button("Play again")
    assert (player.game.deal.title, player.game.board.strokes, player.game.aids) == (
        "board.txt",
        3,
        {"repeat"},
    )


@pytest.mark.parametrize(("keys", "end"), [(["space"], "50.00%"), (["space"] * 3, "0.00%")])
def test_a_review_ends_on_the_win_chance_at_which_the_game_was_left_or_lost(start, keys, end):
    player = start(board=ONE_IN_TWO)
    player.press(*keys, "f2", "f4")
    player.button("Board files")
    player.button("Review")
    player.wait(lambda: player.panel.review)
    assert player.lines[3] == f"Win chance at the end | {end}"


def test_a_game_that_was_undone_to_its_start_and_left_has_no_review(start):
    player = start()
    player.press("3", "backspace", "f2", "f4", "return")
    assert player.dialog.error == "This game has no moves to review."


@pytest.mark.parametrize("is_on_the_table", [False, True])
def test_a_review_of_an_unfinished_deal_counts_as_help(start, is_on_the_table, monkeypatch):
    numbered = []
    monkeypatch.setattr(
        "golf_scripts.window.dialogs.review.number_columns", lambda *_: numbered.append(True)
    )
    player = start(board=ONE_IN_TWO)
    player.press("1", "f5" if is_on_the_table else "f2", "f4")
    player.button("Board files")
    player.button("Review")
    player.wait(lambda: player.panel.review and numbered)
    player.press("escape", "escape")
    if not is_on_the_table:
        assert player.game.aids == set()
        player.press("f8", "return")
    player.finish()
    assert player.lines[-1] == "Helped by a review of the unfinished deal."
