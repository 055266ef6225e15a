"""A table or a figure says what it was measured on.

That way, it cannot pass for a protocol result.
"""

import csv
import re
import shlex
from pathlib import Path

import pytest

import golf_agents
from golf_agents import Curve

TUNING = range(1_000_001, 1_001_001)


def finished(folder, deals, steps=200_000, agent="chain"):
    curve = Curve(folder, size="tiny", deals=deals[:1000])
    curve.add(steps, agent)
    curve.finish(agent, deals=deals, env_steps=steps, skills=False)
    return curve


def compiled_text(tex):
    """What LaTeX would print of the notes: their rows, and no comments."""
    return " ".join(re.findall(r"(?m)^\\multicolumn.*\\footnotesize (.*)\} \\\\$", tex))


def test_a_tables_deals_and_budget_reach_every_kind_of_file(golf):
    finished("mine", TUNING)
    for kind in ("tex", "md", "csv"):
        printed = golf(f"table mine --deals 1000001-1001000 --out t.{kind}").out
    with open("t.csv", newline="") as file:
        (row,) = csv.DictReader(file)
    for text in (
        printed,
        compiled_text(Path("t.tex").read_text()),
        Path("t.md").read_text(),
        row["notes"],
    ):
        text = " ".join(text.split())
        assert "the tuning deals 1000001-1001000, and not on the protocol's deals 1-10000" in text
        assert (
            "mine had 200,000 env steps on the tiny size, where the protocol's budget is 1,000,000"
            in text
        )
    assert row["env steps"] == "0.2M"


@pytest.mark.parametrize(
    ("steps", "is_protocols"),
    [(880_000, False), (1_007_616, True), (1_200_000, False), (None, False)],
)
def test_only_the_protocols_budget_goes_without_a_note(steps, is_protocols):
    curve = Curve(size="tiny")
    curve.finish("greedy", env_steps=steps, skills=False)
    frame = golf_agents.table({"Mine": curve})
    about, *others = frame.attrs["notes"]
    assert (
        about
        == "Percent of optimal on 10,000 deals (1-10000) under standard rules, with 95% intervals."
    )
    assert (not others, "env steps" not in frame) == (is_protocols, is_protocols)


def test_a_figure_names_the_curves_that_left_the_protocol():
    curves = {"Tuned": finished("a", TUNING, 10**6), "Short": finished("b", range(1, 1001))}
    notes = " ".join(golf_agents.plot_curves(curves, ["dqn-mlp"]).get_suptitle().split())
    assert "Tuned was judged on the tuning deals 1000001-1001000" in notes
    assert "Short was judged on deals 1-1000, and not on the protocol's deals 1-2000" in notes
    assert ("Short had 200,000" in notes, "Tuned had" in notes, "dqn-mlp" in notes) == (
        True,
        False,
        False,
    )


def test_a_benchmark_and_its_ladder_name_their_deals_and_a_short_budget():
    results = golf_agents.benchmark(finished("mine", TUNING), deals=TUNING)
    for text in (str(results), results.ladder().get_suptitle()):
        assert "1,000 deals (1000001-1001000)" in text
        assert "mine had 200,000 env steps" in text


def test_the_references_with_an_mlp_can_be_told_apart():
    ppo, dqn = (
        golf_agents.plot_curves(references=["ppo-mlp", "dqn-mlp"], size="small").axes[0].lines[:2]
    )
    assert (ppo.get_color() != dqn.get_color(), ppo.get_markevery() != dqn.get_markevery()) == (
        True,
        True,
    )


def test_a_baseline_adds_the_paired_differences_of_the_benchmark(golf):
    frame = golf_agents.table({"Graph": "ppo-graph", "PPO": "ppo-mlp"}, baseline="ppo-mlp")
    (result,) = golf_agents.benchmark("ppo-graph", size="medium", baseline="ppo-mlp")
    lead = result.percent_of_optimal_vs_baseline, *result.percent_of_optimal_vs_baseline_interval
    assert list(frame.index) == ["Graph", "Graph vs PPO", "PPO"]
    assert frame.loc["Graph vs PPO", "medium"] == "{:+.1f} ({:+.1f}, {:+.1f})".format(*lead)
    assert "The differences from PPO are paired by deal." in frame.attrs["notes"]


@pytest.mark.parametrize(
    ("baseline", "names"),
    [
        ("b", ["a", "a vs b", "b"]),
        ("greedy", ["a", "a vs greedy", "b", "b vs greedy"]),
        ("td-mlp", ["a", "a vs td-mlp", "b", "b vs td-mlp", "td-mlp"]),
    ],
)
def test_a_baseline_is_a_learner_an_agent_or_a_reference_that_joins_the_table(
    golf, baseline, names
):
    finished("a", range(1, 1001)), finished("b", range(1, 1001), agent="greedy")
    assert golf(f"table a b --deals 1-1000 --baseline {baseline} --out t.csv").status == 0
    with open("t.csv", newline="") as file:
        assert [row["learner"] for row in csv.DictReader(file)] == names


def test_a_baseline_that_lacks_a_size_leaves_that_difference_out(golf):
    frame = golf_agents.table("ppo-graph", baseline="ppo-graph-blind")
    assert [bool(cell) for cell in frame.loc["ppo-graph vs ppo-graph-blind"][:2]] == [False, True]
    finished("a", range(1, 1001))
    assert "no curve of the same size" in golf("table a --baseline ppo-graph-blind").complaint
    assert "none of a" in golf("table a --baseline nobody").complaint


@pytest.mark.parametrize(
    ("own", "shared"),
    [(range(9001, 11_001), "9001-10000"), ([7, 20_000, 101, 102], "7-7, 101-102")],
)
def test_the_deals_that_a_refusal_advises_serve_all_the_curves(golf, own, shared):
    finished("mine", own)
    line = "benchmark mine --baseline dqn-mlp"
    advice = shlex.split(re.search(r"give (--deals .*) \(deals=", golf(line).complaint)[1])
    assert advice == ["--deals", shared]
    assert golf(line, *advice).status == 0


def test_curves_with_no_deals_in_common_are_not_sent_round_in_a_circle(golf):
    finished("mine", TUNING)
    for more in ("", "--deals 1000001-1001000"):
        complaint = golf(f"benchmark mine --baseline dqn-mlp {more}").complaint
        assert "finish them all on the same deals" in complaint
        assert "give --deals" not in complaint
