"""From curves to a paper.

These tests cover the printed claim and its terms, the table, and the figure over the sizes.
"""

import argparse
import csv
import dataclasses
import json
import re
import shutil
from pathlib import Path

import matplotlib
import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from matplotlib.text import Text
from sb3_contrib import MaskablePPO

import golf_agents
from golf_agents import Curve
from golf_agents.evaluation.estimates import intervals
from golf_agents.storage.tensor_files import read_tensors

DATA = Path(__file__).parents[2] / "data"
DEALS = range(1, 1001)
RUN = {"size": "tiny", "n_envs": 16, "batch_size": 128, "width": 8, "eval_deals": 0}
ODD_NAME = r"[50%_$a^b$ & {x} <b>|\~#"


def finished(folder, agent="chain", steps=100, size="tiny", **keywords):
    curve = Curve(folder, size=size, deals=DEALS, **keywords)
    curve.add(steps, agent)
    curve.finish(agent, deals=DEALS, skills=False)
    return curve


def labels(axes):
    return [line.get_label().strip().split("\n")[-1].split(" (")[0].strip() for line in axes.lines]


def test_printing_a_benchmark_shows_the_claim_first_as_the_command_does(golf):
    results = golf_agents.benchmark("td-mlp", size="tiny", baseline="ppo-mlp")
    shown = str(results)
    claim = [re.split("  +", line.strip()) for line in shown.split("\n\n")[1].splitlines()]
    assert claim[0] == ["agent", "% of optimal", "wins %"]
    assert claim[2][:2] == ["td-mlp (5 runs)", "96.3 (95.2, 97.3)"]
    assert claim[3] == ["vs ppo-mlp", "+11.0 (+8.3, +13.8)", "+9.18 (+6.92, +11.44)"]
    assert claim[-1][:2] == ["ppo-mlp (5 runs)", "85.2 (82.4, 88.1)"]
    assert (max(map(len, shown.splitlines())) <= 80, shown.isascii(), shown.count("\n---")) == (
        True,
        True,
        2,
    )
    assert golf("benchmark td-mlp --size tiny --baseline ppo-mlp").out == f"{shown}\n"
    assert "96.3% of optimal (+11.0 vs 'ppo-mlp')" in repr(results[0])
    results.clear()
    assert str(results) == "[]"


def test_a_long_name_leaves_the_claim_in_one_table_of_80_columns():
    shown = str(golf_agents.benchmark({"x" * 70: "chain"}, size="tiny", deals=DEALS)).split("\n\n")[
        1
    ]
    assert max(map(len, shown.splitlines())) <= 80
    assert shown.splitlines()[0].split() == ["agent", "%", "of", "optimal", "wins", "%"]


def test_illegal_moves_are_shown_only_if_there_were_some(recwarn):
    class Stubborn:
        def act(self, obs, mask):
            return np.zeros(len(mask), int)

    shown = [
        str(golf_agents.benchmark(agent, size="tiny", deals=[1])) for agent in ("chain", Stubborn())
    ]
    assert ["  illegal moves" in text for text in shown] == [False, True]


@pytest.mark.parametrize("more", [{"deals": DEALS}, {"deals": range(1, 21), "vs_optimal": True}])
def test_the_difference_in_percent_of_optimal_is_that_of_the_two_percents(more):
    chain, greedy = golf_agents.benchmark(["chain", "greedy"], size="tiny", **more)
    lead = chain.percent_of_optimal_vs_baseline
    assert lead == pytest.approx(chain.percent_of_optimal - greedy.percent_of_optimal)
    scaled = [100 * end / chain.optimal_win_rate for end in chain.win_rate_vs_baseline_interval]
    assert chain.percent_of_optimal_vs_baseline_interval == pytest.approx(scaled, abs=0.1 * lead)


def test_the_interval_of_a_lead_on_the_same_deals_covers_the_truth():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        optimum = rng.random(200) ** 2
        own, other = (rng.binomial(50, share * optimum)[None] / 50 for share in (0.9, 0.3))
        _, low, high = intervals.lead_interval(own, other, optimum)
        covered += low < 0.6 < high
    assert 0.93 <= covered / 400 <= 0.99


