import json
import shutil
from itertools import permutations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_golf import DATA, RULES, PlainGolf, board_text, boards, reference

import golf_agents
import golf_env
from golf_agents.evaluation.games import Games
from golf_agents.evaluation.review.one_game import review_game
from golf_agents.evaluation.values import blocks
from golf_agents.evaluation.values.moves import gap
from golf_env.boards.board import Board
from golf_env.boards.board_files import parse_board
from golf_env.cards import FULL
from golf_env.variant import Variant

TRAP = board_text(["9C", "7D", "KD"], "5H", [["6S"], ["5C", "4D"], ["8S"]])


def test_review_charges_each_move_what_it_gave_away(golf):
    Path("board.txt").write_text(TRAP)
    twin, rows = PlainGolf(TRAP), golf("review greedy --board board.txt --json").rows
    for row in rows:
        value, action_values = twin.solve("win", sees_stock=False)
        assert row["given_away"] == pytest.approx(value - action_values[row["action"]], abs=1e-4)
        twin.step(row["action"])
    assert any(row["given_away"] for row in rows)
    assert "Mistakes: 0" in golf("review optimal --board board.txt").out


def test_a_game_may_be_unfinished_or_unstarted_and_hold_illegal_moves():
    value, after = PlainGolf(TRAP).solve("strokes", sees_stock=False)
    illegal, draw = review_game(parse_board(TRAP, FULL), [2, 7], Variant(), "strokes")
    assert (illegal.legal, illegal.given_away, illegal.best_action) == (
        False,
        0,
        after.index(value),
    )
    assert [draw.value, draw.given_away] == pytest.approx([value, after[7] - value], abs=1e-4)
    assert review_game(parse_board(TRAP, FULL), [], Variant()) == []


class Scripted:
    """Takes the first of its favourite actions that is legal, or else the last of them."""

    def __init__(self, *favourites):
        self.favourites = list(favourites)

    def act(self, obs, mask):
        legal = mask[:, self.favourites]
        return np.array(self.favourites)[np.where(legal.any(axis=1), legal.argmax(axis=1), -1)]


def plain_value(board, choose, objective):
    """A policy's exact value: its mean result over every order of the stock."""
    start, results = PlainGolf(board), []
    for order in permutations(start.stock):
        twin = PlainGolf(board_text(order, start.waste, start.columns))
        while twin.legal():
            twin.step(choose(twin.legal()))
        results.append(twin.strokes() == 0 if objective == "win" else twin.strokes())
    return np.mean(results)


@pytest.fixture
def sweeps(monkeypatch):
    starts, score_groups = [], blocks.score_groups
    monkeypatch.setattr(
        blocks, "score_groups", lambda *args: starts.extend(args[0].waste) or score_groups(*args)
    )
    return starts


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("forced_play", [False, True])
@pytest.mark.parametrize("objective", ["win", "strokes"])
@settings(max_examples=6)
@given(board=boards(tallest=2, most_stock=4), seed=st.integers(0, 9))
def test_every_row_matches_plain_recursion(rules, forced_play, objective, board, seed):
    rows = golf_agents.review(
        "random",
        [board],
        shuffles=2,
        objective=objective,
        rules=rules,
        forced_play=forced_play,
        seed=seed,
    )
    assert rows.optimum == pytest.approx(
        PlainGolf(board, rules, forced_play).solve(objective, False)[0], abs=1e-4
    )
    for game, start in enumerate(Games([parse_board(board, FULL)], 2, FULL).rows()):
        twin = PlainGolf(Board.from_row(start).to_text(), rules, forced_play)
        for row in np.flatnonzero(rows.games == game):
            value, after = twin.solve(objective, sees_stock=False)
            assert {
                key: part[row].tolist() for key, part in rows.observations.items()
            } == twin.observation()
            assert rows.masks[row].tolist() == twin.mask()
            assert rows.action_values[row] == pytest.approx(
                np.array(after, float), abs=1e-4, nan_ok=True
            )
            assert rows.given_away[row] == pytest.approx(
                abs(value - after[rows.actions[row]]), abs=1e-4
            )
            twin.step(rows.actions[row])
        assert not twin.legal()


