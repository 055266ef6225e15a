import json
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from matplotlib.colors import to_rgb
from plain_golf import DATA
from sb3_contrib import MaskablePPO

import golf_agents
import golf_env
from golf_agents import Curve
from golf_agents.data import REFERENCES

TINY = {"size": "tiny", "deals": range(1, 1001)}


def made(folder, *agents, **games):
    curve = Curve(folder, **TINY | games)
    for place, agent in enumerate(agents, 1):
        curve.add(100 * place, agent)
    return curve


def lines(figure, panel=0):
    return {line.get_label().strip(): line for line in figure.axes[panel].lines}


def test_a_curve_holds_the_benchmarks_figures_and_goes_on_from_its_folder():
    made("a", "random", "greedy")
    Curve("a", **TINY).add(300, golf_agents.load("chain"))
    Curve.read("a").add(400, "chain")
    curve, results = (
        Curve.read("a"),
        golf_agents.benchmark(["random", "greedy", "chain", "chain"], **TINY),
    )
    assert curve.steps.tolist() == [100, 200, 300, 400]
    for name in ("percent_of_optimal", "win_rate", "mean_strokes"):
        assert getattr(curve, name).tolist() == [getattr(result, name) for result in results]


@pytest.mark.parametrize(
    "other",
    [{"size": "small"}, {"forced_play": True}, {"count_cards": False}, {"deals": range(1, 9)}],
)
def test_a_curve_mixes_no_games(other):
    made("a", "greedy")
    before = Path("a/curve.json").read_bytes()
    with pytest.raises(ValueError, match="give this curve another folder"):
        Curve("a", **TINY | other)
    assert Path("a/curve.json").read_bytes() == before


def test_going_back_to_an_earlier_step_loses_nothing_and_says_so():
    curve = made("a", "random", "random", "random")
    with pytest.warns(UserWarning, match="had reached 300 steps, and goes back to 200"):
        curve.add(200, "chain")
    (earlier,) = Path("a").glob("curve-earlier-*")
    assert (Curve.read("a").steps.tolist(), Curve.read(earlier).steps.tolist()) == (
        [100, 200],
        [100, 200, 300],
    )


def test_the_saved_sample_opens_and_a_newer_or_damaged_curve_is_refused():
    shutil.copytree(DATA / "curve-1", "a")
    assert (Curve.read("a").steps.tolist(), Curve.read("a").about) == ([100, 200], {"lr": 0.1})
    stored = json.loads(Path("a/curve.json").read_text())
    for change, cause in (
        ({"format": 5}, "upgrade"),
        ({"points": [{}]}, "damaged"),
        ({"variant": 3}, "damaged"),
    ):
        Path("a/curve.json").write_text(json.dumps(stored | change))
        with pytest.raises(ValueError, match=cause):
            Curve.read("a")


@pytest.mark.parametrize("learner", ["ppo", "expert"])
def test_a_run_counts_every_move_as_an_env_step(learner):
    """PPO's one start has a single choice, and at least one forced draw before it."""
    if learner == "ppo":
        board = "Talon: 4C 2C AC\nFoundations: AH\n5S\n:\n:\n:"
        golf_agents.train(
            "ppo",
            size="tiny",
            starts=[board],
            steps=256,
            n_envs=16,
            width=8,
            eval_deals=5,
            out="run",
        )
    else:
        golf_agents.train(
            "expert", size="tiny", steps=1, games=50, width=8, memory=500, eval_deals=5, out="run"
        )
    run, curve = json.loads(Path("run/weights.json").read_text()), Curve.read("run")
    cleared = 50 * (12 - run["curve"][0]["mean_strokes"])
    assert (curve.unit, curve.steps.tolist()) == ("env steps", [run["env_steps"]])
    if learner == "ppo":
        assert run["env_steps"] > 1.9 * run["steps"]
    else:
        assert cleared + 50 * 3 < run["env_steps"] <= cleared + 50 * 7
    with pytest.raises(ValueError, match="golf train keeps it"):
        curve.add(10**6, "greedy")