def test_every_output_has_the_difference_and_the_baselines_terms():
    finished("mine", steps=10_000_000, track="key")
    results = golf_agents.benchmark("mine", baseline="ppo-mlp", deals=DEALS)
    (result,) = results
    row = results.to_frame().iloc[0]
    for each in (result.as_dict(), row):
        assert (each["baseline_track"], each["baseline_env_steps"]) == ("env", 1_007_616)
    assert (
        row["percent_of_optimal_vs_baseline_low"]
        == result.percent_of_optimal_vs_baseline_interval[0]
    )
    results.report("report.html")
    for text in (
        str(results),
        results._repr_html_(),
        Path("report.html").read_text(encoding="utf-8"),
    ):
        assert f"{result.percent_of_optimal_vs_baseline:+.1f} (" in text
        assert "mine trained for 10,000,000 env steps on the key track" in text
        assert "ppo-mlp trained for 1,007,616 env steps on the env track" in text


def test_a_group_of_unlike_budgets_is_refused_but_equal_minutes_may_differ():
    finished("a", "greedy", 1000), finished("b", steps=2050)
    for call in (golf_agents.benchmark, golf_agents.table):
        with pytest.raises(ValueError, match="runs of 1,000 and of 2,050 env steps"):
            call({"Mine": ["a", "b"]}, deals=DEALS)
    runs = golf_agents.train("ppo", out="run", seeds=[1, 2], minutes=1e-6, **RUN)
    facts = json.loads((file := runs[0] / "weights.json").read_text())
    file.write_text(json.dumps(facts | {"env_steps": 900}))
    assert golf_agents.benchmark({"Mine": runs}, deals=[1])[0].env_steps == 900
    file.write_text(json.dumps(facts | {"env_steps": 900, "budget": {"minutes": 1e-7}}))
    with pytest.raises(ValueError, match="give each budget a group of its own"):
        golf_agents.benchmark({"Mine": runs}, deals=[1])


@pytest.mark.parametrize(
    ("learner", "settings", "track"),
    [("ppo", RUN, "rules"), ("expert", {"games": 8, "size": "tiny"}, "key")],
)
def test_steps_are_env_steps_and_a_run_states_them(learner, settings, track):
    run = golf_agents.train(learner, steps=5000, out="run", **settings | {"eval_deals": 5})
    (result,) = golf_agents.benchmark(run, deals=[1])
    assert (result.track, result.env_steps) == (track, Curve.read(run).steps[-1])
    assert 5000 <= result.env_steps < 5450


def test_a_stored_run_resumes_in_decisions_and_its_config_repeats_it():
    shutil.copytree(DATA / "run-0.4.0", "old")
    before = json.loads(Path("old/weights.json").read_text())
    golf_agents.train("ppo", resume="old", steps=before["steps"] + 1)
    after = json.loads(Path("old/weights.json").read_text())
    assert before["env_steps"] > before["steps"] + 1
    assert (after["steps"] > before["steps"], after["budget"]["unit"]) == (True, "decisions")
    golf_agents.train("ppo", config=DATA / "run-0.4.0/config.json", out="again")
    assert json.loads(Path("again/weights.json").read_text())["steps"] == before["steps"]


def test_a_run_that_counts_env_steps_opens_and_resumes_in_them():
    shutil.copytree(DATA / "run-2", "run")
    before = golf_agents.benchmark("run", deals=[1])[0].env_steps
    weights = read_tensors(Path("run/weights.safetensors"))[0]
    golf_agents.train("ppo", resume="run", steps=before)  # which is more than its decisions
    assert all(
        (part == weights[name]).all()
        for name, part in read_tensors(Path("run/weights.safetensors"))[0].items()
    )
    golf_agents.train("ppo", resume="run", steps=before + 1)
    assert golf_agents.benchmark("run", deals=[1])[0].env_steps > before


def test_a_model_under_the_callback_states_its_terms_until_it_learns_on_without_it():
    envs = golf_agents.GolfVecEnv(4, size="tiny")
    model = MaskablePPO(golf_agents.ChainEndsPolicy, envs, n_steps=16, n_epochs=1)
    callback = golf_agents.BenchmarkCallback(deals=range(1, 6))
    model.learn(64, callback).learn(64, callback).save("model")
    results = golf_agents.benchmark([model, "model.zip"], deals=[1])
    assert [(each.track, each.env_steps) for each in results] == [("rules", 128)] * 2
    assert golf_agents.benchmark(model.learn(64), deals=[1])[0].env_steps is None


