"""What is judged is what the caller stated, and each refusal's advice leads out."""

import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

import golf_agents
import golf_env
from golf_agents import Curve, benchmark
from golf_env.system.compiled import digest_sources

FEW = range(1, 21)


class Leftmost:
    def act(self, obs, mask):
        return mask.argmax(axis=1)


ENVS = {
    "single": lambda **game: gymnasium.make("GolfTiny-v0", **game),
    "batch": lambda **game: gymnasium.make_vec("GolfTiny-v0", 2, **game),
    "sync": lambda **game: gymnasium.make_vec("GolfTiny-v0", 2, "sync", **game),
}


@pytest.mark.parametrize("kind", ENVS)
@pytest.mark.parametrize("judge", [benchmark, golf_agents.review, golf_agents.skills])
def test_the_starts_of_an_env_are_deals_that_ones_own_agent_trained_on(kind, judge):
    env = ENVS[kind](starts=range(11, 41))
    with pytest.raises(ValueError, match=r"trained on \d+ of the default deals") as refusal:
        judge([Leftmost()], env=env)
    first = int(re.search(r'deals="(\d+)-', str(refusal.value))[1])
    assert not judge([Leftmost()], env=env, deals=range(first, first + 2))[0].warnings
    with pytest.warns(UserWarning, match="trained on 10 of these 20 deals"):
        mine, chain = judge([Leftmost(), "chain"], env=env, deals=FEW)
    assert (len(mine.warnings), chain.warnings) == (1, ())


def test_a_curve_moves_away_from_the_starts_that_its_env_is_given_later():
    env = gymnasium.make("GolfTiny-v0")
    curve = Curve("a", env=env)
    env.unwrapped.set_starts(FEW)
    curve.add(1, Leftmost())
    curve.finish(Leftmost(), skills=False)
    assert (curve.deals, curve.finished["deals"]) == (("2000001-2002000",), ["2000001-2010000"])


@pytest.mark.parametrize("reward", ["win", "strokes", "activity", "blend"])
def test_successors_pay_what_their_env_pays(reward):
    env = gymnasium.make("GolfTiny-v0", reward=reward)
    obs, _ = env.reset(options={"board": "Talon:\nFoundations: 3H\n2S\n:\n:\n:\n"})
    assert golf_env.successors(obs, 0, env=env).rewards.tolist() == [env.step(0)[1]]
    assert golf_env.successors(obs, 0, "activity", env=env).rewards.tolist() == [110]


def test_a_curve_is_not_finished_on_default_deals_that_an_inner_agent_trained_on():
    inner = golf_agents.load("chain", size="tiny")
    inner.golf_origin = replace(inner.golf_origin, variants={inner.variant}, starts={"1-9"})
    with pytest.raises(ValueError, match="trained on 9 of the default deals"):
        Curve(size="tiny").finish(SimpleNamespace(act=inner.act))


def test_a_teacher_that_never_plays_has_no_say_in_the_game():
    student = Leftmost()
    student.teacher = golf_agents.load("ppo", rules="wrap")
    (result,) = benchmark(student, deals=FEW)
    assert (result.rules, result.warnings) == ("standard", ())


@pytest.mark.parametrize("judge", [benchmark, golf_agents.review, golf_agents.skills])
def test_an_agent_that_plays_through_a_loaded_agent_is_not_judged_on_another_game_in_silence(judge):
    hidden = [golf_agents.load("chain", size="tiny")]
    obs, info = gymnasium.make("GolfTiny-v0").reset(seed=0)

    def act(_, mask):
        hidden[0].act(obs, info["action_mask"])
        return mask.argmax(axis=1)

    agents, games = [SimpleNamespace(act=act)], {"deals": [1], "shuffles": 1}
    with pytest.raises(
        ValueError, match=r"plays through an agent for .* tiny size.*state the size"
    ):
        judge(agents, **games)
    assert judge(agents, size="tiny", **games)[0].warnings == ()
    with pytest.warns(UserWarning, match="made for standard rules on the tiny size"):
        judge(agents, size="small", **games)


