import io
import re
from itertools import islice, permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_golf import RULES, PlainGolf, board_text, boards, reference

import golf_agents
from golf_agents.evaluation.estimates.optimum import find_optimum
from golf_agents.players.playing import play_games
from golf_agents.solvers.hidden.solve import SCORES, score_groups
from golf_env import GolfEnv
from golf_env.boards.board_files import parse_board
from golf_env.cards import FULL
from golf_env.observations import Observations
from golf_env.settings import Settings
from golf_env.variant import Variant

KNOWN, HIDDEN = reference("stock_known.jsonl"), reference("stock_hidden.jsonl")
MID_GAME = [row for row in HIDDEN if "deal" not in row]
each_rule_set = pytest.mark.parametrize("rules", RULES)


def strokes_after(board, actions, **keywords):
    env = GolfEnv(illegal="raise", **keywords)
    info = env.reset(options={"board": board})[1]
    for action in actions:
        info = env.step(action)[4]
    assert "is_success" in info
    return info["strokes"]


@each_rule_set
def test_known_verdicts_are_black_hole_solvers_and_their_lines_replay(rules):
    for row in KNOWN:
        solution = golf_agents.solve(row["deal"], rules=rules)
        assert solution.winnable == row[rules] == (solution.min_strokes == 0)
        assert strokes_after(row["board"], solution.actions, rules=rules) == solution.min_strokes


@each_rule_set
@pytest.mark.parametrize("forced_play", [False, True])
@given(board=boards(tallest=4, most_stock=9))
def test_the_known_solver_agrees_with_plain_recursion(rules, forced_play, board):
    solution = golf_agents.solve(board, rules=rules, forced_play=forced_play)
    assert (
        solution.min_strokes
        == PlainGolf(board, rules, forced_play).solve("strokes", sees_stock=True)[0]
    )
    assert (
        strokes_after(board, solution.actions, rules=rules, forced_play=forced_play)
        == solution.min_strokes
    )


@each_rule_set
@pytest.mark.parametrize("forced_play", [False, True])
@given(board=boards(tallest=2, most_stock=6), objective=st.sampled_from(["win", "strokes"]))
def test_the_hidden_solver_agrees_with_plain_recursion(rules, forced_play, board, objective):
    value, action_values = PlainGolf(board, rules, forced_play).solve(objective, sees_stock=False)
    for way in ({}, {"jobs": 3, "max_memory": 10**9}):
        solution = golf_agents.solve_hidden(
            board, rules=rules, forced_play=forced_play, objective=objective, **way
        )
        assert [solution.value, *solution.action_values] == pytest.approx(
            [value, *action_values], abs=1e-4
        )


@each_rule_set
@pytest.mark.parametrize("objective", ["win", "strokes"])
def test_hidden_values_of_mid_game_positions_match_the_reference(rules, objective):
    values = [
        golf_agents.solve_hidden(row["board"], rules=rules, objective=objective).value
        for row in MID_GAME
    ]
    assert values == pytest.approx([row[objective][rules] for row in MID_GAME], abs=1e-4)


def test_a_full_deal_matches_the_reference_and_reports_progress():
    shares = []
    solution = golf_agents.solve_hidden(2, rules="microsoft", jobs=2, progress=shares.append)
    assert solution.value == pytest.approx(HIDDEN[1]["win"]["microsoft"], abs=1e-4)
    assert shares == sorted(shares)
    assert shares[0] < shares[-1] == 1


def test_the_shipped_optimum_matches_the_reference_and_the_known_bound():
    optimum = find_optimum(range(1, 201), Variant(), False, None, None)
    assert optimum.win[:4] == pytest.approx(
        [row["win"]["standard"] for row in HIDDEN[:4]], abs=1e-4
    )
    assert optimum.strokes[:4] == pytest.approx(
        [row["strokes"]["standard"] for row in HIDDEN[:4]], abs=1e-4
    )
    assert all(
        chance > 0 for chance, row in zip(optimum.win, KNOWN, strict=False) if row["standard"]
    )
    assert len(optimum.win) == 200
    assert (optimum.strokes >= 1 - optimum.win - 1e-4).all()


def test_the_hidden_solver_refuses_what_will_not_fit():
    with pytest.raises(MemoryError, match=r"needs .* MB of memory, and only 50 MB"):
        golf_agents.solve_hidden(1, max_memory=50_000_000)


def test_a_win_chance_needs_room_only_for_the_values_that_are_not_zero():
    value = golf_agents.solve_hidden(3, max_memory=400_000_000).value
    assert value == pytest.approx(HIDDEN[2]["win"]["standard"], abs=1e-4)
    shares = []
    with pytest.raises(MemoryError, match=r"needs about .* MB of memory, and only 400 MB"):
        golf_agents.solve_hidden(
            3, objective="strokes", max_memory=400_000_000, progress=shares.append
        )
    assert not shares


def test_a_sweep_that_outgrows_its_memory_stops_with_a_message():
    with pytest.raises(MemoryError, match=r"needs up to .* MB of memory, and only 275 MB"):
        golf_agents.solve_hidden(3, max_memory=275_000_000, jobs=2)