def test_a_tuning_curve_finishes_on_deals_that_go_on_from_its_first():
    curve = Curve(size="tiny", deals=range(1_000_001, 1_000_011))
    curve.finish("greedy")
    assert curve.finished["deals"] == ["1000001-1010000"]


def test_a_table_has_a_row_for_each_learner_and_a_column_for_each_size_that_the_curves_have():
    for size in ("small", "tiny"):
        for seed, agent in enumerate(["greedy", "chain"]):
            finished(f"{size}-{seed}", agent, 10**6, size, track="rules", count_cards=False)
    folders = sorted(Path().glob("*-?"))
    frame = golf_agents.table(
        {"Mine": folders, "One": "tiny-1", "PPO": "ppo-mlp"}, ["td-mlp"], deals=DEALS
    )
    assert list(frame.index) == ["Mine", "One", "PPO", "td-mlp"]
    assert list(frame.columns) == ["tiny", "small", "track", "unseen", "seeds"]
    (mine,) = golf_agents.benchmark({"Mine": ["small-0", "small-1"]}, deals=DEALS)
    cell = "{:.1f} ({:.1f}, {:.1f})".format(
        mine.percent_of_optimal, *mine.percent_of_optimal_interval
    )
    assert list(frame.loc["Mine"])[1:] == [cell, "rules", "no", "2"]
    assert list(frame.loc["One"])[1:] == ["", "rules", "no", "1"]
    assert list(frame.loc["PPO"])[2:] == ["env", "yes", "5"]


def test_a_table_of_references_has_every_size_and_shows_budgets_that_differ():
    frame = golf_agents.table(references=["ppo-graph-gru", "ppo-mlp", "ppo-ends"])
    assert (frame.index[0], frame.loc["ppo-graph-gru", "tiny"]) == ("ppo-graph-gru", "")
    assert list(frame.loc["ppo-mlp"])[0:4:3] == ["85.2 (82.4, 88.1)", "12.2 (11.2, 13.1)"]
    assert list(frame["env steps"])[1:] == ["1M, 3M, 10M", "1M"]


def test_a_tables_cell_is_marked_if_it_has_a_warning(recwarn):
    for number, agent in enumerate(["greedy", "chain"]):
        finished(f"a-{number}", agent, about={"rate": number})
    frame = golf_agents.table({"A": ["a-0", "a-1"]}, deals=iter(DEALS))
    assert frame.loc["A", "tiny"].endswith(") *")
    assert frame.attrs["notes"][-1].startswith("* A has runs that differ in rate")


