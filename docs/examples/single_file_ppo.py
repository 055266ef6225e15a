"""Masked PPO with a plain MLP, in one file. It writes a learning curve, and draws it beside the references.

python single_file_ppo.py --size tiny --seed 1
"""

import argparse
import dataclasses

import gymnasium
import numpy as np
import torch
from torch import nn

import golf_agents
import golf_env


@dataclasses.dataclass
class Config:
    size: str = "tiny"
    steps: int = 1_000_000  # env steps
    seed: int = 1
    out: str = ""  # the curve's folder; by default, one under runs/
    points: int = 20  # on the curve
    first_deal: int = 1  # of the 2,000 that it is judged on; tune on others than you report
    envs: int = 512
    rollout: int = 16  # steps of each game between updates
    minibatch: int = 1024
    epochs: int = 4
    learning_rate: float = 2e-3  # falls to zero over the run
    gae_lambda: float = 0.3  # there is no discount, since every game is short
    clip: float = 0.2
    entropy_weight: float = 0.06
    value_weight: float = 4.0
    width: int = 256


class Agent(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width // 2), nn.ReLU()
        )
        self.actor, self.critic = nn.Linear(width // 2, 8), nn.Linear(width // 2, 1)
        for layer, gain in (
            (self.body[0], 2**0.5),
            (self.body[2], 2**0.5),
            (self.actor, 0.01),
            (self.critic, 1),
        ):
            nn.init.orthogonal_(layer.weight, gain)
            nn.init.zeros_(layer.bias)

    def forward(self, flat: torch.Tensor, mask: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the actions' log probabilities, and the values."""
        hidden = self.body(flat)
        return self.actor(hidden).masked_fill(~mask, -1e8).log_softmax(-1), self.critic(hidden).squeeze(-1)

    @torch.no_grad()
    def act(self, obs: dict, mask: np.ndarray) -> np.ndarray:
        """What the curve and the benchmark call, with the env's own observation."""
        return (
            self(torch.as_tensor(golf_env.flatten(obs)), torch.as_tensor(mask).bool())[0].argmax(-1).numpy()
        )


def train(config: Config) -> golf_agents.Curve:
    torch.manual_seed(config.seed)
    torch.set_num_threads(1)
    envs = gymnasium.make_vec(
        "Golf-v0", config.envs, size=config.size, reward="blend", count_cards=True, autoreset_mode="SameStep"
    )
    envs = golf_env.MaskInObservation(envs, mask_dtype=bool)
    obs, _ = envs.reset(seed=config.seed * config.envs)  # game i gets seed + i, so keep runs apart
    deals = range(config.first_deal, config.first_deal + 2000)
    out = config.out or f"runs/ppo-{config.size}-{config.seed}"
    curve = golf_agents.Curve(
        out, size=config.size, deals=deals, about={"config": dataclasses.asdict(config)}
    )
    agent = Agent(obs["observation"].shape[1], config.width)
    optimizer = torch.optim.Adam(agent.parameters(), eps=1e-5, fused=True)
    updates = -(-config.steps // (config.envs * config.rollout))

    for update in range(1, updates + 1):
        # Play.
        steps = []
        with torch.no_grad():
            for _ in range(config.rollout):
                flat, mask = torch.as_tensor(obs["observation"]), torch.as_tensor(obs["action_mask"])
                log_probs, value = agent(flat, mask)
                action = log_probs.exp().multinomial(1)
                obs, reward, ended, _, _ = envs.step(action.squeeze(1).numpy())
                reward, goes_on = torch.as_tensor(reward).float(), torch.as_tensor(~ended)
                steps.append((flat, mask, action, log_probs.gather(1, action), value, reward, goes_on))
            next_value = agent(torch.as_tensor(obs["observation"]), torch.as_tensor(obs["action_mask"]))[1]

        # Estimate the advantages, from the last step back.
        advantage, rows = 0, []
        for flat, mask, action, log_prob, value, reward, goes_on in reversed(steps):
            advantage = reward + goes_on * (next_value + config.gae_lambda * advantage) - value
            next_value = value
            rows.append((flat, mask, action, log_prob, advantage, advantage + value))
        columns = [torch.cat(column) for column in zip(*rows, strict=True)]

        # Learn.
        optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - (update - 1) / updates)
        for _ in range(config.epochs):
            for chosen in torch.randperm(len(columns[0])).split(config.minibatch):
                flat, mask, action, old_log_prob, advantage, target = (column[chosen] for column in columns)
                log_probs, value = agent(flat, mask)
                ratio = (log_probs.gather(1, action) - old_log_prob).exp().squeeze(1)
                advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
                gain = torch.min(ratio * advantage, ratio.clamp(1 - config.clip, 1 + config.clip) * advantage)
                entropy = -(log_probs.exp() * log_probs).sum(1)
                loss = config.value_weight * (value - target) ** 2 - gain - config.entropy_weight * entropy
                optimizer.zero_grad()
                loss.mean().backward()
                nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
                optimizer.step()

        # Judge.
        if update * config.points // updates > (update - 1) * config.points // updates:
            env_steps = update * config.envs * config.rollout
            print(f"{env_steps:,} steps: {curve.add(env_steps, agent).percent_of_optimal:.1f}% of optimal")
    return curve


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for field in dataclasses.fields(Config):
        parser.add_argument(f"--{field.name.replace('_', '-')}", type=field.type, default=field.default)
    curve = train(Config(**vars(parser.parse_args())))
    figure = golf_agents.plot_curves({"this run": curve}, references=True)
    figure.savefig(curve.folder / "curve.png")


if __name__ == "__main__":
    main()
