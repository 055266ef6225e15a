"""Tianshou's DQN. It masks actions when the observation has the keys `obs` and `mask`."""

from typing import Any

import gymnasium
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from golf_env import MaskInObservation


def make_env() -> Any:
    env = gymnasium.make("Golf-v0", reward="activity", illegal="raise")
    return MaskInObservation(env, observation_key="obs", mask_key="mask", mask_dtype=bool)


torch.manual_seed(0)
env = make_env()
envs = DummyVectorEnv([make_env] * 8)
envs.seed(0)
network = Net(state_shape=env.observation_space["obs"].shape, action_shape=8, hidden_sizes=[64])
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1)
dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), target_update_freq=200)
collector = Collector(dqn, envs, VectorReplayBuffer(20_000, len(envs)), exploration_noise=True)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=4_000,
        collection_step_num_env_steps=80,
        update_step_num_gradient_steps_per_sample=0.1,
        batch_size=64,
        show_progress=False,
    )
)

points = Collector(dqn, envs).collect(n_episode=200, reset_before_collect=True).returns
strokes = 35 - points.clip(max=350) / 10
print(f"mean strokes {strokes.mean():.2f} over {len(points)} games")