def test_the_interval_covers_the_true_percent_and_counts_only_the_shuffles():
    layouts = golf_env.late_starts(12, cards=4, stock=5, seed=3)
    order = [0, 1, 2, 3, 4, 7, 5, 6]
    optimum = np.mean([PlainGolf(board).solve("win", sees_stock=False)[0] for board in layouts])
    own = np.mean(
        [plain_value(board, lambda legal: min(legal, key=order.index), "win") for board in layouts]
    )
    rows = golf_agents.review(Scripted(*order), layouts, shuffles=300)
    low, high = rows.percent_of_optimal_interval
    assert rows.optimum == pytest.approx(optimum, abs=1e-4)
    assert low < 100 * own / optimum < high < 100
    losses = np.bincount(rows.games, rows.given_away).reshape(12, 300)
    error = np.sqrt(losses.var(axis=1, ddof=1).sum() / 300) / 12
    assert high - low == pytest.approx(2 * 1.96 * 100 * error / optimum, rel=0.01)


@pytest.mark.filterwarnings("ignore:.*illegal moves")
@pytest.mark.parametrize(
    ("stock", "waste", "columns", "favourites", "kind", "strokes"),
    [
        (["KD"], "5H", [["6S"]], (7, 0), "stopped too soon", 1),
        (["KD"], "7H", [["6S"], ["7S", "8S"]], (0, 1, 7), "another line", 2),
        (["5D"], "7H", [["6S"], ["5C", "5S", "4S"]], (0, 1, 7), "played too far", 1),
        (["KD", "KS"], "5H", [["6S"]], (3,), "illegal moves", 1),
    ],
)
def test_a_loss_is_put_down_to_its_kind_and_the_cards_in_the_stock(
    stock, waste, columns, favourites, kind, strokes
):
    rows = golf_agents.review(
        Scripted(*favourites), [board_text(stock, waste, columns)], shuffles=3, objective="strokes"
    )
    assert {name: loss for name, loss in rows.given_away_by_kind.items() if loss} == {kind: strokes}
    assert rows.given_away_by_stock == [strokes * (cards == len(stock)) for cards in range(17)]
    (mistake,) = rows.mistakes()
    assert (mistake.action, mistake.times, mistake.given_away) == (favourites[0], 3, strokes)
    assert mistake.board.columns == parse_board(board_text(stock, waste, columns), FULL).columns


def test_a_perfect_agent_gives_nothing_away_and_its_interval_still_has_width():
    rows = golf_agents.review("optimal", [TRAP], shuffles=20)
    assert (rows.percent_of_optimal, rows.given_away.any()) == (100, False)
    assert 50 < rows.percent_of_optimal_interval[0] < 100


def test_a_full_deal_takes_one_sweep_for_all_agents_and_games(sweeps):
    greedy, chain = golf_agents.review(["greedy", "chain"], [2], shuffles=5, rules="microsoft")
    assert (
        greedy.optimum
        == chain.optimum
        == pytest.approx(reference("stock_hidden.jsonl")[1]["win"]["microsoft"], abs=1e-4)
    )
    assert len(sweeps) == 1
    row = np.flatnonzero(chain.given_away * (chain.observations["stock"] <= 12))[0]
    alone = golf_agents.solve_hidden(
        {key: part[row] for key, part in chain.observations.items()}, rules="microsoft"
    )
    assert chain.action_values[row] == pytest.approx(
        np.array(alone.action_values, float), rel=1e-4, nan_ok=True
    )


@pytest.fixture
def files():
    names = [f"{number}.txt" for number in range(4)]
    for name, text in zip(names, golf_env.late_starts(4, seed=2), strict=True):
        Path(name).write_text(text)
    return " ".join(names)


def figures(outcome):
    return [
        {key: value for key, value in row.items() if key != "seconds_per_game"}
        for row in outcome.rows
    ]


def test_stored_values_serve_the_same_moves_and_no_others(golf, files, sweeps):
    flags = f"--deals {files} --shuffles 5 --objective strokes --jobs 1 --json"
    both = figures(golf(f"review greedy random {flags} --results kept.jsonl"))
    assert figures(golf(f"review random {flags} --results kept.jsonl")) == both[1:]
    assert len(sweeps) == 4
    changed = figures(golf(f"review random --seed 1 {flags} --results kept.jsonl"))
    assert len(sweeps) == 8
    assert changed == figures(golf(f"review random --seed 1 {flags}"))
    assert (
        "another job" in golf(f"review random {flags} --rules wrap --results kept.jsonl").complaint
    )


