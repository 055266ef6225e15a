"""What other libraries do with the env, beyond the examples."""

import gymnasium
import minari
import pytest
import torch
from gymnasium import wrappers
from torchrl.envs import GymEnv

from golf_env import MaskInObservation


def test_torchrl_makes_the_env_by_its_id():
    rollout = GymEnv("Golf-v0").rollout(5)
    assert rollout["next", "reward"].shape == (5, 1)


def test_minari_recovers_an_env_with_a_range_of_starts(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(gymnasium.make("Golf-v0", starts=range(1, 501)))
    first = env.reset(seed=1)[0]
    env.step(7)
    env.create_dataset("golf/starts-v0")
    again = minari.load_dataset("golf/starts-v0").recover_environment().reset(seed=1)[0]
    assert again["tableau"].tolist() == first["tableau"].tolist()


@pytest.mark.parametrize(
    ("make", "to_torch"),
    [(gymnasium.make, wrappers.NumpyToTorch), (gymnasium.make_vec, wrappers.vector.NumpyToTorch)],
)
def test_the_mask_wrapper_over_tensors_names_the_order_that_works(make, to_torch):
    with pytest.raises(ValueError, match=r"NumpyToTorch\(MaskInObservation\(env\)\)"):
        MaskInObservation(to_torch(make("Golf-v0"))).reset(seed=0)
    env = to_torch(MaskInObservation(make("Golf-v0")))
    mask = env.reset(seed=0)[0]["action_mask"]
    assert isinstance(env.step(mask.argmax(-1))[0]["observation"], torch.Tensor)
