"""A finished curve stands for its agent in a benchmark."""

import json
import re
import shutil
import warnings
from pathlib import Path

import numpy as np
import pytest
from plain_golf import DATA

import golf_agents
from golf_agents import Curve

DEALS = range(1, 1201)
TINY = {"size": "tiny", "deals": DEALS}
NOT_FIGURES = (
    "agent",
    "baseline",
    "seconds_per_game",
    "checksum",
    "track",
    "env_steps",
    "baseline_env_steps",
    "runs",
)


class Prefers:
    """Plays the first legal column from its own onward."""

    def __init__(self, column):
        self.order = np.array([*np.roll(range(7), -column), 7])

    def act(self, obs, mask):
        return self.order[mask[:, self.order].argmax(axis=1)]


def finished(folder, agent, **keywords):
    curve = Curve(folder, **{"size": "tiny", "deals": range(1, 21)} | keywords)
    curve.add(100, agent)
    curve.finish(agent, deals=DEALS, skills=False)
    return curve


def figures(result):
    own = {name: value for name, value in result.as_dict().items() if name not in NOT_FIGURES}
    return own, result.outcomes.tolist(), [figures(run) for run in result.runs]


@pytest.mark.parametrize("deals", [DEALS, range(101, 1151), [700, 3, 41], range(50, 0, -1)])
def test_a_group_of_finished_curves_has_the_figures_of_its_live_agents(deals):
    agents = [Prefers(column) for column in range(4)]
    curves = [finished(f"a-{number}", agent) for number, agent in enumerate(agents)]
    stored, live = (
        golf_agents.benchmark(
            {"A": own[:2], "one": own[2]}, size="tiny", deals=deals, baseline=own[2:]
        )
        for own in (["a-0", curves[1], Path("a-2"), "a-3/curve.json"], agents)
    )
    assert list(map(figures, stored)) == list(map(figures, live))


def test_finish_plays_ten_thousand_deals_and_returns_the_benchmarks_result():
    curve = Curve(size="tiny", track="rules")
    result, (live,) = curve.finish("chain"), golf_agents.benchmark("chain", size="tiny")
    (stored,) = golf_agents.benchmark(curve, size="tiny")
    assert figures(live) == figures(stored)
    assert (result.metrics(), result.baseline) == (live.metrics(), None)
    assert (result.deals, result.track, result.env_steps, curve.is_finished) == (
        10_000,
        "rules",
        None,
        True,
    )
    assert stored.seconds_per_game == pytest.approx(result.seconds_per_game)


def test_a_curve_that_trained_on_is_no_longer_finished():
    finished("a", "greedy").add(200, "chain")
    with pytest.raises(ValueError, match="a is not a finished curve"):
        golf_agents.benchmark("a", **TINY)
    Curve.read("a").finish("chain", deals=DEALS)
    stored, live = golf_agents.benchmark(["a", "chain"], **TINY)
    assert (stored.win_rate, stored.env_steps) == (live.win_rate, 200)


def test_a_final_agent_has_the_given_steps_or_else_those_of_a_point_at_which_it_played_alike():
    def steps(curve, agent, **keywords):
        result = curve.finish(agent, **{"deals": range(101, 131)} | keywords)
        assert (
            golf_agents.benchmark("a", size="tiny", deals=range(101, 131))[0].env_steps
            == result.env_steps
        )
        return result.env_steps

    curve = finished("a", "greedy")
    assert [
        steps(curve, "greedy"),
        steps(curve, "chain"),
        steps(curve, "chain", env_steps=1e3),
    ] == [
        100,
        None,
        1000,
    ]
    assert [steps(curve, "chain", deals=DEALS), steps(curve, "greedy", deals=DEALS)] == [None, 100]
    curve.add(200, "random")
    assert steps(curve, "random", deals=DEALS) == 200


def test_finishing_again_with_other_games_keeps_the_first():
    curve = finished("a", "greedy")
    curve.finish("greedy", deals=DEALS)
    curve.finish("chain", deals=DEALS)
    earlier, greedy = golf_agents.benchmark([*Path("a").glob("curve-finished-*"), "greedy"], **TINY)
    assert earlier.win_rate == greedy.win_rate


