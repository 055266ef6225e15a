"""The sentences, rows and one-line summaries that carry figures say what the games held."""

import csv
from pathlib import Path

import numpy as np
import pytest
from plain_golf import board_text

import golf_agents
from golf_agents.evaluation.reports import charts, tables
from golf_agents.evaluation.review import report
from golf_env.boards.board_files import parse_board
from golf_env.cards import FULL

# Playing the 2 always loses. A draw wins if the 4 comes first.
TRAP = board_text(["3C", "4D"], "3H", [["2S"], ["AC", "5D"]])
LOST = board_text(["TC", "3D"], "3H", [["KS", "8S"]])


def test_the_csv_has_each_game_as_it_went(monkeypatch):
    monkeypatch.setattr(tables, "_CSV_BLOCK", 2)
    won = board_text([], "3H", [["5S", "4D"]])
    results = golf_agents.benchmark({"=A": "greedy"}, deals=[TRAP, LOST, won, 7])
    tables.write_csv(results, Path("games.csv"))
    strokes = int(results[0].outcomes["strokes"][3])
    assert list(csv.reader(Path("games.csv").read_text().splitlines())) == [
        ["agent", "deal", "shuffle", "won", "strokes", "activity", "draws", "illegal_moves"],
        ["'=A", "board 1", "0", "0", "1", "20", "2", "0"],
        ["'=A", "board 2", "0", "0", "2", "0", "2", "0"],
        ["'=A", "board 3", "0", "1", "0", "120", "0", "0"],
        ["'=A", "7", "0", "0", str(strokes), str(350 - 10 * strokes), "16", "0"],
    ]
    assert results[0].mean_activity == (490 - 10 * strokes) / 4


@pytest.mark.parametrize(
    ("game", "caption", "note"),
    [
        ({"deals": [1]}, "deal 1, standard rules;", "--vs-optimal, or 1,000 consecutive deals."),
        (
            {"deals": [1, 2], "forced_play": True},
            "2 deals (1-2), standard rules with forced play;",
            "--vs-optimal.",
        ),
        (
            {"deals": [1], "count_cards": False},
            "deal 1, standard rules without unseen;",
            "consecutive deals.",
        ),
    ],
)
def test_a_small_benchmark_says_what_it_played_and_what_it_lacks(game, caption, note):
    standings = golf_agents.benchmark("greedy", **game)
    assert tables.caption(standings) == f"{caption} 95% intervals in brackets"
    assert list(tables.notes(standings))[-1].endswith(note)
    assert [row[0] for row in next(tables.tables(standings))] == ["agent", "greedy"]


def test_histograms_fill_rows_of_three():
    results = golf_agents.benchmark(dict.fromkeys("abcd", "greedy"), size="tiny", deals=[1])
    grid = charts.histograms(results).axes
    assert [axes.get_visible() and axes.get_title() for axes in grid] == [*"abcd", False, False]
    assert grid[0].get_subplotspec().get_geometry()[:2] == (2, 3)


@pytest.mark.parametrize(
    ("board", "objective", "note"),
    [
        (TRAP, "win", "On these layouts, perfect play with the stock hidden wins 50.00% of games."),
        (
            TRAP,
            "strokes",
            "On these layouts, perfect play with the stock hidden averages 0.500 strokes.",
        ),
        (LOST, "win", "No order of the stock lets any of these layouts be won;"),
    ],
)
def test_a_reviews_note_gives_its_optimum(board, objective, note):
    rows = golf_agents.review("greedy", [board], shuffles=2, objective=objective)
    assert report.note(rows).startswith(note)
    assert (rows.percent_of_optimal is None) == ("50.00%" not in note)


def test_a_mistake_is_listed_with_its_place_its_moves_and_its_cost():
    rows = golf_agents.review("greedy", [LOST, TRAP], shuffles=4)
    assert report.costliest(rows)[1:] == [
        ["board 2", "3H", "play 2S (column 0)", "draw", "2", "4", "50.00%"]
    ]
    assert repr(rows) == f"<Review of 'greedy': {len(rows.actions)} moves, 0.25 given away a game>"
    assert (rows.percent_of_optimal, rows.given_away_by_kind["played too far"]) == (0, 0.25)
    assert rows.to_frame()["played_too_far_given_away"].tolist() == [0.25]
    assert report.shares([rows])[1] == ["greedy", "0%", "0%", "100%", "100%", "0%", "0%"]
    assert report.shares([rows])[0][1:4] == ["stock 16-13", "stock 12-9", "stock 8-0"]
    assert report._unseen(parse_board(LOST, FULL)) == "3 10"


def test_scores_say_what_they_are_in_one_line():
    suite = golf_agents.positions("tiny")[:100]
    score, critic = (
        suite.score("greedy"),
        suite.score_values(np.nanmax(suite.action_values, 1) - 0.05, "win"),
    )
    assert repr(score).startswith(f"<Score of 'greedy': a best move in {score.accuracy:.1%} (")
    assert (score.greedy_accuracy, score.greedy_given_away) == pytest.approx(
        (score.accuracy, score.given_away)
    )
    assert (score.positions, score.layouts) == (100, len(set(suite.layouts)))
    assert repr(critic).startswith("<Error of 0.0500 (")
    with pytest.raises(TypeError, match="take a slice"):
        suite[3]
