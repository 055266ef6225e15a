"""RLlib's PPO on two env runners, with a small masking module on its current API."""

from typing import Any

import gymnasium
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune.registry import register_env
from torch import nn

from golf_env import MaskInObservation


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        size = self.observation_space["observation"].shape[0]
        self.actor = nn.Sequential(nn.Linear(size, 64), nn.Tanh(), nn.Linear(64, 8))
        self.critic = nn.Sequential(nn.Linear(size, 64), nn.Tanh(), nn.Linear(64, 1))

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, torch.Tensor]:
        obs = batch[Columns.OBS]
        logits = self.actor(obs["observation"]).masked_fill(obs["action_mask"] == 0, -1e9)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)


def make_env(_: Any) -> Any:
    return MaskInObservation(gymnasium.make("golf_env:Golf-v0", illegal="raise"))


if __name__ == "__main__":
    ray.init("local", num_cpus=3, num_gpus=0, resources={"TPU": 0}, include_dashboard=False)
    register_env("golf", make_env)
    ppo = (
        PPOConfig()
        .environment("golf")
        .env_runners(num_env_runners=2, num_envs_per_env_runner=8)
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .training(
            lr=2e-3, gamma=1.0, lambda_=0.95, num_epochs=4, minibatch_size=256, vf_clip_param=1000
        )
        # Without restarts, an error in the env stops the run.
        .fault_tolerance(restart_failed_env_runners=False)
        .debugging(seed=0)
        .build_algo()
    )
    for _ in range(6):
        print(f"mean strokes {-ppo.train()['env_runners']['episode_return_mean']:.2f}")
    ppo.stop()
    ray.shutdown()
