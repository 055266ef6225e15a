"""Arrays and models that are not on the CPU.

The tests use stand-ins, and any device that torch has.
"""

import os
from functools import partial

import gymnasium
import numpy as np
import psutil
import pytest
import torch
from plain_golf import plain
from plain_reader import as_greedy
from safetensors.numpy import load_file
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3.common.policies import BaseModel

import golf_agents
import golf_env
from golf_agents.jobs.schedule import open_workers
from golf_agents.jobs.workers import PROCESS_BYTES
from golf_agents.learning import loop
from golf_agents.learning.columns_policy import ColumnsPolicy

DEVICE = torch.accelerator.current_accelerator(check_available=True)
needs_device = pytest.mark.skipif(DEVICE is None, reason="torch has no accelerator")
FEW = {"size": "tiny", "deals": range(1, 101)}


class Elsewhere:
    """Like the arrays of CuPy, it refuses to become one of numpy's unasked."""

    def __init__(self, array):
        self._array = np.asarray(array)

    def __array__(self, *arguments, **keywords):
        raise TypeError("this array is on another device")


class WithList(Elsewhere):
    def tolist(self):
        return self._array.tolist()


class WithDLPack(Elsewhere):
    def __dlpack__(self, **keywords):
        return np.array(self._array).__dlpack__(**keywords)


class LikeTorch(Elsewhere):
    def detach(self):
        return self

    def cpu(self):
        return torch.tensor(self._array)


@pytest.fixture(
    params=[
        WithList,
        LikeTorch,
        pytest.param(
            WithDLPack,
            marks=pytest.mark.skipif(np.__version__ < "2.1", reason="it needs numpy 2.1"),
        ),
        pytest.param(partial(torch.as_tensor, device=DEVICE), marks=needs_device, id="device"),
    ]
)
def moved(request):
    return request.param


def opening():
    obs, info = gymnasium.make_vec("GolfTiny-v0", 4, count_cards=True).reset(seed=0)
    return obs, info["action_mask"]


def small_model(policy="MultiInputPolicy", device="cpu"):
    envs = golf_agents.GolfVecEnv(8, size="tiny", reward="blend", count_cards=True)
    return MaskablePPO(policy, envs, n_steps=8, batch_size=64, n_epochs=1, seed=0, device=device)


def strokes(agent, **keywords):
    return golf_agents.benchmark(agent, **FEW, **keywords)[0].outcomes["strokes"].tolist()


class Answering:
    def __init__(self, convert):
        self.convert = convert

    def act(self, obs, mask):
        return self.convert(mask.argmax(axis=1))


def test_an_agent_may_answer_with_one_array_or_a_list_of_them(moved):
    expected = strokes("greedy")
    assert (
        strokes(Answering(moved))
        == strokes(Answering(lambda each: list(map(moved, each))))
        == expected
    )


def test_an_answer_that_is_no_array_is_refused_as_such():
    for convert in (Elsewhere, lambda actions: [[0], [0, 1]]):
        with pytest.raises(
            ValueError, match=r"^the actions of Answering must be numbers in rows of one"
        ):
            strokes(Answering(convert))


def test_the_envs_take_actions_and_observations_from_a_device(moved):
    def stepped(convert):
        env, envs = gymnasium.make("GolfTiny-v0"), gymnasium.make_vec("GolfTiny-v0", 4)
        env.reset(seed=0)
        envs.reset(
            seed=0,
            options={"observation": {key: convert(part) for key, part in opening()[0].items()}},
        )
        for_sb3 = golf_agents.GolfVecEnv(4, size="tiny")
        for_sb3.seed(0)
        for_sb3.reset()
        with pytest.raises(ValueError, match="is not valid"):
            env.step(convert(np.float32(7)))
        return plain(
            [env.step(convert(7)), envs.step(convert([7] * 4)), for_sb3.step(convert([7] * 4))]
        )

    assert stepped(moved) == stepped(np.asarray)