def test_the_values_that_an_earlier_release_kept_still_serve(golf, sweeps):
    shutil.copy(DATA / "review-values-0.6.0.jsonl", "kept.jsonl")
    line = "review greedy random --size tiny --deals 1-3 --shuffles 4 --jobs 1 --json"
    kept = figures(golf(line, "--results", "kept.jsonl"))
    assert not sweeps
    assert kept == figures(golf(line))


@pytest.mark.parametrize("games_per_task", [1, 7, 12])
def test_how_an_agents_games_are_cut_into_tasks_and_blocks_changes_no_row(
    games_per_task, monkeypatch
):
    agent = Scripted(*range(8))
    whole = golf_agents.review(agent, range(1, 8), shuffles=3, size="tiny")
    agent.games_per_task = games_per_task
    monkeypatch.setattr(blocks, "SMALL_PER_TASK", 2)
    cut = golf_agents.review(agent, range(1, 8), shuffles=3, size="tiny")
    for name in ("games", "actions", "action_values"):
        np.testing.assert_array_equal(getattr(cut, name), getattr(whole, name))


def test_a_stopped_review_goes_on_where_it_was(golf, files, sweeps, monkeypatch):
    def stop_at_third(*args):
        if len(sweeps) == 2:
            raise KeyboardInterrupt
        return counting(*args)

    line, counting = (
        f"review greedy --deals {files} --shuffles 3 --jobs 1 --json",
        blocks.score_groups,
    )
    monkeypatch.setattr(blocks, "SMALL_PER_TASK", 1)
    monkeypatch.setattr(blocks, "score_groups", stop_at_third)
    assert golf(line).status == 130
    monkeypatch.setattr(blocks, "score_groups", counting)
    resumed = golf(line)
    assert (len(sweeps), "Going on from the 2 results" in resumed.err) == (4, True)
    assert figures(resumed) == figures(golf(line))


def test_workers_give_what_one_process_gives(golf, files):
    line = f"review random chain --deals {files} --shuffles 4 --objective strokes --json --jobs"
    assert figures(golf(line, 2)) == figures(golf(line, 1))


def test_the_dataset_is_what_format_1_was(golf):
    Path("board.txt").write_text(TRAP)
    assert (
        golf("review greedy chain --deals board.txt --shuffles 3 --jobs 1 --out rows.data").status
        == 0
    )
    with np.load("rows.data") as new, np.load(DATA / "review-1.npz") as old:
        assert (sorted(new), new["format"]) == (sorted(old), 1)
        for name in set(old) - {"metadata"}:
            assert new[name].dtype == old[name].dtype
            assert new[name] == pytest.approx(old[name], abs=1e-6, nan_ok=True)
        assert json.loads(new["metadata"].item()) | {"version": ""} == json.loads(
            old["metadata"].item()
        ) | {"version": ""}
        assert old["action_values"][0] == pytest.approx(
            np.array(PlainGolf(TRAP).solve("win", False)[1], float), nan_ok=True
        )


def test_the_report_pictures_the_costliest_move_without_the_stocks_order(golf, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("board.txt").write_text(board_text(["KD", "9C", "2S"], "5H", [["6S"]]))
    Path("drawer.py").write_text(
        "class Drawer:\n    def act(self, obs, mask): return 7 * mask[:, 7]\n"
    )
    printed = golf(
        "review drawer:Drawer --deals board.txt --shuffles 4 --jobs 1 --report <b>.html"
    ).out
    assert "play 6S (column 0)" in printed
    assert "intervals count only the shuffles" in " ".join(printed.split())
    page = Path("<b>.html").read_text(encoding="utf-8")
    assert "<b>" not in page
    figure = ElementTree.fromstring(
        page[page.index("<figure>") : page.index("</figure>")] + "</figure>"
    )
    texts = [text.text for text in figure.iter("text")]
    assert texts == [
        "0",
        "6♠",
        *"123456",
        "3",
        "In the stock, in some order:",
        "2 9 K",
        "5♥",
        "100%",
        "0%",
    ]
    assert "100.00% given away: stopped too soon" in "".join(figure.itertext())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("greedy --out rows.npz", "--out is for a review of many games"),
        ("greedy chain", "add --deals"),
        ("greedy --deal 1 --deals 2", "not both"),
        ("greedy --deals 1 --shuffles 0", "shuffles must be"),
        ("greedy --deals 1,1", "listed twice"),
        ("greedy --deals 1-10000", "500,000 games"),
        ("greedy --deals 1 --out no/rows.npz", "cannot write"),
        ("greedy --deals 1 --out same --report same", "same file"),
    ],
)
def test_a_bad_review_is_refused_before_any_work(golf, line, cause):
    assert cause in golf(f"review {line}").complaint