def test_optimal_wins_exactly_its_value_over_every_order_of_the_stock():
    twins = [(PlainGolf(row["board"]), row["win"]["standard"]) for row in MID_GAME]
    chosen = [(twin, value) for twin, value in twins if len(twin.stock) <= 6 and 0.1 < value < 0.9][
        :2
    ]
    assert chosen
    for twin, value in chosen:
        orders = [board_text(order, twin.waste, twin.columns) for order in permutations(twin.stock)]
        rows = np.stack([parse_board(text, FULL).to_row() for text in orders])
        outcomes, _ = play_games(
            golf_agents.load("optimal"), "optimal", rows, Settings(Variant(), count_cards=True)
        )
        assert np.mean(outcomes["strokes"] == 0) == pytest.approx(value, abs=1e-4)


def test_winnable_deals_are_listed_in_order():
    expected = [row["deal"] for row in KNOWN if row["microsoft"]][:10]
    assert list(islice(golf_agents.winnable_deals(rules="microsoft"), 10)) == expected


def test_solve_prints_json_in_input_order(golf, monkeypatch):
    Path("board.txt").write_text(KNOWN[3]["board"])
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(KNOWN[4]["board"].encode("utf-16")))
    )
    rows = golf("solve 3 1-2 board.txt - --json").rows
    assert [row["winnable"] for row in rows] == [
        KNOWN[index]["standard"] for index in (2, 0, 1, 3, 4)
    ]
    assert all(row["sees_stock"] for row in rows)


def test_a_person_can_follow_the_printed_line(golf):
    printed = golf("solve 2").out
    assert "seeing the stock: winnable" in printed
    twin = PlainGolf(KNOWN[1]["board"])
    for drawn, card, column in re.findall(r"draw (\w\w)|(\w\w) \((\d)\)", printed):
        twin.step(7 if drawn else int(column))
        assert twin.waste == (drawn or card)
    assert twin.strokes() == 0


def test_solve_hidden_prints_each_actions_value(golf):
    board = board_text(["9C", "KD"], "5H", [["8S", "6S"], ["4D"], ["5C"]])
    Path("board.txt").write_text(board)
    (row,) = golf("solve board.txt --hidden --objective strokes --json").rows
    value, action_values = PlainGolf(board).solve("strokes", sees_stock=False)
    assert [row["value"], *row["action_values"]] == pytest.approx([value, *action_values])


@each_rule_set
@pytest.mark.parametrize("forced_play", [False, True])
@given(
    board=boards(tallest=2, most_stock=7),
    objective=st.sampled_from(["win", "strokes"]),
    rng=st.randoms(),
)
def test_one_sweep_scores_later_positions_even_if_no_line_leads_to_them(
    rules, forced_play, board, objective, rng
):
    whole, later, expected = PlainGolf(board), [], []
    for _ in range(3):
        columns = [column[: rng.randint(0, len(column))] for column in whole.columns]
        text = board_text(
            [card for card in whole.stock if rng.random() < 0.7], whole.waste, columns
        )
        later.append(parse_board(text, FULL).observe().at(None))
        expected.append(
            np.array(PlainGolf(text, rules, forced_play).solve(objective, False)[1], float)
        )
    start, variant = parse_board(board, FULL).observe(), Variant(rules, forced_play)
    seen, groups = Observations.concatenate(later), np.zeros(3, int)
    scores = score_groups(start.at(None), seen, groups, variant, SCORES[objective], jobs=2)
    values = np.where(scores < 0, np.nan, scores if objective == "win" else 35 - scores)
    assert values == pytest.approx(np.array(expected), abs=1e-4, nan_ok=True)


@pytest.mark.parametrize(("stock", "column"), [(["KD"], ["7S", "6S"]), (["KD", "KS"], ["6S"])])
def test_a_sweep_refuses_a_position_with_cards_that_its_start_lacks(stock, column):
    start = parse_board(board_text(["KD"], "5H", [["6S"]]), FULL).observe()
    later = parse_board(board_text(stock, "5H", [column]), FULL).observe().at(None)
    with pytest.raises(ValueError, match="only cards that the start holds"):
        score_groups(start.at(None), later, np.zeros(1, int), Variant(), SCORES["win"])


def test_an_exception_from_progress_stops_the_sweep():
    def stop(share):
        shares.append(share)
        raise KeyboardInterrupt

    shares = []
    with pytest.raises(KeyboardInterrupt):
        golf_agents.solve_hidden(2, jobs=2, progress=stop)
    assert len(shares) == 1
    assert shares[0] < 1


def test_observations_are_solved_singly_and_in_batches():
    observations = [PlainGolf(row["board"]).observation() for row in MID_GAME[:3]]
    batch = {key: np.array([obs[key] for obs in observations]) for key in observations[0]}
    solutions = golf_agents.solve_hidden(batch, rules="standard", objective="strokes")
    assert [s.value for s in solutions] == pytest.approx(
        [r["strokes"]["standard"] for r in MID_GAME[:3]], abs=1e-4
    )
    assert (
        golf_agents.solve_hidden(observations[1], rules="standard", objective="strokes")
        == solutions[1]
    )
    with pytest.raises(ValueError, match="must add up"):
        golf_agents.solve_hidden(observations[0] | {"stock": observations[0]["stock"] - 1})
    del batch["unseen"]
    with pytest.raises(ValueError, match="count_cards=True"):
        golf_agents.solve_hidden(batch)
