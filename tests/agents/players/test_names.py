"""What a name stands for, and what goes with an agent to the place where it plays."""

import os
import pickle
import shutil
import sys
from pathlib import Path
from types import ModuleType

import cloudpickle
import gymnasium
import numpy as np
import pytest
import threadpoolctl
from stable_baselines3 import PPO

import golf_agents
from golf_agents.data import DATA
from golf_agents.players.expert import DEFAULT_BUDGET
from golf_agents.players.loading.meanings import Kind, meanings_of, names_a_file
from golf_agents.players.loading.names import resolve
from golf_agents.storage.tensor_files import write_tensors
from golf_env.variant import Variant

TINY = {"size": "tiny", "deals": range(1, 4)}
AGENT = "class A:\n def act(self, obs, mask): return mask.argmax(1)\n"


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()


def test_only_an_agents_file_counts_as_one():
    touch(
        "a.py",
        "b.zip",
        "c.safetensors",
        "run/weights.safetensors",
        "ppo/weights.safetensors",
        "d.txt",
    )
    files = ["a.py:A", "b.zip", "c.safetensors@20", "run", "run@0"]
    others = ["ppo", "d.txt", "e.py:A", "e.zip", "1-5"]
    assert [name for name in files + others if names_a_file(name)] == files


def test_a_name_has_each_meaning_that_the_files_give_it():
    touch(*(f"{name}/curve.json" for name in ("own", "run", "model", "chain")))
    touch("run/weights.safetensors", "model.zip")
    expected = {
        "own": [Kind.CURVE],
        "run/curve.json": [Kind.CURVE],
        "run": [Kind.WEIGHTS],
        "model": [Kind.CURVE, Kind.ZIP],
        "chain": [Kind.BUILT_IN, Kind.CURVE],
        "none.json": [],
    }
    assert {
        name: [each.kind for each in meanings_of(name).values()] for name in expected
    } == expected


def test_a_shipped_agent_is_no_run_but_a_copy_of_it_is():
    for suffix in (".json", ".safetensors"):
        shutil.copy(DATA / f"ppo-standard{suffix}", f"copy{suffix}")
    shipped, own = (resolve(name, Variant()).origin for name in ("ppo", "copy.safetensors"))
    assert (shipped.curve, shipped.checksum, own.curve) == (
        None,
        own.checksum,
        Path("copy.safetensors").absolute(),
    )


def test_weights_must_be_of_the_network_that_their_description_names():
    shutil.copy(DATA / "ppo-standard.json", "w.json")
    write_tensors(Path("w.safetensors"), {"other.weight": np.zeros(1, np.float32)})
    with pytest.raises(ValueError, match="does not hold the network"):
        golf_agents.load("w.safetensors")


def test_an_experts_budget_is_in_its_checksum_unless_it_is_the_default():
    names = ["expert", f"expert@{DEFAULT_BUDGET}", "expert@0", "expert@1"]
    plain, default, *others = (resolve(name, Variant()).origin.checksum for name in names)
    assert (plain == default, len({plain, *others})) == (True, 3)


def test_an_agent_beside_a_curve_has_that_curve():
    golf_agents.Curve("mine", **TINY).add(5, "greedy")
    Path("mine/a.py").write_text(AGENT), Path("b.py").write_text(AGENT)
    curves = [
        resolve(name, Variant(), is_loaded=True).origin.curve for name in ("mine/a.py:A", "b.py:A")
    ]
    assert curves == [Path("mine").absolute(), None]