def test_deals_given_twice_are_all_reviewed(golf, files):
    first, second, *_ = files.split()
    (row,) = golf(
        f"review chain --deals {first} --deals {second} --shuffles 1 --jobs 1 --json"
    ).rows
    assert row["deals"] == 2


def test_one_games_review_charges_a_forfeit_too():
    verdicts = review_game(
        parse_board(board_text(["KD"], "5H", [["6S"]]), FULL), [3] * 100, Variant()
    )
    assert [verdict.given_away for verdict in verdicts] == [0] * 99 + [1]


@pytest.mark.parametrize(("behind", "charged"), [(1e-6, 0), (1e-5, 1e-5)])
def test_only_a_gap_in_the_last_digit_is_a_tie(behind, charged):
    assert gap(np.array([1.0]), np.array([1 - behind])) == pytest.approx([charged], abs=1e-9)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
def test_a_review_that_cannot_write_shows_its_figures_and_keeps_its_solves(golf, files, sweeps):
    line = f"review greedy --deals {files} --shuffles 3 --jobs 1 --out"
    failed = golf(line, "/dev/full")
    assert (
        failed.status,
        "points lost a game" in failed.out,
        "cannot write /dev/full" in failed.err,
    ) == (
        2,
        True,
        True,
    )
    assert (golf(line, "rows.npz").status, len(sweeps)) == (0, 4)


def test_too_big_a_review_is_refused_before_its_boards_are_read(monkeypatch):
    with pytest.raises(ValueError, match="5,000,000 games"):
        golf_agents.review("greedy", ["not a board"] * 100_000)
    monkeypatch.setattr("golf_env.system.memory.free_memory", lambda: 10**8)
    with pytest.raises(ValueError, match="GB of memory"):
        golf_agents.review("greedy", ["not a board"] * 2000)


def test_saved_rows_have_the_reviews_own_types():
    rows = golf_agents.review("random", golf_env.late_starts(3), shuffles=2)
    rows.save("rows.npz")
    with np.load("rows.npz") as saved:
        for name, part in (rows.observations | {"action_values": rows.action_values}).items():
            np.testing.assert_array_equal(saved[name], part, strict=True)


def test_a_review_carries_its_warnings_everywhere(golf, files):
    line = f"review ppo --forced-play --deals {files} --shuffles 1 --jobs 1"
    outcome = golf(f"{line} --report page.html --out rows.npz")
    with np.load("rows.npz") as saved:
        shown = [outcome.out, outcome.err, Path("page.html").read_text(), saved["metadata"].item()]
    shown += [golf(line, "--json").out, golf("review ppo --forced-play --board 0.txt").err]
    assert ["was trained under standard rules" in text for text in shown] == [True] * 6


@pytest.mark.parametrize("games", ["--deals 1-2 --shuffles 2", "--deal 1"])
def test_a_review_can_withhold_unseen(golf, games):
    Path("blind.py").write_text(
        "class A:\n"
        " def act(self, obs, mask, games):\n"
        "  assert 'unseen' not in obs\n"
        "  return mask.argmax(1)"
    )
    assert golf(f"review blind.py:A --size tiny {games}").status == 2
    shown = golf(f"review blind.py:A --size tiny {games} --no-count-cards")
    assert (shown.status, "without unseen" in " ".join(shown.out.split())) == (0, "deals" in games)
    assert not golf_agents.review("blind.py:A", [1], size="tiny", count_cards=False).as_dict()[
        "count_cards"
    ]
