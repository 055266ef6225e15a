"""Skills as people see them: the table, its sentences, the figure, and the head of a review."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.text import Text

import golf_agents
from golf_agents.evaluation.results import SkillRows

GAMES = {"size": "small", "deals": range(1, 101), "shuffles": 10}
FLAGS = "--size small --deals 1-100 --shuffles 10"


@pytest.fixture(scope="module")
def rows():
    return golf_agents.skills(["random", "chain", "ppo"], **GAMES)


def paragraphs(rows):
    return [" ".join(paragraph.split()) for paragraph in str(SkillRows(rows)).split("\n\n")]


def test_the_table_has_each_score_with_its_interval_and_says_what_the_scale_means(rows, golf):
    lines = [re.split("  +", line) for line in str(rows).splitlines()]
    low, high = rows[2].when_to_stop_interval
    assert ["agent", "% of optimal", "which card", "when to stop", "remembering"] in lines
    assert next(line for line in lines if line[0] == "ppo")[3] == (
        f"{rows[2].when_to_stop:.0f} ({low:.0f}, {high:.0f})"
    )
    assert ["0 means", "no wins", "any card", "always plays", "no memory"] in lines
    assert ["100 means", *["perfect"] * 4] in lines
    assert str(rows).startswith(
        "100 deals (1-100) x 10 stock orders, standard rules on the small size"
    )
    assert golf(f"skills random chain ppo {FLAGS}").out == f"{rows}\n"


def test_a_long_name_and_wide_scores_stay_in_one_table_of_80_columns(rows):
    wide = {
        "which_card": -100,
        "which_card_interval": (-200, -100),
        "remembering_interval": (-100, 100),
    }
    shown = str(SkillRows([replace(rows[0], agent="x" * 90, **wide), rows[1]]))
    assert (max(map(len, shown.splitlines())), shown.count("\n-----"), shown.isascii()) == (
        80,
        1,
        True,
    )


def test_a_sentence_names_what_costs_most_and_what_cannot_be_told_from_zero(rows):
    random, chain, ppo = (
        next(p for p in paragraphs(rows) if f"{row.agent} loses" in p) for row in rows
    )
    card, stop = rows[1].which_card_cost, rows[1].when_to_stop_cost
    costs = f"{card:.1f} points of optimal, against {stop:.1f}"
    assert chain.startswith(f'chain loses most on "which card": {costs} on "when to stop".')
    assert chain.endswith('Its score cannot be told from 0 on "when to stop" and "remembering".')
    assert random.startswith('random loses most on "when to stop"')
    assert random.endswith('Its score is below 0 on "when to stop".')
    assert "which card" not in ppo.partition("Its score")[2]
    flawless = replace(rows[2], which_card_cost=0, when_to_stop_cost=0)
    assert any(each.startswith("ppo gave nothing away.") for each in paragraphs([flawless]))


def test_an_absent_score_names_the_agents_that_lack_it(rows):
    lacking = replace(rows[1], remembering=None, absent={"remembering": "of this"})
    assert 'There is no score on "remembering" for chain, because of this.' in paragraphs(
        [rows[0], lacking]
    )
    assert 'There is no score on "remembering", because of this.' in paragraphs([lacking])
    assert "nothing at stake" in [
        text.get_text() for text in SkillRows([lacking]).figure().findobj(Text)
    ]


def test_forfeits_get_a_line_of_their_own_and_a_warning():
    class Quits:
        def act(self, obs, mask):
            return np.where(obs["stock"] == 7, -1, mask.argmax(axis=1))

    with pytest.warns(UserWarning, match="Quits forfeited 1,000"):
        rows = golf_agents.skills(Quits(), **GAMES)
    line = "Quits forfeited 1,000 of its 1,000 games, by giving up or by illegal moves."
    assert f"{line} That costs it 100.0 points." in paragraphs(rows)
    assert ("Quits loses most on forfeits" in str(rows), "Quits *" in str(rows)) == (True, True)
    assert "* Quits forfeited 1,000 of its games." in rows.figure().get_suptitle()
    with pytest.warns(UserWarning, match="forfeited"):
        by_strokes = golf_agents.review(Quits(), objective="strokes", **GAMES)
    assert f"<p>{line}</p>" in by_strokes._repr_html_()


def test_json_the_frame_and_the_metrics_hold_the_same_figures(rows, golf):
    (printed,) = golf(f"skills ppo {FLAGS} --json --jobs 2").rows
    frame = rows.to_frame().set_index("agent")
    assert printed == rows[2].as_dict()
    assert rows[2].metrics().items() <= dict(frame.loc["ppo"]).items()
    assert rows[2].metrics()["which_card_cost_high"] == printed["which_card_cost_interval"][1]
    assert repr(rows[1]).startswith("<Skills of 'chain': which card ")


def test_a_list_that_mixes_games_makes_no_table(rows):
    mixed = SkillRows([rows[0], replace(rows[1], size="tiny")])
    assert str(mixed).startswith("[<Skills of 'random'")
    with pytest.raises(ValueError, match="mixes games"):
        mixed.figure()


def test_the_figure_has_a_bar_and_a_whisker_for_each_agent_and_skill(rows):
    figure = rows.figure()
    assert [axes.get_title() for axes in figure.axes] == [
        "Which card",
        "When to stop",
        "Remembering",
    ]
    for axes, skill in zip(figure.axes, ("which_card", "when_to_stop", "remembering"), strict=True):
        assert [bar.get_width() for bar in axes.patches] == [getattr(row, skill) for row in rows]
        whiskers = [tuple(lines.get_segments()[0][:, 0]) for lines in axes.collections]
        assert whiskers == [pytest.approx(getattr(row, f"{skill}_interval")) for row in rows]
    first = figure.axes[0]
    assert [label.get_text().split()[0] for label in first.get_yticklabels()] == [
        "random",
        "chain",
        "ppo",
    ]
    assert first.yaxis_inverted()
    assert first.patches[0].get_facecolor() != first.patches[2].get_facecolor()
    assert f"{rows[0].when_to_stop:.0f} (off the scale)" in [
        text.get_text() for text in figure.findobj(Text)
    ]


def test_names_stay_text(golf, rows):
    name = "<b>$x$\x1b"
    assert (
        golf(f"skills {FLAGS} --out s.svg --group", name, "greedy", "chain").out.count("\x1b") == 0
    )
    assert "&lt;b&gt;$x$" in Path("s.svg").read_text(encoding="utf-8")
    assert "<b>" not in SkillRows([replace(rows[0], agent=name)])._repr_html_()


def test_references_join_by_name_or_all_together_with_their_terms(golf):
    shown = golf("skills ppo-graph --size small --references ppo-graph td-graph --json").rows
    assert [row["agent"] for row in shown] == ["ppo-graph", "ppo-graph (reference)", "td-graph"]
    assert [
        row["agent"] for row in golf("skills ppo-graph --size tiny --references --json").rows
    ] == ["ppo-graph"]
    blind = golf("skills --references --size small --no-count-cards --json").rows
    assert [row["agent"] for row in blind] == ["ppo-graph-blind", "ppo-graph-gru", "td-graph-blind"]
    text = " ".join(golf("skills --references td-graph --size small").out.split())
    assert re.search(
        r"td-graph trained for 1,0\d\d,\d+ env steps on the rules track, with unseen", text
    )
    assert "A group's intervals count its runs" in text


def test_a_review_shows_the_skills_above_the_kinds_of_mistake(golf, rows):
    printed = golf(f"review ppo {FLAGS} --jobs 1 --report page.html").out
    review = golf_agents.review(["ppo"], **GAMES)
    for text in (printed, Path("page.html").read_text(encoding="utf-8"), review._repr_html_()):
        assert text.index(rows[2].shown("when_to_stop")) < text.index("played too far")
        assert "ppo loses most on" in text
    assert printed.count("% of optimal") == 1
    assert review.to_frame()["remembering"][0] == review[0].as_dict()["skills"]["remembering"]
    assert review[0].skills == rows[2]