def test_older_runs_plot_and_are_marked_as_counting_decisions():
    figure = golf_agents.plot_curves(
        {name: DATA / name / "ppo" for name in ("format-1", "format-2")}
    )
    labels = list(lines(figure))
    assert (labels[0], "counting decisions" in labels[1]) == (
        "format-1 (rules track, counting decisions, training games)",
        True,
    )


def test_the_callbacks_curve_is_what_the_benchmark_draws_for_its_model(golf):
    model = MaskablePPO(
        "MultiInputPolicy", golf_agents.GolfVecEnv(4, size="tiny"), n_steps=16, n_epochs=1
    )
    callback = golf_agents.BenchmarkCallback(every=64, deals=range(1, 21), out="mine")
    model.learn(128, callback).save("mine/model")
    assert Curve.read("mine").win_rate.tolist() == [
        callback.results[step].win_rate for step in (64, 128)
    ]
    assert golf("benchmark mine/model.zip chain --size tiny --deals 1-9 --curves c.svg").status == 0
    assert "Env steps" in Path("c.svg").read_text()


def test_the_figure_has_the_mean_of_the_seeds_in_their_band_and_greedy_as_a_level(
    golf, monkeypatch
):
    one, two = made("a-1", "random", "chain"), made("a-2", "greedy", "greedy")
    Path("references/tiny").mkdir(parents=True)
    shutil.copy("a-1/curve.json", "references/tiny/dqn-mlp-1.json")
    monkeypatch.setattr("golf_agents.data.DATA", Path())
    figure = golf_agents.plot_curves({"Mine": ["a-1", two]}, references=True)
    drawn = lines(figure)
    assert list(drawn) == ["Mine (2 seeds)", "DQN, MLP\n dqn-mlp", "greedy", "perfect play"]
    assert drawn["perfect play"].get_ydata() == [100, 100]
    assert drawn["Mine (2 seeds)"].get_ydata() == pytest.approx(
        (one.percent_of_optimal + two.percent_of_optimal) / 2
    )
    assert drawn["greedy"].get_ydata()[0] == pytest.approx(two.percent_of_optimal[0])
    band = figure.axes[0].collections[0].get_paths()[0].vertices[:, 1]
    assert [band.min(), band.max()] == one.percent_of_optimal.tolist()
    assert golf("curves --group Mine a-1 a-2 --references --out c.pdf").status == 0
    assert (
        b"/Type3" in Path("c.pdf").read_bytes(),
        b"/FontFile2" in Path("c.pdf").read_bytes(),
    ) == (
        False,
        True,
    )


def test_each_of_six_curves_has_its_own_colour():
    curves = {name: made(name, "greedy", deals=range(1, 9)) for name in "abcdef"}
    drawn = lines(golf_agents.plot_curves(curves))
    assert len({to_rgb(drawn[name].get_color()) for name in curves}) == 6


def test_curves_that_do_not_belong_together_are_refused(golf):
    (
        made("a", "greedy"),
        made("b", "greedy", forced_play=True),
        made("c", "greedy", deals=range(1, 9)),
    )
    for words, cause in (
        ("a b", "these curves mix"),
        ("--group A a c", "differ in their deals"),
        ("--group A a ./a", "twice"),
        ("--group a c", "takes a name first"),
        ("nowhere", "holds no curve"),
    ):
        assert cause in golf(f"curves {words} --out c.png").complaint


@pytest.mark.parametrize("count_cards", [False, True])
def test_flatten_gives_what_the_wrapper_and_gymnasium_give(count_cards):
    env, envs = (
        gymnasium.make("Golf-v0", count_cards=count_cards),
        gymnasium.make_vec("Golf-v0", 3, count_cards=count_cards),
    )
    obs = env.reset(seed=0)[0]
    assert (
        golf_env.flatten(obs).tolist()
        == gymnasium.spaces.flatten(env.observation_space, obs).tolist()
    )
    wrapped = golf_env.MaskInObservation(envs).reset(seed=0)[0]
    np.testing.assert_array_equal(
        golf_env.flatten(envs.reset(seed=0)[0]), wrapped["observation"], strict=True
    )
    for wrong in (wrapped, obs | {"tableau": obs["tableau"][:5]}, obs | {"waste": 1.5}):
        with pytest.raises(ValueError, match="Golf-v0's"):
            golf_env.flatten(wrong)


