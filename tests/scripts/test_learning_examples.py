import runpy
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import golf_agents

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["ppo", "dqn"])
def test_a_single_file_learner_beats_greedy_and_draws_its_curve(name, monkeypatch):
    monkeypatch.setattr(
        sys, "argv", ["", "--size=tiny", "--steps=150000", "--points=2", "--seed=9", "--out=run"]
    )
    runpy.run_path(str(ROOT / f"docs/examples/single_file_{name}.py"), run_name="__main__")
    (greedy,) = golf_agents.benchmark("greedy", size="tiny", deals=range(1, 2001))
    assert golf_agents.Curve.read("run").win_rate[-1] > greedy.win_rate_interval[1]
    assert Path("run/curve.png").read_bytes().startswith(b"\x89PNG")


def test_the_notebook_runs_to_its_figure_and_its_learner_beats_chain():
    notebook = nbformat.read(ROOT / "docs/examples/first_curve.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell("assert results[0].win_rate > results[1].win_rate"))
    NotebookClient(notebook, timeout=600).execute()
    shown = [
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", ())
        for kind in output.get("data", ())
    ]
    assert (shown.count("image/png"), shown.count("text/html")) == (1, 3)
