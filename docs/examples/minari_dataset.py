"""Write `expert` games to a Minari dataset, with their masks, and read them back."""

from typing import Any

import gymnasium
import minari
import numpy as np

import golf_agents

# Minari never overwrites a dataset. To make room, run `minari delete golf/expert-v0`.
NAME = "golf/expert-v0"
GAMES = 20


class KeepMask(minari.StepDataCallback):
    """Minari needs the same `info` keys at every step, and `is_success` comes only at the end."""

    def __call__(self, env: Any, obs: Any, info: dict[str, Any], *more: Any, **named: Any) -> Any:
        return super().__call__(env, obs, {"action_mask": info["action_mask"]}, *more, **named)


golf = gymnasium.make("golf_env:Golf-v0", count_cards=True, illegal="raise")
env = minari.DataCollector(golf, step_data_callback=KeepMask, record_infos=True)
expert = golf_agents.load("expert", env=env)
strokes = []
for seed in range(GAMES):
    obs, info = env.reset(seed=seed)
    terminated = False
    while not terminated:
        action = np.int64(expert.act(obs, info["action_mask"]))
        obs, _, terminated, _, info = env.step(action)
    strokes.append(info["strokes"])
env.create_dataset(NAME, algorithm_name="expert", description="Golf-v0 played by its expert agent")
print(f"wrote {GAMES} games, mean strokes {np.mean(strokes):.2f}")

dataset = minari.load_dataset(NAME)
returns = [game.rewards.sum() for game in dataset]
print(f"read {len(dataset)} games, mean strokes {-np.mean(returns):.2f}")
