"""The figures that the docs give for the reference learners are those of the shipped curves."""

import re
from pathlib import Path

import golf_agents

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
