"""A request that cannot be met is refused with its cause.

A stated limit holds to the last item.
"""

import numpy as np
import pytest

import golf_agents
from golf_agents import benchmark, plot_curves, review, text_reward
from golf_agents.evaluation import games
from golf_agents.evaluation.benchmark import job as request
from golf_agents.evaluation.estimates import optimum
from golf_agents.evaluation.review import job as review_job
from golf_env.cards import FULL

TINY = {"size": "tiny", "deals": range(1, 4)}
VALUES = [0.5, 0.0, None, None, None, None, None, 1.0]


def curve(folder=None, **keywords):
    made = golf_agents.Curve(folder, **TINY | keywords)
    made.add(10, "greedy")
    return made


def suite():
    return golf_agents.positions("tiny")


class Hasty:
    games_per_task = 0

    def act(self, obs, mask):
        return mask.argmax(1)


@pytest.mark.parametrize(
    ("cause", "call"),
    [
        ("no agents to benchmark", lambda: benchmark([], **TINY)),
        ("no agents to review", lambda: review([], **TINY)),
        ("the group A is empty", lambda: benchmark({"A": []}, **TINY)),
        ("no deals to play", lambda: benchmark("greedy", deals=range(3, 3))),
        ("deals must be deal numbers", lambda: benchmark("greedy", deals=1.5)),
        ("deal must be", lambda: benchmark("greedy", deals=range(3))),
        ("deal must be", lambda: benchmark("greedy", deals=range(2, -1, -1))),
        ("seed must be", lambda: benchmark("greedy", seed=-1, **TINY)),
        ("seed must be", lambda: golf_agents.load("random", seed=-1)),
        ("shuffles must be", lambda: benchmark("greedy", shuffles=0, **TINY)),
        ("shuffles must be", lambda: review("greedy", shuffles=0, **TINY)),
        ("objective='blend' is not valid", lambda: review("greedy", objective="blend", **TINY)),
        ("Hasty's games_per_task must be", lambda: benchmark(Hasty(), **TINY)),
        (
            "more than one agent",
            lambda: benchmark(
                [golf_agents.load("chain") for _ in "ab"], baseline="ChainAgent", **TINY
            ),
        ),
        (
            "none of chain, and names no other agent",
            lambda: benchmark("chain", baseline="nobody", **TINY),
        ),
        ("holds chain twice", lambda: benchmark("greedy", baseline=["chain", "chain"], **TINY)),
        ("the class Hasty, where an agent", lambda: benchmark(Hasty, **TINY)),
        ("given object, which has no act", lambda: benchmark(object(), **TINY)),
        ("a string or a path, not int", lambda: golf_agents.load(3)),
        ("only an expert takes a budget, and chain", lambda: golf_agents.load("chain@3")),
        ("only an expert takes a budget, and ppo", lambda: golf_agents.load("ppo", budget=3)),
        ("must be a function or a class", lambda: golf_agents.load("math:pi")),
        ("returned dict, which has no act", lambda: golf_agents.load("builtins:dict")),
        ("no curves to draw", lambda: plot_curves([])),
        ("has no curve of the small size", lambda: plot_curves(curve(), size="small")),
        (
            "references are for standard rules",
            lambda: plot_curves(curve(forced_play=True), references=True),
        ),
        ("a Curve or a folder, not int", lambda: plot_curves({"A": [3]})),
        ("the group A holds a curve twice", lambda: plot_curves({"A": [curve()] * 2})),
        ("the group A holds a curve twice", lambda: plot_curves({"A": [curve("a"), "a/../a"]})),
        ("A is empty", lambda: plot_curves({"A": [], "B": curve()})),
        ("has a curve with no points", lambda: plot_curves(golf_agents.Curve(**TINY))),
        ("env_steps must be", lambda: curve().add(-1, "greedy")),
        ("holds none of the 5,000 positions", lambda: suite()[7:7]),
        ("one agent, not a list", lambda: suite().score(["chain"])),
        ("objective='luck' is not valid", lambda: suite().score_values(np.zeros(5000), "luck")),
        ("count must be", lambda: golf_agents.positions("tiny", 0)),
        ("seed must be", lambda: golf_agents.positions("tiny", 1, -1)),
        ("needs action_values", lambda: text_reward(completions=["draw"])),
        (
            "completions must be a list",
            lambda: text_reward(completions="a", action_values=[VALUES]),
        ),
        (
            "2 completions came with 1",
            lambda: text_reward(completions=["a", "b"], action_values=[VALUES]),
        ),
        (
            "a list of messages, not int",
            lambda: text_reward(completions=[3], action_values=[VALUES]),
        ),
        (
            "a list of messages, not list",
            lambda: text_reward(completions=[[{}, 3]], action_values=[VALUES]),
        ),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(cause, call):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize(
    "values", [VALUES[1:], [None] * 8, [-0.1, *VALUES[1:]], [1.1, *VALUES[1:]], ["a"] * 8]
)
def test_a_reward_needs_eight_win_chances(values):
    with pytest.raises(ValueError, match="must be 8 win chances"):
        text_reward(completions=["Answer: draw"], action_values=[values])


@pytest.mark.parametrize(
    ("module", "limit", "call", "cause"),
    [
        (
            games,
            "MAX_DEALS",
            lambda n: games.checked_deals(range(1, n + 1), FULL),
            "more than 6 deals",
        ),
        (
            games,
            "MAX_LISTED",
            lambda n: games.checked_deals(list(range(1, n + 1)), FULL),
            "at most 6",
        ),
        (
            games,
            "MAX_LISTED",
            lambda n: games.checked_deals(["1-3", f"14-{n + 10}"], FULL),
            "at most 6",
        ),
        (
            request,
            "_MAX_GAMES",
            lambda n: benchmark("greedy", deals=[1], shuffles=n),
            "at least 7 games",
        ),
        (
            request,
            "_MAX_GAMES",
            lambda n: benchmark("chain", deals=range(3, n)),
            "at least 8 games",
        ),
        (
            review_job,
            "_MAX_GAMES",
            lambda n: review("chain", ["1", f"4-{n + 2}"], size="tiny", shuffles=1),
            "7 games",
        ),
        (
            review_job,
            "_MAX_GAMES",
            lambda n: review(["chain"] * 2, [1], size="tiny", shuffles=n - 3),
            "8 games",
        ),
    ],
)
def test_a_limit_allows_its_own_number_and_no_more(monkeypatch, module, limit, call, cause):
    monkeypatch.setattr(module, limit, 6)
    call(6)
    with pytest.raises(ValueError, match=cause):
        call(7)


def test_a_job_is_refused_for_the_memory_that_its_games_need(monkeypatch):
    asked = []
    for module in (request, review_job):
        monkeypatch.setattr(module, "check_memory", lambda need, what: asked.append(need))
    benchmark({"A": ["chain", "random"], "B": "greedy"}, shuffles=2, **TINY)
    moves = len(review("chain", shuffles=2, **TINY))
    assert asked == [16 * 6 * 3 + 48 * 3 * 2, 320 * 45 * 6, 320 * moves]


def test_a_list_of_results_is_drawn_as_it_now_stands_unless_it_mixes_benchmarks():
    results, other = (benchmark(["chain", "greedy"], **TINY) for _ in range(2))
    del results[0]
    assert ">chain<" not in results._repr_html_()
    for changed in ([], [results[0], other[0]]):
        results[:] = changed
        with pytest.raises(ValueError, match="is empty or mixes benchmarks"):
            results.ladder()


def test_a_reference_that_does_not_ship_for_a_size_is_refused(monkeypatch):
    monkeypatch.setattr("golf_agents.evaluation.benchmark.entries.reference_files", lambda *_: [])
    with pytest.raises(ValueError, match="does not ship for the tiny size"):
        benchmark("ppo-mlp", **TINY)


@pytest.mark.parametrize(
    ("seconds", "said"),
    [
        (1.4, "a second"),
        (1.5, "2 seconds"),
        (119, "119 seconds"),
        (120, "2 minutes"),
        (7199, "120 minutes"),
        (7200, "2.0 hours"),
    ],
)
def test_a_wait_for_exact_values_is_announced_in_a_fitting_unit(monkeypatch, capsys, seconds, said):
    monkeypatch.setattr(optimum, "_estimate_seconds", lambda *_: seconds)
    benchmark("greedy", size="tiny", deals=[1], vs_optimal=True, shuffles=1)
    assert f"Solving 2 exact values first: about {said}. They stay in " in capsys.readouterr().err
