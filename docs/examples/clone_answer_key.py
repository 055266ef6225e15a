"""Teach a plain MLP from the answer key on the small size: by cloning, and by DAgger.

The student has the network of the `ppo-mlp` reference. It gets at most as many labelled positions
as `ppo-mlp` gets env steps. So what the student still lacks is due to the network, and what it
gains over `ppo-mlp` is due to the way of learning.
"""

import gymnasium
import numpy as np
import torch
from torch import nn

import golf_agents
import golf_env

SIZE = "small"
MINIBATCH = 512


class Student:
    def __init__(self, seed: int) -> None:
        torch.manual_seed(seed)
        inputs = golf_env.flatten(golf_agents.positions(SIZE)[:1].observations).shape[1]
        self.net = nn.Sequential(
            nn.Linear(inputs, 256),
            nn.ReLU(),
            nn.Linear(256, 128),
            nn.ReLU(),
            nn.Linear(128, 8),
        )
        self.optimizer = torch.optim.AdamW(self.net.parameters(), weight_decay=0.1, fused=True)
        self.rows = torch.zeros(0, inputs, dtype=torch.uint8)
        self.values = torch.zeros(0, 8)

    @torch.no_grad()
    def act(self, obs: dict, mask: np.ndarray) -> np.ndarray:
        logits = self.net(torch.as_tensor(golf_env.flatten(obs))).numpy()
        return np.where(mask, logits, -np.inf).argmax(axis=-1)

    def remember(self, obs: dict, values: np.ndarray) -> None:
        """Keep the positions in which the choice matters."""
        matters = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
        rows = golf_env.flatten({key: part[matters] for key, part in obs.items()})
        self.rows = torch.cat([self.rows, torch.as_tensor(rows).byte()])
        self.values = torch.cat([self.values, torch.as_tensor(values[matters]).float()])

    def learn(self, updates: int, rate: float = 3e-3) -> None:
        """Raise the chance of the best moves.

        A position counts for more if its worst move would lose more.
        """
        for update in range(updates):
            chosen = torch.randint(len(self.rows), (MINIBATCH,))
            values = self.values[chosen]
            losses = values.nan_to_num(-1).amax(1, keepdim=True) - values
            logits = self.net(self.rows[chosen].float()).masked_fill(values.isnan(), -1e9)
            best = logits.masked_fill(~(losses < 1e-4), -1e9)
            loss = (logits.logsumexp(1) - best.logsumexp(1)) * losses.nan_to_num(0).amax(1)
            self.optimizer.param_groups[0]["lr"] = rate * (1 - update / updates)
            self.optimizer.zero_grad()
            loss.mean().backward()
            self.optimizer.step()


def clone(count: int = 200_000, updates: int = 4000, seed: int = 1) -> Student:
    """Learn from positions that other agents met."""
    student = Student(seed)
    fresh = golf_agents.positions(SIZE, count=count, seed=seed)
    student.remember(fresh.observations, fresh.action_values)
    student.learn(updates)
    return student


def dagger(
    rounds: int = 5, envs: int = 2000, steps: int = 100, updates: int = 1500, seed: int = 1
) -> Student:
    """Learn from the positions that the student itself meets: a million env steps in all."""
    student = Student(seed)
    batch = gymnasium.make_vec(
        "Golf-v0", envs, size=SIZE, count_cards=True, autoreset_mode="SameStep"
    )
    obs, info = batch.reset(seed=list(range(seed * envs, (seed + 1) * envs)))
    games = np.arange(envs)
    for _ in range(rounds):
        log = []
        for _ in range(steps):
            log.append(obs | {"mask": info["action_mask"], "game": games})
            obs, _, ended, _, info = batch.step(student.act(obs, info["action_mask"]))
            games = games + envs * ended  # each game has an id of its own

        seen = {key: np.concatenate([step[key] for step in log]) for key in log[0]}
        masks = seen.pop("mask")
        ids = seen.pop("game")
        student.remember(seen, golf_agents.action_values(seen, masks, ids, env=batch))
        student.learn(updates)
    return student


if __name__ == "__main__":
    torch.set_num_threads(1)
    students = {"clone": clone(), "DAgger": dagger()}
    for result in golf_agents.benchmark(students, size=SIZE, deals=range(1, 2001)):
        print(result, golf_agents.positions(SIZE).score(students[result.agent]), sep="\n")
    finals = [curve.percent_of_optimal[-1] for curve in golf_agents.references(SIZE)["ppo-mlp"]]
    print(f"ppo-mlp: {np.mean(finals):.1f}% of optimal, the mean of {len(finals)} seeds")
