import runpy
import sys
from pathlib import Path
from unittest.mock import Mock

import nbformat
import numpy as np
import pytest
import torch
from nbclient import NotebookClient

import golf_agents
from golf_agents.evaluation.skills import job as skills_job

ROOT = Path(__file__).parents[2]


@pytest.fixture
def asked(monkeypatch):
    """Finish each curve on only 500 deals, and note how many the example asked for."""
    counts, finish = [], golf_agents.Curve.finish

    def briefly(curve, agent, deals=range(1, 10_001), **keywords):
        counts.append(len(deals))
        return finish(curve, agent, deals=deals[:500], **keywords)

    monkeypatch.setattr(golf_agents.Curve, "finish", briefly)
    monkeypatch.setitem(skills_job._STANDARD, "tiny", (20, 5))
    return counts


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        (
            "ppo",
            "--steps=100000 --width=64 --envs=128 --minibatch=256 --epochs=2 --learning-rate=0.005",
        ),
        ("dqn", "--steps=80000 --width=64 --envs=128 --minibatch=128 --learning-rate=0.003"),
        ("td", "--steps=20000 --width=64"),
        (
            "ppo",
            "--steps=24000 --network=graph --width=16 --envs=64 "
            "--minibatch=128 --learning-rate=0.006",
        ),
        (
            "td",
            "--steps=14000 --network=graph --blind --width=12 --envs=64 "
            "--rollout=24 --minibatch=32",
        ),
    ],
)
def test_a_single_file_learner_beats_greedy_and_draws_its_curve(
    name, flags, monkeypatch, asked, capsys
):
    monkeypatch.syspath_prepend(ROOT / "docs/examples")
    points = 1 if name == "td" or "graph" in flags else 2
    monkeypatch.setattr(
        sys,
        "argv",
        ["", "--size=tiny", f"--points={points}", "--seed=9", "--out=run", *flags.split()],
    )
    runpy.run_path(str(ROOT / f"docs/examples/single_file_{name}.py"), run_name="__main__")
    (greedy,) = golf_agents.benchmark("greedy", size="tiny", deals=range(1, 2001))
    win_rates = golf_agents.Curve.read("run").win_rate
    assert (len(win_rates), win_rates[-1] > greedy.win_rate_interval[1]) == (points, True)
    (finished,) = golf_agents.benchmark("run", size="tiny", deals=range(1, 501), baseline="greedy")
    assert (asked, finished.win_rate_vs_baseline_interval[0] > 0) == ([10_000], True)
    assert (finished.track, finished.count_cards) == (
        "rules" if name == "td" else "env",
        "blind" not in flags,
    )
    if name == "td":
        frame = golf_agents.Curve.read("run").to_frame()
        assert (frame["afterstates_valued"] > frame["steps"] / 2).all()
    assert "this run loses most on" in capsys.readouterr().out
    assert Path("run/curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("name", "steps"), [("ppo", 200_000), ("dqn", 100_000), ("td", 40_000)])
def test_a_single_file_learner_learns_with_its_own_default_settings(name, steps, asked):
    example = runpy.run_path(str(ROOT / f"docs/examples/single_file_{name}.py"))
    curve = example["train"](example["Config"](steps=steps, points=1), "run")
    (result,) = golf_agents.benchmark(curve, deals=range(1, 501), baseline="greedy")
    assert result.win_rate_vs_baseline_interval[0] > 0


@pytest.mark.parametrize("name", ["ppo", "dqn"])
def test_two_settings_of_a_single_file_learner_get_two_folders(name, monkeypatch, asked):
    monkeypatch.setattr(golf_agents, "plot_curves", Mock())
    for more in ([], ["--learning-rate=0.01"]):
        monkeypatch.setattr(
            sys, "argv", ["", "--steps=512", "--points=1", "--width=4", "--seed=2", *more]
        )
        runpy.run_path(str(ROOT / f"docs/examples/single_file_{name}.py"), run_name="__main__")
    assert sorted(path.name.removeprefix(name) for path in Path("runs").iterdir()) == [
        "-learning_rate=0.01-points=1-steps=512-width=4-tiny-2",
        "-points=1-steps=512-width=4-tiny-2",
    ]


def test_the_graph_network_sees_neither_which_column_nor_which_rank_a_node_is():
    network = runpy.run_path(str(ROOT / "docs/examples/graph_network.py"))["GraphNetwork"]("full")
    obs = golf_agents.positions("full")[:50].observations
    columns = obs["tableau"].reshape(-1, 7, 5)
    mirrored = obs | {
        "tableau": np.where(columns, 14 - columns, 0)[:, ::-1].reshape(-1, 35),
        "waste": 14 - obs["waste"],
        "unseen": obs["unseen"][:, ::-1].copy(),
    }
    (pooled, exposed), (same, reversed_) = network(obs), network(mirrored)
    torch.testing.assert_close((pooled, exposed), (same, reversed_.flip(1)), atol=1e-4, rtol=1e-4)
    alone = network({key: part[7:8] for key, part in obs.items()})[0]
    torch.testing.assert_close(alone, pooled[7:8], atol=1e-4, rtol=1e-4)
    assert not torch.allclose(network(obs | {"unseen": mirrored["unseen"]})[0], pooled, atol=1e-3)


def test_the_notebook_runs_to_its_figure_and_its_learner_beats_chain():
    notebook = nbformat.read(ROOT / "docs/examples/first_curve.ipynb", 4)
    for cell in notebook.cells:  # a shorter run
        cell.source = cell.source.replace("in range(1, 2001):", "in range(1, 601):")
    notebook.cells.insert(0, nbformat.v4.new_code_cell("import gc; gc.disable()  # to save time"))
    notebook.cells.append(
        nbformat.v4.new_code_cell("assert results[0].win_rate > results[1].win_rate")
    )
    NotebookClient(notebook, timeout=600).execute()
    shown = [
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        for kind in output.get("data", ())
    ]
    assert (shown.count("image/png"), shown.count("text/html")) == (1, 3)
