"""Stored games stand only for an agent that is shown to be the same."""

import json
import shutil
from pathlib import Path

import pytest

import golf_agents
from golf_agents.data import DATA
from golf_agents.storage.results_file import ResultsFile

AGENT = """from pathlib import Path
class A:
    def act(self, obs, mask):
        return mask.argmax(1) if Path("eager").exists() else 7 - mask[:, ::-1].argmax(1)
"""


def keys():
    return [json.loads(line).get("key") for line in Path("r.jsonl").read_text().splitlines()[1:]]


def test_the_games_of_ones_own_code_are_never_stored_or_reused(golf):
    Path("a.py").write_text(AGENT)
    line = "benchmark a.py:A --size tiny --deals 1-50 --json --results r.jsonl"
    assert golf(line).rows[0]["strokes_vs_baseline"] > 0
    Path("eager").touch()
    assert golf(line).rows[0]["strokes_vs_baseline"] == 0
    assert [key.split()[0] for key in keys()] == ["greedy"]


def test_a_stopped_benchmark_goes_on_with_its_built_in_agents_and_leaves_nothing_behind(
    monkeypatch, capsys
):
    class Own:
        stops = True

        def act(self, obs, mask):
            if self.stops:
                raise KeyboardInterrupt
            return mask.argmax(1)

    with pytest.raises(KeyboardInterrupt):
        golf_agents.benchmark(["chain", Own()], size="tiny", deals=range(1, 2002))
    Own.stops = False
    monkeypatch.setattr("golf_agents.players.baselines.ChainAgent.choose", None)
    chain, own = golf_agents.benchmark(["chain", Own()], size="tiny", deals=range(1, 2002))
    assert (chain.strokes_vs_baseline < 0, own.strokes_vs_baseline) == (True, 0)
    assert (
        "Going on from the 2 results" in capsys.readouterr().err,
        list(Path("cache").glob("*.jsonl")),
    ) == (True, [])


def test_games_serve_only_the_release_the_weights_and_the_settings_that_played_them(
    golf, monkeypatch
):
    line = (
        "benchmark w.safetensors --baseline w.safetensors --size tiny --deals 1-9 --results r.jsonl"
    )

    def plays_again():
        before = keys() if Path("r.jsonl").exists() else []
        said = golf(line).err
        assert keys()[: len(before)] == before
        assert ("Going on from" in said) == (keys() == before)
        return keys() != before

    for suffix in (".json", ".safetensors"):
        shutil.copy(DATA / f"ppo-standard{suffix}", f"w{suffix}")
    assert [plays_again(), plays_again()] == [True, False]
    monkeypatch.setattr("golf_agents.players.loading.names._SOURCES", "another release")
    assert plays_again()
    Path("w.json").write_text(
        Path("w.json").read_text().replace('"count_cards": true', '"count_cards": false')
    )
    assert plays_again()
    shutil.copy(DATA / "ppo-wrap.safetensors", "w.safetensors")
    assert [plays_again(), plays_again()] == [True, False]


def test_an_expert_has_other_stored_games_for_another_budget():
    golf_agents.benchmark(["expert@0", "expert@1"], size="tiny", deals=[1], results="r.jsonl")
    assert len(set(keys())) == 3


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-1] + ("A" if text[-1] != "A" else "B"), lambda text: text[:-1]]
)
@pytest.mark.parametrize("marker", ['"outcomes": "', '"seconds": 0', '"check": "', '{"key'])
def test_a_damaged_line_is_named_and_played_again(golf, damage, marker):
    line = "benchmark greedy --deals 1-20 --json --results r.jsonl"
    expected = golf(line).rows[0]["mean_strokes"]
    text = Path("r.jsonl").read_text()
    place = text.index(marker) + len(marker) + 1
    Path("r.jsonl").write_text(damage(text[:place]) + text[place:])
    outcome = golf(line)
    assert (outcome.rows[0]["mean_strokes"], "damaged at line 2" in outcome.err) == (expected, True)


def test_of_two_jobs_that_begin_one_file_together_only_the_first_gets_in():
    wrap, standard = (
        ResultsFile(Path("r.jsonl"), {"rules": rules}) for rules in ("wrap", "standard")
    )
    wrap.add({"a": 1})
    with pytest.raises(ValueError, match="another job"):
        standard.add({"b": 2})
    assert [json.loads(line).get("key") for line in Path("r.jsonl").read_text().splitlines()] == [
        None,
        "a",
    ]


def test_results_need_no_cache_folder(golf, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("GOLF_CACHE_DIR", "file/cache")
    kept, passing = (
        golf("benchmark greedy --deals 1-3 --results r.jsonl"),
        golf("benchmark greedy --deals 1-3"),
    )
    assert (kept.status, kept.err, passing.status, "cannot resume" in passing.err) == (
        0,
        "",
        0,
        True,
    )


@pytest.mark.parametrize("flags", ["--no-count-cards", "--forced-play", "--rules wrap", "--seed 1"])
def test_stored_games_serve_no_other_setting(golf, flags):
    line = "benchmark random --deals 1-3 --results r.jsonl"
    assert golf(line).status == 0
    assert "another job" in golf(f"{line} {flags}").complaint


def test_games_that_were_stored_without_luck_are_played_again_for_it(golf):
    line = "benchmark chain --deals 1-5 --json"
    golf(line, "--results", "r.jsonl")
    stored, fresh = (
        golf(line, "--adjust-luck", *more).rows[0] for more in (["--results", "r.jsonl"], [])
    )
    assert stored["adjusted_win_rate_interval"] == fresh["adjusted_win_rate_interval"]


@pytest.mark.parametrize("name", ["chain", "ppo"])
def test_a_built_in_agents_stored_games_are_not_played_again(golf, monkeypatch, name):
    line = f"benchmark {name} --deals 1-3 --json --results r.jsonl"
    first = golf(line).rows
    monkeypatch.setattr("golf_agents.evaluation.play.play_games", None)
    assert golf(line).rows == first