def test_a_module_that_was_written_a_moment_ago_is_found(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    with pytest.raises(ValueError, match="cannot load just_written:A"):
        golf_agents.load("just_written:A")
    was = Path.cwd().stat()
    Path("just_written.py").write_text(AGENT)
    os.utime(Path.cwd(), ns=(was.st_atime_ns, was.st_mtime_ns))  # as a coarse clock leaves it
    assert golf_agents.load("just_written:A").act({}, np.array([[0, 1]])) == [1]


def test_a_class_in_a_notebook_can_be_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
    exec(AGENT, vars(sys.modules["__main__"]))
    assert golf_agents.benchmark("__main__:A", **TINY)[0].strokes_vs_baseline == 0


def test_a_worker_makes_an_agent_once_for_all_its_tasks_and_keeps_only_the_last():
    first, second = (resolve("chain", Variant()) for _ in range(2))

    def arrive(recipe):
        return pickle.loads(cloudpickle.dumps(recipe)).agent(0)

    agent = arrive(first)
    assert (arrive(first) is agent, arrive(second) is agent, arrive(first) is agent) == (
        True,
        False,
        False,
    )


def test_an_agent_plays_on_one_thread_but_a_language_model_keeps_them_all():
    seen = []

    def note():
        seen.append(
            {
                pool["num_threads"]
                for pool in threadpoolctl.threadpool_info()
                if pool["user_api"] == "blas"
            }
        )

    class Network:
        def act(self, obs, mask):
            note()
            return mask.argmax(1)

    def model(prompts):
        note()
        return ["Answer: draw"] * len(prompts)

    with threadpoolctl.threadpool_limits(2):
        for agent, threads in ((Network(), 1), (golf_agents.TextAgent(model), 2)):
            golf_agents.positions("tiny")[:1].score(agent)
            assert seen[-1] == {threads}


@pytest.mark.parametrize(
    ("own", "sizes"), [("", [500, 100]), (" games_per_task = 250\n", [250, 250, 100])]
)
def test_a_factorys_games_come_in_batches_of_a_stated_size(own, sizes):
    Path("a.py").write_text(
        f"class A:\n{own} def act(self, obs, mask):\n"
        "  if (obs['stock'] == 7).all() and (obs['tableau'] > 0).sum() == 12 * len(mask):\n"
        "   with open('n', 'a') as file: print(len(mask), file=file)\n"
        "  return mask.argmax(1)\n"
    )
    golf_agents.benchmark("a.py:A", size="tiny", deals=range(1, 601))
    assert list(map(int, Path("n").read_text().split())) == sizes


def untrained(env, **keywords):
    return PPO("MlpPolicy", env, n_steps=64, policy_kwargs={"net_arch": []}, **keywords)


def flat(**keywords):
    return gymnasium.wrappers.FlattenObservation(gymnasium.make("GolfTiny-v0", **keywords))


def test_a_model_of_other_actions_or_a_file_that_is_no_model_is_refused():
    env = flat()
    env.action_space = gymnasium.spaces.Discrete(9)
    Path("text.zip").write_text("no zip")
    shutil.make_archive("archive", "zip", Path.cwd(), "text.zip")
    for given, cause in [
        (untrained(env), "not trained on Golf-v0's eight actions"),
        ("text.zip", "is not a zip file"),
        ("archive.zip", "not a Stable-Baselines3 model that can be loaded"),
    ]:
        with pytest.raises(ValueError, match=cause):
            golf_agents.benchmark(given, **TINY)


@pytest.mark.filterwarnings("ignore:.*illegal moves")
@pytest.mark.parametrize("count_cards", [False, True])
def test_a_model_whose_bits_are_declared_as_multi_binary_plays_alike(count_cards):
    box, bits = flat(count_cards=count_cards), flat(count_cards=count_cards)
    bits.observation_space = gymnasium.spaces.MultiBinary(box.observation_space.shape[0])
    one, other = golf_agents.benchmark([untrained(env, seed=0) for env in (box, bits)], **TINY)
    assert one.outcomes.tolist() == other.outcomes.tolist()


@pytest.mark.parametrize(
    ("facts", "share"),
    [
        ({}, 1),
        ({"num_timesteps": 30, "_total_timesteps": 120}, 0.25),
        (
            {
                "num_timesteps": 30,
                "_total_timesteps": 30,
                "golf_run": {"steps": 30, "share_done": 0.1},
            },
            0.1,
        ),
        (
            {
                "num_timesteps": 60,
                "_total_timesteps": 60,
                "golf_run": {"steps": 30, "share_done": 0.1},
            },
            1,
        ),
    ],
)
def test_a_model_knows_how_much_of_its_training_is_done(facts, share):
    model = untrained(flat(), seed=4)
    vars(model).update(facts)
    origin = resolve(model, Variant(size="tiny")).origin
    assert (origin.share_done, origin.seed) == (share, 4)


def test_a_factory_whose_signature_cannot_be_read_is_given_no_keywords():
    Path("a.py").write_text("class A(dict):\n def act(self, obs, mask): return mask.argmax(1)")
    assert golf_agents.load("a.py:A") == {}
