"""Stable-Baselines3's own PPO or DQN, with no masks, from training to a curve and its skills.

python sb3_unmasked.py ppo --size small --seed 1
"""

import argparse

from stable_baselines3 import DQN, PPO
from torch import nn

import golf_agents
import golf_env

ALGORITHMS = {"ppo": PPO, "dqn": DQN}
SETTINGS = {
    "ppo": {
        "n_steps": 16,
        "batch_size": 1024,
        "n_epochs": 4,
        "learning_rate": 2e-3,
        "gamma": 1.0,
        "gae_lambda": 0.3,
        "ent_coef": 0.04,
        "policy_kwargs": {"net_arch": [128, 64], "activation_fn": nn.ReLU},
    },
    "dqn": {
        "buffer_size": 256_000,
        "batch_size": 512,
        "train_freq": 1,
        "learning_rate": 5e-4,
        "gamma": 1.0,
        "target_update_interval": 1280,
        "exploration_fraction": 0.2,
        "exploration_final_eps": 0.2,
        "policy_kwargs": {"net_arch": [256, 128]},
    },
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("algorithm", nargs="?", choices=ALGORITHMS, default="ppo")
parser.add_argument("--size", choices=golf_env.SIZES, default="small")
parser.add_argument("--steps", type=int, default=1_000_000)
parser.add_argument("--seed", type=int, default=1)
asked = parser.parse_args()

# In this env, the first legal move is made in place of an illegal move.
envs = golf_agents.GolfVecEnv(
    256, size=asked.size, reward="blend", count_cards=True, illegal="first"
)
settings = SETTINGS[asked.algorithm]
model = ALGORITHMS[asked.algorithm](
    "MultiInputPolicy", envs, seed=asked.seed, device="cpu", **settings
)

folder = f"runs/sb3-{asked.algorithm}-{asked.size}-{asked.seed}"
about = {"config": settings | vars(asked)}
callback = golf_agents.BenchmarkCallback(every=50_000, out=folder, track="env", about=about)
model.learn(asked.steps, callback)

print(golf_agents.benchmark(folder, baseline=f"{asked.algorithm}-mlp"))
if callback.curve.has_skills:  # `finish` leaves them out on the full size
    print(golf_agents.skills(folder))
