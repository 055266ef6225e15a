"""The figures that the docs give are those of the shipped curves, optima and agents."""

import re
from pathlib import Path

import numpy as np
import pytest

import golf_agents
from golf_agents.evaluation.estimates.all_deals import optimum_of
from golf_env.variant import Variant

ROOT = Path(__file__).parents[2]


def table_in(page, first_headings):
    """Return the rows of the table that begins with these headings."""
    text = (ROOT / page).read_text(encoding="utf-8")
    _, _, *lines = text[text.index(first_headings) :].partition("\n\n")[0].splitlines()
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def test_the_table_of_references_is_what_golf_table_writes():
    frame = golf_agents.table(references=True)
    assert table_in("docs/your-learner.md", "| | tiny | small |") == list(
        map(list, frame.itertuples())
    )


def test_the_references_skills_are_what_golf_skills_prints():
    expected = [
        [size, row.agent, *map(row.shown, ("which_card", "when_to_stop", "remembering"))]
        for size in ("small", "medium")
        for row in golf_agents.skills(references=True, size=size)
    ]
    assert table_in("docs/what-golf-tests.md", "| Size | Learner | Which card |") == expected


def test_what_each_change_of_learner_is_worth_is_its_paired_difference():
    rows = table_in("docs/what-golf-tests.md", "| Change | From | To |")
    assert rows
    for _, before, after, *cells in rows:
        leads = golf_agents.table(after, baseline=before).loc[f"{after} vs {before}"]
        assert cells == list(leads[["small", "medium", "full"]])


def test_the_readme_shows_what_its_command_prints(golf):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    command, shown = re.search(r"golf (skills .*)\n```\n\n```text\n((?s:.*?))```", readme).groups()
    assert golf(command).out.startswith(shown)


def shown(judged, figure, digits, scale=1):
    numbers = getattr(judged, figure), *getattr(judged, f"{figure}_interval")
    return with_digits(numbers, digits, scale)


def with_digits(numbers, digits, scale):
    return "{} ({}, {})".format(*(f"{scale * number:.{digits}f}" for number in numbers))


def test_the_optima_are_those_that_ship():
    for rules, wins, _ in table_in("docs/solvers.md", "| Rules | Wins % |"):
        assert wins == with_digits(optimum_of(Variant(rules)), 1, 100)
    for size, wins, strokes, _ in table_in("docs/solvers.md", "| Size | Wins % |"):
        assert wins == with_digits(optimum_of(Variant(size=size)), 2, 100)
        assert strokes == with_digits(optimum_of(Variant(size=size), "strokes"), 3, 1)


def test_the_results_of_the_quick_agents_are_what_they_play():
    deals = range(1, 2001)
    *quick, _ = table_in("docs/results.md", "| Agent | Wins % |")  # the expert takes a minute
    for (_, *cells), result in zip(
        quick, golf_agents.benchmark([row[0] for row in quick], deals=deals), strict=True
    ):
        figures = [("win_rate", 2, 100), ("percent_of_optimal", 1), ("mean_strokes", 2)]
        assert cells == [shown(result, *figure) for figure in figures]
    for agent, *cells in table_in("docs/results.md", "| Agent | tiny |"):
        results = [
            golf_agents.benchmark(agent, size=size, deals=deals)[0]
            for size in ("tiny", "small", "medium")
        ]
        assert cells == [shown(result, "win_rate", 2, 100) for result in results]


def test_the_readme_repeats_only_figures_that_stand_elsewhere():
    results = {row[0]: row[1:3] for row in table_in("docs/results.md", "| Agent | Wins % |")}
    for agent, *cells in table_in("README.md", "| Agent | Wins % |"):
        assert cells == results[agent.partition("`")[0]]
    sizes = table_in("README.md", "| Id | Cards |")
    for size, (*_, perfect, greedy) in zip(("tiny", "small", "medium", "full"), sizes, strict=True):
        (result,) = golf_agents.benchmark("greedy", size=size, deals=range(1, 2001))
        rates = [float(cell.rstrip("%")) / 100 for cell in (perfect, greedy)]
        assert np.allclose(rates, [result.optimal_win_rate, result.win_rate], rtol=0, atol=0.00051)


@pytest.mark.parametrize(
    ("waste", "stock", "columns", "chances"),
    [
        (3, [], ([2, 3, 4], [5, 4]), [0, 1, np.nan]),
        (3, [3, 4], ([2], [1, 5]), [0, np.nan, 0.5]),
        (3, [5], ([2], [4]), [1, 0, 0]),
        (3, [1], ([2], [4]), [0, 1, 0]),
    ],
)
def test_the_positions_that_show_the_skills_have_the_values_that_the_page_gives(
    waste, stock, columns, chances
):
    """The chances are for playing each of the two columns, and for drawing."""
    tableau = np.zeros((7, 5), int)
    for place, column in enumerate(columns):
        tableau[place, : len(column)] = column[::-1]
    unseen = np.bincount(np.array(stock, int), minlength=14)[1:]
    obs = {"tableau": tableau.ravel(), "waste": waste, "stock": len(stock), "unseen": unseen}
    mask = np.append((abs(tableau[:, 0] - waste) == 1) & (tableau[:, 0] > 0), bool(stock))
    np.testing.assert_allclose(golf_agents.action_values(obs, mask)[[0, 1, 7]], chances, atol=1e-4)
