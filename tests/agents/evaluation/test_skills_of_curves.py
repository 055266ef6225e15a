"""`finish` stores an agent's skills, and a finished curve then stands for that agent."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from plain_golf import DATA
from sb3_contrib import MaskablePPO

import golf_agents
import golf_env
from golf_agents import Curve
from golf_agents.evaluation.skills import job

FEW = range(1, 6)


@pytest.fixture
def fewer_games(monkeypatch):
    monkeypatch.setitem(job._STANDARD, "tiny", (60, 10))
    monkeypatch.setitem(job._STANDARD, "full", (1, 2))


def finished(folder, agent, first=1, **keywords):
    curve = Curve(folder, size="tiny", deals=range(first, first + 5))
    curve.finish(agent, deals=range(first, first + 5), **keywords)
    return curve


def figures(row):
    return row.metrics(), row.deal_range, row.shuffles, [figures(run) for run in row.runs]


def test_the_standard_games_are_20000_on_every_size():
    standard = [job.standard_games(size) for size in golf_env.SIZES.values()]
    assert [(games.deals[-1], games.shuffles) for games in standard] == [
        (1000, 20),
        (1000, 20),
        (500, 40),
        (40, 500),
    ]


@pytest.mark.parametrize("deals", [None, range(11, 31), [40, 3, 17]])
def test_finished_curves_have_the_skills_of_their_live_agents(deals, fewer_games):
    agents = [
        "ppo" if deals else "random",
        "greedy",
        "chain",
    ]  # `random` plays a subset differently
    for agent in agents:
        finished(f"a-{agent}", agent)
    stored, live = (
        golf_agents.skills({"group": own[1:], "one": own[0]}, size="tiny", deals=deals)
        for own in ([f"a-{agent}" for agent in agents], agents)
    )
    assert list(map(figures, stored)) == list(map(figures, live))
    assert [len(row.runs) for row in stored] == [2, 0]


def test_a_tuning_curve_has_skills_on_tuning_deals_and_other_agents_join_it_there(fewer_games):
    curve = Curve(size="tiny", deals=range(1_000_001, 1_000_011))
    curve.finish("chain")
    stored, live = golf_agents.skills({"stored": curve, "live": "chain"})
    assert (stored.deal_range, figures(stored)) == ("1000001-1000060", figures(live))


def test_the_full_size_stores_skills_only_if_asked(fewer_games):
    curve = Curve(size="full")
    curve.finish("greedy", deals=FEW)
    assert not curve.has_skills
    curve.finish("greedy", deals=range(2, 7), skills=True)
    assert golf_agents.skills(curve)[0].games == 2


@pytest.mark.filterwarnings("ignore")
def test_a_language_model_is_asked_for_the_extra_games_only_if_the_user_says_so(fewer_games):
    asked = []
    agent = golf_agents.TextAgent(lambda prompts: asked.extend(prompts) or ["Hm."] * len(prompts))
    assert not finished("a", agent).has_skills
    assert len(asked) < 30
    (row,) = golf_agents.skills(finished("b", agent, skills=True))
    assert (row.forfeits, row.percent_of_optimal < 5, bool(row.prompt_version)) == (600, True, True)


def test_an_agent_with_its_own_memory_keeps_its_score_on_remembering(fewer_games):
    class Remembers:
        """Counts the cards itself, and lets perfect play use the counts."""

        def __init__(self):
            self.games, self.perfect = {}, golf_agents.load("optimal", size="tiny")

        def act(self, obs, mask, games):
            for row, game in enumerate(games):
                in_view = np.bincount([*obs["tableau"][row], obs["waste"][row]], minlength=14)[1:]
                unseen = self.games.setdefault(game, np.where(np.arange(13) < 5, 4 - in_view, 0))
                unseen[obs["waste"][row] - 1] -= unseen.sum() - obs["stock"][row]
            return self.perfect.act(
                obs | {"unseen": np.array([self.games[g] for g in games])}, mask
            )

    curve = Curve(size="tiny", count_cards=False)
    curve.finish(Remembers(), deals=FEW)
    (row,) = golf_agents.skills(curve)
    assert (row.remembering, row.count_cards) == (100, False)


def test_the_callback_stores_skills_unless_it_is_told_not_to(fewer_games):
    model = MaskablePPO(
        "MultiInputPolicy", golf_agents.GolfVecEnv(4, size="tiny"), n_steps=16, n_epochs=1
    )
    model.learn(64, golf_agents.BenchmarkCallback(deals=FEW, out="a", skills=False))
    model.learn(64, golf_agents.BenchmarkCallback(deals=FEW, out="b")).save("model")
    stored, zipped = golf_agents.skills(["b", "model.zip"])
    assert (Curve.read("a").has_skills, figures(stored)) == (False, figures(zipped))


def test_a_curve_is_still_finished_if_its_skills_are_stopped(fewer_games):
    class Tires:
        def act(self, obs, mask):
            if len(mask) > len(FEW):
                raise KeyboardInterrupt
            return mask.argmax(axis=1)

    with pytest.raises(KeyboardInterrupt):
        finished("a", Tires())
    assert (Curve.read("a").is_finished, Curve.read("a").has_skills) == (True, False)


def test_finishing_again_keeps_a_copy_only_if_skills_would_be_lost(fewer_games):
    for skills in (False, True, True):
        finished("a", "chain", skills=skills)
    assert not list(Path("a").glob("curve-*"))
    finished("a", "chain", skills=False)
    (copy,) = Path("a").glob("curve-*")
    assert Curve.read(copy).has_skills


@pytest.mark.parametrize("sample", ["curve-2", "curve-3"])
def test_an_older_curve_is_told_how_to_get_its_skills_and_that_works(sample, fewer_games):
    shutil.copytree(DATA / sample, "old")
    with pytest.raises(ValueError, match=r"Curve\(folder\).finish\(agent, skills=True\)"):
        golf_agents.skills("old")
    Curve("old").finish("chain", skills=True)
    assert golf_agents.skills("old")[0].when_to_stop == 0


def test_the_saved_sample_has_the_skills_of_its_agent_in_the_standard_games():
    (stored,) = golf_agents.skills(DATA / "curve-4")
    (live,) = golf_agents.skills("chain", size="tiny")
    assert stored.metrics() == pytest.approx(live.metrics())
    assert (stored.games, stored.env_steps, stored.track) == (20_000, 250, "rules")


@pytest.mark.parametrize(
    "change", [{"sums": "AAAA"}, {"shuffles": 19}, {"deals": ["1-999"]}, {"deals": 3}]
)
def test_damaged_skills_are_refused(change):
    document = json.loads((DATA / "curve-4/curve.json").read_text())
    document["finished"]["skills"] |= change
    Path("curve.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match="are damaged"):
        golf_agents.skills("curve.json")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("a --shuffles 3", "with 10 orders of the stock; leave out --shuffles"),
        ("a --deals 1-61", "give --deals 1-60 "),
        ("a tuning", "judge them apart"),
        ("a --size small", "not under standard rules on the small size"),
        ("begun", "not a finished curve"),
        ("--group A a a", "twice"),
        ("", "no agents"),
        ("ppo-mlp", "ppo-mlp ships without skills for Golf-v0; use the small size"),
        ("--references", "no reference ships with skills for Golf-v0"),
        ("a --references td-mlp", "choose from ppo-graph"),
        ("chain --deals 1-50001 --size tiny --shuffles 20", "the most is 1,000,000"),
        ("chain --shuffles 0", "shuffles must be"),
        ("chain --out skills.txt", ".png, .svg or .pdf"),
        ("ppo --size tiny --no-count-cards", "needs 'unseen'"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(golf, words, cause, fewer_games):
    finished("a", "greedy"), finished("tuning", "greedy", first=1_000_001)
    Curve("begun", size="tiny", deals=FEW).add(1, "greedy")
    assert cause in golf(f"skills {words}").complaint


@pytest.mark.filterwarnings("ignore:.*differ in")
def test_a_groups_interval_counts_its_seeds():
    shipped = golf_agents.references("small")
    unlike = [*shipped["ppo-mlp"][:4], shipped["ppo-graph"][4]]
    alike, mixed = golf_agents.skills({"alike": "ppo-mlp", "mixed": unlike})
    assert alike.which_card == pytest.approx(
        np.mean([run.which_card for run in alike.runs]), abs=0.1
    )
    assert np.ptp(mixed.when_to_stop_interval) > 4 * np.ptp(alike.when_to_stop_interval)


@pytest.mark.parametrize("size", ["small", "medium"])
def test_the_references_show_what_each_change_of_learner_does(size):
    rows = {row.agent: row for row in golf_agents.skills(references=True, size=size)}
    assert len(rows) == {"small": 9, "medium": 5}[size]
    plain, blind, graph, planner = (
        rows[n] for n in ("ppo-mlp", "ppo-graph-blind", "ppo-graph", "td-graph")
    )
    assert plain.when_to_stop < 25
    assert plain.remembering_interval[0] < 0 < plain.remembering_interval[1]
    assert blind.remembering == 0
    assert min(graph.remembering_interval[0], rows["ppo-graph-gru"].remembering_interval[0]) > 15
    for skill in ("which_card", "when_to_stop"):
        in_order = [getattr(row, skill) for row in (plain, blind, graph, planner)]
        assert in_order == sorted(in_order)