CALLS = {
    "greedy": lambda obs, mask, convert: golf_agents.load("greedy", size="tiny").act(obs, mask),
    "text": lambda obs, mask, convert: golf_agents.TextAgent(partial(map, as_greedy)).act(
        obs, mask
    ),
    "describe": lambda obs, mask, convert: golf_env.describe(obs, mask),
    "afterstates": lambda obs, mask, convert: golf_env.afterstates(obs),
    "successors": lambda obs, mask, convert: golf_env.successors(obs, convert([7] * 4)),
    "key": lambda obs, mask, convert: np.nan_to_num(
        golf_agents.action_values(obs, mask, convert([0, 1, 2, 3]))
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_whatever_takes_positions_takes_them_from_a_device_or_a_trainers_buffer(moved, name):
    obs, mask = opening()
    stored = {key: moved(part.reshape(4, -1).astype(np.float32)) for key, part in obs.items()}
    assert plain(CALLS[name](stored, moved(mask), moved)) == plain(
        CALLS[name](obs, mask, np.asarray)
    )


def test_a_recurrent_model_takes_its_ids_from_a_device(moved):
    env = gymnasium.wrappers.FlattenObservation(gymnasium.make("GolfTiny-v0"))
    RecurrentPPO("MlpLstmPolicy", env, policy_kwargs={"lstm_hidden_size": 4}, seed=0).save("lstm")
    obs, mask = opening()
    expected = golf_agents.load("lstm.zip").act(obs, mask, np.arange(4)).tolist()
    assert (
        golf_agents.load("lstm.zip").act(obs, moved(mask), moved(np.arange(4))).tolist() == expected
    )


def test_values_may_be_on_a_device_have_gradients_or_be_bfloat16(moved):
    suite, halves = golf_agents.positions("tiny")[:20], np.full(20, 0.5, np.float32)
    error = np.sqrt(np.mean((np.nanmax(suite.action_values, 1) - 0.5) ** 2))
    tensor = torch.tensor(halves, requires_grad=True)
    for values in (moved(halves), tensor * 1, tensor.bfloat16(), tensor[:, None]):
        assert suite.score_values(values, "win").error == pytest.approx(error)
    chances = moved(np.arange(8, dtype=np.float32) / 8)
    assert golf_agents.text_reward(completions=["column 1"], action_values=[chances]) == [-7 / 8]


def test_a_model_on_a_device_is_judged_by_a_copy_on_the_cpu(monkeypatch):
    model = small_model().learn(64)
    expected, own = strokes(model), model.policy
    on_device = property(lambda policy: torch.device("meta" if policy is own else "cpu"))
    monkeypatch.setattr(BaseModel, "device", on_device)
    assert strokes(model) == expected
    model.held = (move for move in ())
    with pytest.raises(ValueError, match=r"cannot be copied to the CPU .* give it an act"):
        strokes(model)


@needs_device
@pytest.mark.parametrize("policy", ["MultiInputPolicy", golf_agents.ChainEndsPolicy])
def test_a_model_on_a_real_device_stays_there_and_plays_as_its_zip_does(policy):
    model = small_model(policy, DEVICE).learn(128)
    model.save("model")
    assert strokes(model) == strokes(model, jobs=2) == strokes("model.zip")
    assert model.policy.device.type == DEVICE.type


@pytest.mark.parametrize("policy", ["MultiInputPolicy", golf_agents.ChainEndsPolicy])
def test_a_zip_plays_on_the_cpu_whatever_the_default_device(policy):
    small_model(policy).learn(64).save("model")
    expected = strokes("model.zip")
    with torch.device(DEVICE or "meta"):
        assert strokes("model.zip") == expected


def test_checking_a_zip_seeds_no_devices_generator(monkeypatch):
    small_model().learn(512).save("model")
    seeds = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeds.append)
    golf_agents.load("model.zip")
    assert seeds == []


def test_a_worker_that_has_loaded_torch_takes_no_more_than_is_declared():
    def bytes_used():
        golf_agents.benchmark("model.zip", **FEW)
        return psutil.Process().memory_info().rss

    if torch.version.cuda or torch.version.hip:
        pytest.skip(
            "the workers share the large libraries of this torch, but each one's RSS counts them"
        )
    small_model().save("model")
    with open_workers(2) as workers:
        assert workers.submit(bytes_used, 0).result() < PROCESS_BYTES


def test_training_off_the_cpu_asks_for_deterministic_algorithms_and_then_stops_asking(monkeypatch):
    modes, advance = [], loop._advance

    def noting(*arguments):
        modes.append(torch.are_deterministic_algorithms_enabled())
        return advance(*arguments)

    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(loop, "_advance", noting)
    for number, device in enumerate(
        ("cpu", "cpu:0")
    ):  # Only the name "cpu" is known to need no asking.
        golf_agents.train(
            "ppo", size="tiny", steps=64, n_envs=4, eval_deals=0, device=device, out=f"{number}"
        )
    assert (modes[0], modes[-1], torch.are_deterministic_algorithms_enabled()) == (
        False,
        True,
        False,
    )


@needs_device
@pytest.mark.parametrize("policy", ["ends", "columns"])
def test_one_seed_gives_the_same_weights_on_a_real_device(policy):
    settings = {
        "size": "tiny",
        "steps": 20_000,
        "eval_deals": 0,
        "device": DEVICE.type,
        "policy": policy,
    }
    runs = [golf_agents.train("ppo", out=name, **settings) for name in "ab"]
    one, other = (load_file(run / "weights.safetensors") for run in runs)
    assert plain(one) == plain(other)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("policy", [golf_agents.ChainEndsPolicy, ColumnsPolicy])
def test_golfs_policies_train_and_are_judged_alike_under_torch_compile(policy):
    expected, model = small_model(policy).learn(128), small_model(policy)
    model.policy = torch.compile(model.policy, backend="eager")
    model.learn(128, callback=golf_agents.BenchmarkCallback(64, deals=range(1, 11))).save("model")
    assert all(map(torch.equal, expected.policy.parameters(), model.policy.parameters()))
    assert strokes(model) == strokes(model.policy) == strokes("model.zip") == strokes(expected)