@pytest.mark.parametrize("seeds", [(1, 2, 3), (None,) * 3])
def test_seeds_that_collapse_to_the_same_games_are_still_a_group(monkeypatch, seeds):
    monkeypatch.setattr("time.process_time", lambda: 0)
    agents = [Prefers(0), Prefers(3), Prefers(3)]
    curves = [
        finished(None, agent, about={"seed": seed})
        for agent, seed in zip(agents, seeds, strict=True)
    ]
    with warnings.catch_warnings(action="ignore"):
        stored, live = golf_agents.benchmark({"A": curves, "B": agents}, **TINY)
    assert (stored.win_rate_interval, len(stored.warnings)) == (
        live.win_rate_interval,
        None in seeds,
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--size tiny --deals 1-1201", "so give --deals 1-1200 "),
        ("--size full --deals 1-9", "not under standard rules on the full size"),
        ("--size small --deals 1-9", "not under standard rules on the small size\n"),
        ("--size tiny --deals 1-9 --forced-play", "not under standard rules with forced play"),
        ("--size tiny --deals 1-9 --shuffles 2", "other orders of the stock"),
        ("--size tiny --deals 1-9 --vs-optimal", "other orders of the stock"),
        ("--size tiny --deals 1-9 --adjust-luck", "keeps no moves"),
        ("--size tiny --deals 1-9 --no-count-cards", "it played with `unseen`"),
        ("--size tiny --deals 1-9 --seed 4", "the seed 0, and not 4"),
    ],
)
def test_what_would_need_new_games_is_refused_with_the_reason(golf, words, cause):
    finished("a", "random")
    assert cause in golf(f"benchmark a {words}").complaint


def test_a_curve_is_no_agent_outside_a_benchmark(golf):
    finished("a", "greedy")
    for line in ("review a", "positions a", "review ppo-mlp"):
        assert "is a learning curve, which has no agent" in golf(f"{line} --size tiny").complaint


def test_a_references_name_stands_for_its_five_curves(golf):
    finished("a", "chain", track="rules")
    line = "benchmark a dqn-mlp --baseline ppo-mlp --size tiny --deals 1-1200"
    mine, dqn = golf(line, "--json").rows
    (ppo,) = golf_agents.benchmark({"ppo": golf_agents.references("tiny")["ppo-mlp"]}, **TINY)
    assert mine["win_rate_vs_baseline"] == pytest.approx(mine["win_rate"] - ppo.win_rate)
    assert [run["agent"] for run in dqn["runs"]] == [f"dqn-mlp-{seed}" for seed in range(1, 6)]
    assert (mine["track"], dqn["track"], dqn["warnings"]) == ("rules", "env", [])
    shown = golf(line).out
    assert re.search(rf"\nppo-mlp \(5 runs\) .* {100 * ppo.win_rate:.2f} \(", shown)
    assert "ppo-mlp trained for 1,007,616 env steps on the env track, with unseen." in shown
    assert "a trained for 100 env steps on the rules track, with unseen." in shown


def test_a_references_games_are_those_of_its_last_point():
    for curve in golf_agents.references("small")["ppo-mlp"]:
        (result,) = golf_agents.benchmark(curve, size="small", deals=range(1, 2001))
        assert result.percent_of_optimal == curve.percent_of_optimal[-1]


def test_a_curve_without_unseen_is_compared_with_others_and_says_so(golf):
    finished("blind", "chain", count_cards=False), finished("sees", "greedy")
    line = "benchmark blind sees --size tiny --deals 1-9 --seed 3"
    assert [row["count_cards"] for row in golf(line, "--json").rows] == [False, True]
    assert re.findall(r"(?m)^(\w+) .*without unseen", golf(line).out) == ["blind"]
    assert golf("benchmark blind --size tiny --deals 1-9 --no-count-cards").status == 0