def test_the_command_writes_a_table_in_which_names_stay_text(golf):
    finished("a")
    for kind in ("tex", "md", "csv"):
        shown = golf(
            f"table --deals 1-1000 --references ppo-mlp --out t.{kind} --group", f"={ODD_NAME}", "a"
        )
        assert (shown.status, ODD_NAME in shown.out, "on 1,000 deals" in shown.out) == (
            0,
            True,
            True,
        )
    tex = r"={[}50\%\_\$a\textasciicircum{}b\$ \& \{x\} \textless{}b\textgreater{}\textbar{}"
    assert tex + r"\textbackslash{}\textasciitilde{}\# & 5" in Path("t.tex").read_text()
    assert r"| =\[50%\_\$a^b\$ \& {x} \<b\>\|\\\~# " in Path("t.md").read_text()
    with open("t.csv", newline="") as file:
        assert [row["learner"] for row in csv.DictReader(file)] == [f"'={ODD_NAME}", "ppo-mlp"]
    assert b"\r\r" not in Path("t.csv").read_bytes()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("a --deals 1-1000 --out t.docx", "as .tex, .md or .csv"),
        ("a", "so give --deals 1-1000 "),
        ("a --deals 1-999", "1,000 consecutive deals"),
        ("a forced --deals 1-1000", "these curves mix"),
        ("begun", "not a finished curve"),
        ("", "no curves"),
        ("--references nobody", "invalid choice"),
        ("td-mlp", "td-mlp is ambiguous"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(golf, words, cause):
    (
        finished("a"),
        finished("forced", forced_play=True),
        Curve("begun", size="tiny").add(1, "greedy"),
    )
    shutil.copytree("a", "td-mlp")
    assert cause in golf(f"table {words}").complaint


def test_a_figure_has_a_panel_for_each_size_and_takes_a_references_name_for_a_curve():
    runs = [finished("b", size="small"), finished("a")]
    figure = golf_agents.plot_curves({"Mine": runs, "PPO": "ppo-mlp"}, ["td-mlp"])
    assert [axes.get_title() for axes in figure.axes] == ["GolfTiny-v0", "GolfSmall-v0"]
    assert [labels(axes) for axes in figure.axes] == [
        ["Mine", "PPO", "td-mlp", "greedy", "perfect play"]
    ] * 2
    for axes, curve in zip(figure.axes, runs[::-1], strict=True):
        assert axes.lines[0].get_ydata() == pytest.approx(curve.percent_of_optimal)
    assert len(figure.axes[1].get_legend().texts) == 5
    assert len(golf_agents.plot_curves({"Mine": runs}, size="small").axes) == 1


def test_the_usual_references_leave_out_the_memory_rungs():
    usual, named = (
        labels(golf_agents.plot_curves(references=which, size="small").axes[0])[:-2]
        for which in (True, ["ppo-graph-gru"])
    )
    assert (len(usual), named) == (7, ["ppo-graph-gru"])
    assert not {"ppo-graph-gru", "ppo-graph-blind"} & set(usual)
    assert [axes.get_title() for axes in golf_agents.plot_curves("ppo-mlp").axes] == [
        "Golf-v0, deals 1-2000"
    ]
    with pytest.raises(ValueError, match="td-graph-blind has no curve of the full size"):
        golf_agents.plot_curves("td-graph-blind", size="full")


def test_a_figure_draws_in_the_callers_axes():
    runs, figure = [finished("a"), finished("b", size="small")], Figure()
    left, right, other = figure.subplots(1, 3)
    assert golf_agents.plot_curves({"Mine": runs}, ax=[left, right]) is figure
    assert ([len(axes.lines) for axes in figure.axes], len(right.get_legend().texts)) == (
        [3, 3, 0],
        3,
    )
    with pytest.raises(ValueError, match=r"one Axes for each size \(tiny, small\)"):
        golf_agents.plot_curves({"Mine": runs}, ax=other)


def test_under_usetex_no_special_sign_reaches_tex_bare():
    curve = finished("a")
    with matplotlib.rc_context({"text.usetex": True}):
        results = golf_agents.benchmark({"5%_&#": curve}, deals=DEALS)
        for figure in (golf_agents.plot_curves({"5%_&#": curve}), results.ladder()):
            shown = " ".join(text.get_text() for text in figure.findobj(Text))
            assert (r"5\%\_\&\#" in shown, re.findall(r"(?<!\\)[%_&#]", shown)) == (True, [])


@dataclasses.dataclass
class Settings:
    seed: np.int64
    out: Path


def test_about_takes_a_scripts_usual_settings_and_finds_them_unchanged_later():
    about = {
        "config": Settings(np.int64(3), Path("runs")),
        "flags": argparse.Namespace(
            device=torch.device("cpu"), dtype=torch.float32, rate=np.float32(0.5)
        ),
        "network": [torch.nn.Tanh, np.arange(2), {"b", "a"}],
    }
    for steps in (1, 2):
        Curve("a", size="tiny", deals=[1], about=about).add(steps, "greedy")
    assert Curve.read("a").about == {
        "config": {"seed": 3, "out": "runs"},
        "flags": {"device": "cpu", "dtype": "torch.float32", "rate": 0.5},
        "network": ["Tanh", [0, 1], ["a", "b"]],
    }
    with pytest.raises(ValueError, match="the same in the next run"):
        Curve(size="tiny", about={"env": object()})


def test_a_group_that_mixes_prompt_versions_is_refused():
    curves = [finished(name, agent) for name, agent in (("a", "greedy"), ("b", "chain"))]
    for version, curve in enumerate(curves, 2):
        curve.finished["prompt_version"] = version
    with pytest.raises(ValueError, match="mixes prompt versions"):
        golf_agents.benchmark({"A": curves}, deals=DEALS)


def test_a_curve_may_begin_before_training():
    curve = Curve(size="tiny", deals=[1])
    curve.add(0, "greedy")
    assert curve.steps.tolist() == [0]
