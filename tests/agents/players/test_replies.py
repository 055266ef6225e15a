"""Every paid reply is kept, belongs to one model, and can be audited."""

import json
import re
import runpy
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from plain_golf import DATA
from plain_reader import as_greedy, from_the_key

import golf_agents
from golf_agents import TextAgent

pytestmark = pytest.mark.filterwarnings("ignore:.*unreadable")
SUITE = golf_agents.positions("tiny")[:120]
FLAKY = """
import json, os, sys
import golf_agents

def ask(prompts):
    for prompt in prompts:
        with open("paid.jsonl", "a+") as log:
            log.seek(0)
            count = len(log.readlines())
            if count == int(sys.argv[1]):
                raise ConnectionError("rate limit")
            if count >= int(sys.argv[2]) and prompt is prompts[0]:
                os._exit(9)
            log.write(json.dumps(prompt) + "\\n")
        yield "Answer: draw"

golf_agents.positions("tiny")[:60].score(\
golf_agents.TextAgent(ask, name="flaky", batch_size=8, replies="r"))
"""


class Asked(list):
    def __call__(self, prompts):
        self.extend(prompts)
        return list(map(as_greedy, prompts))


def test_a_flaky_api_is_paid_once_for_each_prompt_that_it_answers(monkeypatch):
    Path("flaky.py").write_text(FLAKY)
    monkeypatch.setattr(sys, "argv", ["", "13", "99"])
    with pytest.raises(ValueError, match="rate limit"):
        runpy.run_path("flaky.py")
    assert (
        subprocess.run([sys.executable, "flaky.py", "99", "30"], capture_output=True).returncode
        == 9
    )
    sys.argv[1] = "99"
    runpy.run_path("flaky.py")
    prompts = [record["prompt"] for record in SUITE[:60].to_records()]
    assert Counter(map(json.loads, Path("paid.jsonl").read_text().splitlines())) == Counter(prompts)


def test_a_reply_of_none_is_unreadable_and_is_asked_for_again_by_later_work():
    def score(*said):
        return SUITE[:3].score(TextAgent(lambda prompts: said, name="model", replies="r.jsonl"))

    assert score(None, "", "draw").unreadable == 2 / 3
    assert score("Answer: draw").replies == ["Answer: draw", "", "draw"]


def test_a_file_of_replies_needs_a_name():
    with pytest.raises(ValueError, match="needs a name="):
        TextAgent(Asked(), replies="r.jsonl")


def test_ones_own_loop_reads_the_file_once_and_gets_a_fresh_sample_each_time(monkeypatch):
    asked, position = (
        Asked(),
        ({name: part[0] for name, part in SUITE.observations.items()}, SUITE.masks[0]),
    )
    first = TextAgent(asked, name="model", replies="r.jsonl", size="tiny")
    first.act(*position), first.act(*position)
    second = TextAgent(asked, name="model", replies="r.jsonl", size="tiny")
    monkeypatch.setattr("golf_agents.storage.results_file.read_results", None)
    assert (len({second.act(*position) for _ in range(5)}), len(asked)) == (1, 5)


def test_a_transcript_keeps_everything_and_serves_later_work(capsys):
    agent = TextAgent(asked := Asked(), name="model", replies="replies.jsonl")
    for count in (50, 120, 120):
        score = SUITE[:count].score(agent)
        assert f"model will be asked for about {count} replies" in capsys.readouterr().err
    prompts = [record["prompt"] for record in SUITE.to_records()]
    assert (asked, score.replies) == (prompts, list(map(as_greedy, prompts)))
    lines = [
        json.loads(line)["result"] for line in Path("replies.jsonl").read_text().splitlines()[1:]
    ]
    assert lines == [{"prompt": prompt, "reply": as_greedy(prompt)} for prompt in prompts]
    with pytest.raises(ValueError, match=r"another job.*model"):
        SUITE.score(TextAgent(asked, name="other", replies="replies.jsonl"))
    with pytest.raises(ValueError, match="no folder"):
        TextAgent(asked, name="model", replies="nowhere/replies.jsonl")


def test_a_transcript_serves_games_and_the_notice_is_about_right(capsys):
    asked, games = Asked(), {"size": "small", "deals": range(1, 6), "shuffles": 30}
    review = golf_agents.review(TextAgent(asked, name="m", replies="r.jsonl"), **games)
    said = int(re.search(r"about ([\d,]+) replies", capsys.readouterr().err)[1].replace(",", ""))
    (result,) = golf_agents.benchmark(TextAgent(asked, name="m", replies="r.jsonl"), **games)
    assert review.replies == result.replies == len(asked) == pytest.approx(said, rel=0.25)


