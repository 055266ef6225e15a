import inspect
import pickle
import re
import sys
from pathlib import Path

import pytest

import golf_agents
import golf_env

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="module")
def results():
    agents = {"<b>": "chain", "both": ["greedy", "random"]}
    return golf_agents.benchmark(agents, size="tiny", deals=range(1, 1001))


def test_results_are_a_list_and_a_tidy_frame(results):
    frame = results.to_frame()
    assert (isinstance(results, list), frame["agent"].tolist(), frame["runs"].tolist()) == (
        True,
        ["<b>", "both"],
        [1, 2],
    )
    ends = frame[["percent_of_optimal_low", "percent_of_optimal_high"]].to_numpy().tolist()
    assert ends == [list(result.percent_of_optimal_interval) for result in results]
    assert not any(isinstance(cell, list | tuple | dict) for cell in frame.to_numpy().ravel())
    assert (
        "adjusted_win_rate" in frame,
        "both" in frame.to_markdown(),
        "both" in frame.to_latex(),
    ) == (
        False,
        True,
        True,
    )


def test_results_show_as_a_table_a_ladder_and_a_report(results):
    results = pickle.loads(pickle.dumps(results))
    results.reverse()
    page = results._repr_html_()
    assert (
        "<b>" in page,
        page.index("both") < page.index("&lt;b&gt;"),
        len(repr(list(results))) < 250,
    ) == (
        False,
        True,
        True,
    )
    ladder = results.ladder()
    assert [label.get_text() for label in ladder.axes[0].get_yticklabels()][:2] == ["both", "<b>"]
    assert ladder._repr_png_().startswith(b"\x89PNG")
    results.report("report.html")
    assert f"{100 * results[1].win_rate:.2f}" in Path("report.html").read_text(encoding="utf-8")


def test_reviews_have_a_frame_and_a_report_that_pictures_each_blunder_once():
    reviews = golf_agents.review(["greedy", "chain"], range(1, 3), size="small")
    frame = reviews.to_frame()
    assert frame["mean_given_away_high"].tolist() == [
        review.mean_given_away_interval[1] for review in reviews
    ]
    assert frame["another_line_given_away"][0] == reviews[0].given_away_by_kind["another line"]
    assert reviews[1].to_frame()["agent"].tolist() == ["chain"]
    reviews[0].report("review.html")
    blunders = re.findall(
        r"On (deal \d) it chose to ([^,.]+).*Better: (.+)\.",
        Path("review.html").read_text(encoding="utf-8"),
    )
    assert 1 < len(set(blunders)) == len(blunders) < len(list(reviews[0].mistakes()))


def test_every_public_name_is_listed_has_an_example_and_is_in_the_docs():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert {"BenchmarkCallback", "Curve", "benchmark"} <= set(dir(golf_agents))
    for name in dir(golf_agents):
        assert re.search(
            rf"\n.*golf_agents\.{'benchmark' if name == 'Agent' else name}\b",
            inspect.getdoc(getattr(golf_agents, name)),
        ), name
    assert "def act" in golf_agents.Agent.act.__doc__
    assert [name for name in (*dir(golf_agents), *golf_env.__all__) if f"`{name}" not in page] == []


def test_a_frame_without_pandas_names_the_extra_to_install(results, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="needs the 'frames' extra"):
        results.to_frame()