@pytest.mark.filterwarnings("ignore")
def test_a_finished_curve_keeps_its_agents_warnings_for_any_subset():
    settings = {"n_envs": 16, "width": 8, "steps": 256, "eval_deals": 0}
    golf_agents.train(
        "ppo", out="run", size="tiny", forced_play=True, starts=range(11, 31), **settings
    )
    curve = finished("a", "run", forced_play=False)
    stored, live = golf_agents.benchmark(["a", "run"], forced_play=False, deals=range(1, 16))
    assert (stored.warnings, stored.checksum) == (live.warnings, live.checksum)
    assert (
        "on 5 of these 15" in stored.warnings[1],
        "on 20 of these 1,200" in curve.warnings[1],
    ) == (
        True,
        True,
    )
    with pytest.raises(ValueError, match="twice"):
        golf_agents.benchmark({"A": ["a", "run"]}, forced_play=False, **TINY)


@pytest.mark.filterwarnings("ignore")
def test_a_group_of_finished_curves_must_be_seeds_of_one_learner():
    for column, config in enumerate(
        [{"seed": 1}, {"seed": 2}, {"seed": 1}, {"seed": 3, "rate": 2}]
    ):
        finished(
            f"a-{column}", Prefers(column), about={"config": {"rate": 1} | config, "job": column}
        )
    results = golf_agents.benchmark({other: ["a-0", other] for other in ("a-1", "a-3")}, **TINY)
    assert [result.warnings for result in results] == [
        (),
        ("has runs that differ in rate, and not only in their seeds",),
    ]
    with pytest.raises(ValueError, match="has 2 runs with the seed 1, which are not independent"):
        golf_agents.benchmark({"A": ["a-0", "a-2"]}, **TINY)
    shutil.copytree("a-0", "copy")
    with pytest.raises(ValueError, match="holds a-0 twice"):
        golf_agents.benchmark({"A": ["a-0", "copy"]}, **TINY)


@pytest.mark.filterwarnings("ignore")
def test_a_language_models_counts_are_given_only_for_all_its_games():
    curve, agent = Curve(size="tiny"), golf_agents.TextAgent(lambda prompts: ["Hm."] * len(prompts))
    live = curve.finish(agent, deals=range(1, 11))
    whole, part = (golf_agents.benchmark(curve, size="tiny", deals=range(1, n))[0] for n in (11, 4))
    assert (whole.replies, whole.warnings, whole.forfeits, part.forfeits) == (
        live.replies,
        live.warnings,
        10,
        None,
    )


def test_finished_curves_are_drawn_with_their_track(golf):
    finished("a", "chain", track="key")
    assert golf("benchmark a --size tiny --deals 1-9 --curves c.svg --ladder l.svg").status == 0
    assert [
        "key track" in Path(name).read_text(encoding="utf-8") for name in ("c.svg", "l.svg")
    ] == [True] * 2


@pytest.mark.parametrize(
    "change",
    [
        {"outcomes": "AAAA"},
        {"deals": ["1-9999"]},
        {"deals": ["1-10001"]},
        {"outcomes": "eJwDAAAAAAE="},
        {"origin": {}},
    ],
)
@pytest.mark.parametrize(("sample", "steps"), [("curve-2", 200), ("curve-3", 250)])
def test_the_saved_samples_open_and_damaged_games_are_refused(change, sample, steps):
    shutil.copytree(DATA / sample, "a")
    curve, (stored, live) = Curve.read("a"), golf_agents.benchmark(["a", "chain"], size="tiny")
    assert (stored.outcomes.tolist(), stored.env_steps) == (live.outcomes.tolist(), steps)
    assert (curve.track, curve.to_frame()["loss"].tolist()) == ("rules", [0.5, 0.25])
    document = json.loads(Path("a/curve.json").read_text())
    Path("a/curve.json").write_text(
        json.dumps(document | {"finished": document["finished"] | change})
    )
    with pytest.raises(ValueError, match="the finished games of a are damaged"):
        golf_agents.benchmark("a", **TINY)


def test_a_group_states_the_most_that_any_member_was_given():
    short, long = finished("a", "greedy", track="env"), finished("b", "chain", track="rules")
    long.add(105, "chain")
    long.finish("chain", deals=DEALS)
    with pytest.warns(UserWarning, match="differ in track"):
        (result,) = golf_agents.benchmark({"both": [short, long]}, **TINY)
    assert (result.env_steps, result.track) == (105, "rules")