@pytest.mark.parametrize("sample", ["replies-0.4.0", "transcript-1"])
def test_saved_replies_still_open(sample):
    asked, file = Asked(), shutil.copy(next((DATA / sample).glob("*.jsonl")), ".")
    score = SUITE[:5].score(TextAgent(asked, name="saved", replies=file))
    assert (score.replies[:3], len(asked)) == (["Answer: draw"] * 3, 2)


def test_the_lenient_figure_shows_what_a_model_loses_by_its_form():
    def ask(prompts):
        return [
            from_the_key(prompt) + " (surely)" * (place % 2) for place, prompt in enumerate(prompts)
        ]

    score, greedy = SUITE.score(TextAgent(ask)), SUITE.score("greedy")
    assert (score.accuracy, score.lenient_accuracy, score.lenient_accuracy_interval[1]) == (
        0.5,
        1,
        1,
    )
    assert (score.greedy_accuracy, score.greedy_given_away) == (greedy.accuracy, greedy.given_away)
    assert f"(greedy: {greedy.accuracy:.1%})" in repr(score)
    assert (greedy.lenient_accuracy, greedy.replies, "replies" in score.as_dict()) == (
        None,
        None,
        False,
    )


def test_copying_the_first_legal_move_scores_nothing_where_only_a_draw_is_best():
    kinds = Counter()
    for values in SUITE.action_values.tolist():
        are_best = {value == np.nanmax(values) for value in values[:7] if not np.isnan(value)}
        kinds[
            "which card" if len(are_best) == 2 else "any card" if True in are_best else "draw"
        ] += 1
    found = SUITE.score("greedy").by_decision
    assert {kind: own["positions"] for kind, own in found.items()} == kinds
    assert (
        found["any card"]["accuracy"],
        found["draw"]["accuracy"],
        found["any card"]["given_away"],
    ) == (
        1,
        0,
        0,
    )


def test_a_paired_comparison_is_narrower_than_either_score():
    suite = golf_agents.positions("tiny")[:2000]
    chain, greedy = suite.score("chain"), suite.score("greedy")
    gain, back = chain.versus(greedy), greedy.versus(chain)
    assert gain.accuracy == pytest.approx(chain.accuracy - greedy.accuracy)
    assert gain.given_away == pytest.approx(chain.given_away - greedy.given_away)
    best = np.nanmax(suite.action_values, 1)
    own, other = (
        suite.action_values[range(2000), score.actions] == best for score in (chain, greedy)
    )
    sums = np.bincount(
        np.unique(suite.layouts, return_inverse=True)[1], 1.0 * own - other - gain.accuracy
    )
    margin = 1.96 * sums.std(ddof=1) * len(sums) ** 0.5 / 2000
    assert gain.accuracy_interval == pytest.approx(
        (gain.accuracy - margin, gain.accuracy + margin), abs=1e-4
    )
    assert back.given_away_interval == pytest.approx(
        [-end for end in gain.given_away_interval[::-1]]
    )
    with pytest.raises(ValueError, match="same positions"):
        chain.versus(SUITE.score("greedy"))


def test_the_command_compares_with_a_baseline_and_puts_greedy_beside_a_model(golf):
    Path("model.py").write_text(
        "import golf_agents\n"
        "def make(): return golf_agents.TextAgent(lambda asked: ['draw!?'] * len(asked))"
    )
    line = "positions model.py:make --baseline chain --size tiny --first 120"
    (row,), shown = golf(line, "--json").rows, golf(line).out
    gain = row["accuracy"] - SUITE.score("chain").accuracy
    assert (row["vs_baseline"]["baseline"], row["vs_baseline"]["accuracy"]) == (
        "chain",
        pytest.approx(gain),
    )
    assert re.search(rf"minus chain.*\n.*\nmodel.py:make +{100 * gain:+.1f} \(", shown)
    assert all(
        words in shown for words in ("\ngreedy  ", "reads no card", "which card", "read leniently")
    )
    assert "greedy" not in golf("positions chain --size tiny --first 9").out


def test_a_paired_interval_stays_within_what_is_possible(capsys):
    suite = golf_agents.positions("tiny")[:1]
    wrong = golf_agents.TextAgent(lambda prompts: ["no move"] * len(prompts))
    best, none = suite.score("optimal"), suite.score(wrong)
    assert best.versus(none).accuracy_interval == none.versus(best).accuracy_interval == (-1, 1)
    assert "asked for one reply" in capsys.readouterr().err