def test_a_report_takes_runs_whose_curves_have_no_mean_or_are_of_other_games(golf):
    golf_agents.train("ppo", rules="wrap", steps=256, n_envs=16, width=8, eval_deals=5, out="wrap")
    for name in ("format-1", "format-2"):
        shutil.copytree(DATA / name / "ppo", name)
    (other := Path("format-2/weights.json")).write_text(
        other.read_text().replace('"seed": 0', '"seed": 1')
    )
    assert (
        golf(
            "benchmark wrap --group old format-1 format-2 "
            "--rules standard --deals 1-5 --curves c.svg"
        ).status
        == 0
    )
    drawn = Path("c.svg").read_text(encoding="utf-8")
    assert ("format-1 (rules" in drawn, "format-2 (rules" in drawn, "> wrap<" in drawn) == (
        True,
    ) * 3


@pytest.mark.parametrize(
    ("size", "budget", "floor"),
    [("tiny", 1e6, 80), ("small", 1e6, 50), ("medium", 3e6, 28), ("full", 1e7, 10)],
)
def test_the_references_that_ship_follow_the_protocol(size, budget, floor):
    shipped = golf_agents.references(size)
    rungs = {"ppo-graph-blind", "ppo-graph-gru"}
    absent = {"tiny": rungs, "full": {"td-graph-blind"}}.get(size, ())
    assert list(shipped) == [name for name in REFERENCES if name not in absent]
    for name, curves in shipped.items():
        assert [curve.about["config"]["seed"] for curve in curves] == [1, 2, 3, 4, 5]
        for curve in curves:
            assert curve.steps[-1] == pytest.approx(1e6 if name == "ppo-ends" else budget, rel=0.01)
            assert curve.about["cpu_seconds"] > 0 and "numpy" in curve.about["versions"]
            assert not curve.warnings
            assert curve.is_finished
            assert curve.settings.count_cards == (not name.endswith(("blind", "gru")))
            assert curve.track == ("rules" if name.startswith(("ppo-ends", "td")) else "env")
    assert np.mean([curve.percent_of_optimal[-1] for curve in shipped["ppo-mlp"]]) >= floor


@pytest.mark.parametrize(
    ("size", "name", "floor", "weaker"),
    [
        ("small", "ppo-graph", 77, "ppo-mlp"),
        ("small", "td-mlp", 78, "ppo-mlp"),
        ("small", "td-graph", 85, "ppo-graph"),
        ("small", "td-graph", 85, "td-graph-blind"),
        ("medium", "ppo-graph", 66, "ppo-mlp"),
        ("medium", "td-mlp", 60, "ppo-mlp"),
        ("medium", "td-graph", 75, "ppo-graph"),
        ("medium", "td-graph", 75, "td-graph-blind"),
        ("full", "ppo-graph", 25, "ppo-mlp"),
        ("full", "td-mlp", 29, "ppo-mlp"),
        ("full", "td-graph", 60, "ppo-graph"),
    ],
)
def test_each_ability_makes_a_difference(size, name, floor, weaker):
    (result,) = golf_agents.benchmark(name, size=size, baseline=weaker)
    assert (result.percent_of_optimal >= floor, result.win_rate_vs_baseline_interval[0] > 0) == (
        True,
        True,
    )


def test_a_run_that_was_never_judged_has_the_percent_of_optimal_of_its_training_games():
    golf_agents.train("ppo", size="tiny", steps=512, n_envs=16, width=8, eval_deals=0, out="run")
    curve = Curve.read("run")
    assert curve.win_rate.any()
    assert curve.percent_of_optimal == pytest.approx(100 * curve.win_rate / 0.8315, rel=1e-3)


@pytest.mark.parametrize("steps", [1e6, np.array(10**6), np.float32(1e6), torch.tensor(10**6)])
def test_a_step_is_any_whole_number(steps):
    curve = Curve("a", size="tiny", deals=[1])
    curve.add(steps, "greedy")
    assert repr(Curve.read("a").points[0]["steps"]) == "1000000"
    for wrong in (steps + 0.5, [steps], True, float("nan")):
        with pytest.raises(ValueError, match="env_steps must be a whole number"):
            curve.add(wrong, "greedy")
