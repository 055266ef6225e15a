import functools
import runpy
from pathlib import Path

import numpy as np
import pytest
from plain_golf import PlainGolf, plays

import golf_agents
import golf_env
from golf_env.tabular import DEFAULT_BOARD

EXAMPLES = Path(__file__).parents[2] / "docs/examples"


def test_the_monte_carlo_planner_beats_greedy_with_no_illegal_move():
    planner = runpy.run_path(str(EXAMPLES / "monte_carlo_planner.py"))["Planner"](rollouts=32)
    greedy, planned = golf_agents.benchmark(["greedy", planner], deals=range(1, 31))
    assert planned.mean_strokes < greedy.mean_strokes - 2
    assert planned.illegal_moves == 0


def values_through_successors(obs, masks):
    """Back up the win chance from the ends of the games, with no other knowledge of Golf."""
    rows, actions = np.nonzero(masks)
    out = golf_env.successors(
        {key: part[rows] for key, part in obs.items()}, actions, "win", size="tiny"
    )
    returns, going = out.rewards.copy(), np.flatnonzero(~out.terminated)
    if len(going):
        whole = np.column_stack([part[going] for part in out.observations.values()])
        _, first, back = np.unique(whole, axis=0, return_index=True, return_inverse=True)
        later = {key: part[going[first]] for key, part in out.observations.items()}
        returns[going] += np.nanmax(values_through_successors(later, out.masks[going[first]]), 1)[
            back.ravel()
        ]
    values = np.full(masks.shape, np.nan)
    values[rows, actions] = np.bincount(out.parent, out.probability * returns)
    return values


def test_value_iteration_through_successors_gives_the_answer_key():
    suite = golf_agents.positions("tiny")[:12]
    expected = golf_agents.action_values(suite.observations, suite.masks, size="tiny")
    np.testing.assert_allclose(
        values_through_successors(suite.observations, suite.masks), expected, atol=1e-4
    )


def test_expectimax_gains_with_each_draw_and_is_exact_when_it_sees_the_end():
    expectimax = runpy.run_path(str(EXAMPLES / "expectimax.py"))["Expectimax"]
    results = golf_agents.benchmark(
        [expectimax(draws=n) for n in range(3)], size="tiny", deals=range(1, 61)
    )
    assert results[0].win_rate + 0.05 < results[1].win_rate < results[2].win_rate - 0.02
    layouts = golf_env.late_starts(30, cards=8, stock=3, size="tiny")
    games = [PlainGolf(text) for text in layouts]
    obs = {
        key: np.array([game.observation()[key] for game in games]) for key in games[0].observation()
    }
    ends, values = expectimax(value=None).search(obs, draws=3)
    best = [values[ends.parent == row].max() for row in range(30)]
    assert best == pytest.approx([game.solve("blend", sees_stock=False)[0] for game in games])


def test_the_planner_with_no_memory_solves_its_own_game_and_nearly_solves_tiny():
    @functools.cache
    def chances(columns, waste, stock):
        hidden = [
            rank for rank in range(1, 6) for _ in range(4 - [waste, *sum(columns, ())].count(rank))
        ]
        after = [0.0] * 7 + [
            np.mean([best(columns, rank, stock - 1) for rank in hidden]) if stock else 0
        ]
        for n, column in enumerate(columns):
            if column and plays(column[0], waste, "standard"):
                after[n] = best((*columns[:n], column[1:], *columns[n + 1 :]), column[0], stock)
        return after

    def best(columns, waste, stock):
        return max(chances(columns, waste, stock)) if any(columns) else 1

    example = runpy.run_path(str(EXAMPLES / "no_memory_planner.py"))
    obs = golf_agents.positions("tiny")[:8].observations
    for tableau, waste, stock in zip(
        obs["tableau"].reshape(-1, 7, 5), obs["waste"], obs["stock"], strict=True
    ):
        columns = tuple(tuple(card for card in column if card) for column in tableau.tolist())
        assert example["win_chances"](tableau, waste, stock, 5) == pytest.approx(
            chances(columns, waste, stock)
        )
    planner = example["Planner"]("tiny")
    review = golf_agents.review(planner, range(1, 51), shuffles=4, size="tiny", count_cards=False)
    assert 94 < review.percent_of_optimal < 100


def test_value_iteration_is_exact_and_q_learning_gets_within_one_percent(capsys):
    runpy.run_path(str(EXAMPLES / "q_learning.py"), run_name="__main__")
    solver, iterated, learned, greedy = (
        float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()
    )
    optimum = PlainGolf(DEFAULT_BOARD).solve("win", sees_stock=False)[0]
    assert solver == iterated == pytest.approx(optimum, abs=1e-4)
    assert 0.99 * optimum <= learned <= iterated
    assert greedy <= 0.7 * optimum