@pytest.mark.parametrize("count_cards", [True, False])
def test_an_error_in_act_says_what_act_was_given(count_cards):
    one_at_a_time = SimpleNamespace(act=lambda obs, mask: obs["tableau"].reshape(7, 5))
    with pytest.raises(
        ValueError, match=r"given a batch.*tableau \(20, 35\).*mask \(20, 8\)"
    ) as error:
        benchmark(one_at_a_time, size="tiny", deals=FEW, count_cards=count_cards)
    assert ("unseen (20, 13)" in str(error.value)) == count_cards


def test_the_digest_that_names_stored_games_follows_every_source(tmp_path):
    (package := tmp_path / "some_package/inner").mkdir(parents=True)
    (package.parent / "__init__.py").touch()
    sys.path.append(str(tmp_path))
    digests = set()
    for source in ("a = 1", "a = 2"):
        (package / "agent.py").write_text(source)
        digests.add(digest_sources({"some_package": ["**/*.py"]}))
    assert len(digests) == 2


def seeds(steps, **settings):
    curves = []
    for seed, (agent, own_steps) in enumerate(
        zip(["random", "greedy", "chain"], steps, strict=True)
    ):
        config = {"seed": seed} | {name: f"{value}-{seed}" for name, value in settings.items()}
        curves.append(Curve(size="tiny", about={"config": config}))
        curves[-1].finish(agent, deals=range(1, 1001), env_steps=own_steps, skills=False)
    return curves


def test_seeds_that_had_the_same_time_are_a_group_that_shows_its_range():
    group = {"Mine": seeds([600_000, 1_000_000, 960_000])}
    assert "Mine trained for 600,000 to 1,000,000 env steps" in str(benchmark(group, deals=FEW))
    frame = golf_agents.table(group, deals=range(1, 1001))
    assert frame.loc["Mine", "env steps"] == "0.6M to 1M"
    assert "Mine had 600,000 to 1,000,000 env steps" in frame.attrs["notes"][-1]


def test_the_advice_on_unlike_budgets_leads_out():
    short, *long = seeds([400_000, 1_000_000, 960_000])
    with pytest.raises(ValueError, match="a group of its own, and a single run on its own"):
        benchmark({"Mine": [short, *long]}, deals=FEW)
    assert len(benchmark({"short": short, "long": long}, deals=FEW)) == 2


def test_what_only_names_a_run_is_no_difference_between_seeds():
    labels = dict.fromkeys(["run_name", "exp_name", "log_dir", "wandb_id", "tensorboard_log"], "a")
    assert benchmark({"Mine": seeds([9] * 3, **labels)}, deals=FEW)[0].warnings == ()
    with pytest.warns(UserWarning, match="differ in network_name, and not only"):
        benchmark({"Mine": seeds([9] * 3, network_name="a", **labels)}, deals=FEW)


@pytest.mark.parametrize(("typed", "counts"), [("101,205,317", [1, 3]), ("1-1,024", [1024])])
def test_the_advice_on_commas_works_in_a_shell(golf, typed, counts):
    advice = golf(f"benchmark greedy --size tiny --deals {typed}").complaint
    ways = re.findall(r'(?<=write )[\d-]+|"[^"]+"', advice)
    words = [shlex.split(way if "-" in way or " " in way else f"{way}-{way}") for way in ways]
    assert [
        golf("benchmark greedy --size tiny --json --deals", *w).rows[0]["deals"] for w in words
    ] == counts


@pytest.mark.filterwarnings("ignore")
def test_a_part_of_a_curves_deals_is_not_said_to_hold_all_its_forfeits():
    quitter = SimpleNamespace(act=lambda obs, mask: np.full(len(mask), -1))
    curve = Curve(size="tiny")
    curve.finish(quitter, deals=FEW, skills=False)
    whole, part = (benchmark(curve, deals=deals)[0].warnings for deals in (FEW, FEW[:5]))
    assert whole == ("forfeited 20 of its games",)
    assert part[0].startswith("forfeited 20 of its games on all the deals of its curve")


def test_a_curve_in_memory_goes_back_and_writes_no_copy():
    curve = Curve(size="tiny", deals=FEW)
    curve.add(20, "greedy")
    with pytest.warns(UserWarning, match="goes back to 10$"):
        curve.add(10, "chain")
    assert (curve.steps.tolist(), list(Path().glob("*.json"))) == ([10], [])
