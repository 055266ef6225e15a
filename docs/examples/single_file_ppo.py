"""Masked PPO in one file. It writes a finished learning curve, and draws it beside the references.

python single_file_ppo.py --size tiny --seed 1
python single_file_ppo.py --size small --network graph    # needs graph_network.py beside this file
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
    network: str = "mlp"  # or "graph"
    steps: int = 1_000_000  # env steps
    seed: int = 1
    points: int = 20  # on the curve
    # The first of the deals that judge the agent. Tune on other deals than those that you report.
    first_deal: int = 1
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


# The defaults that differ for the graph network.
FOR_GRAPH = {
    "envs": 256,
    "minibatch": 256,
    "epochs": 1,
    "learning_rate": 3e-3,
    "gae_lambda": 0.5,
    "entropy_weight": 0.02,
    "width": 32,
}


class MLP(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width = config.width
        half = width // 2
        self.body = nn.Sequential(
            nn.Linear(586, width), nn.ReLU(), nn.Linear(width, half), nn.ReLU()
        )
        self.actor = nn.Linear(half, 8)
        self.critic = nn.Linear(half, 1)
        gains = {self.body[0]: 2**0.5, self.body[2]: 2**0.5, self.actor: 0.01, self.critic: 1}
        for layer, gain in gains.items():
            nn.init.orthogonal_(layer.weight, gain)
            nn.init.zeros_(layer.bias)

    def forward(self, obs: dict) -> tuple[torch.Tensor, torch.Tensor]:
        hidden = self.body(torch.as_tensor(golf_env.flatten(obs)))
        return self.actor(hidden), self.critic(hidden)


class Graph(nn.Module):
    """A column's logit comes from its exposed card and the whole position."""

    def __init__(self, config: Config) -> None:
        from graph_network import GraphNetwork

        super().__init__()
        self.body = GraphNetwork(config.size, config.width)
        self.context = nn.Linear(self.body.outputs, config.width)
        self.play = nn.Sequential(
            nn.Linear(config.width, config.width), nn.ReLU(), nn.Linear(config.width, 1)
        )
        self.draw = nn.Linear(self.body.outputs, 1)
        self.critic = nn.Linear(self.body.outputs, 1)

    def forward(self, obs: dict) -> tuple[torch.Tensor, torch.Tensor]:
        position, exposed = self.body(obs)
        plays = self.play(exposed + self.context(position)[:, None]).squeeze(2)
        return torch.cat([plays, self.draw(position)], 1), self.critic(position)


NETWORKS = {"mlp": MLP, "graph": Graph}


class Agent(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.network = NETWORKS[config.network](config)

    def forward(self, obs: dict, mask: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the actions' log probabilities, and the values."""
        logits, values = self.network(obs)
        logits = logits.masked_fill(torch.as_tensor(mask) == 0, -1e8)
        return logits.log_softmax(1), values.squeeze(1)

    @torch.no_grad()
    def act(self, obs: dict, mask: np.ndarray) -> np.ndarray:
        """The curve and the benchmark call this with a batch of the env's observations."""
        log_probs, _ = self(obs, mask)
        return log_probs.argmax(1).numpy()


def train(config: Config, folder: str) -> golf_agents.Curve:
    torch.manual_seed(config.seed)
    torch.set_num_threads(1)
    envs = gymnasium.make_vec(
        "Golf-v0",
        config.envs,
        size=config.size,
        reward="blend",
        count_cards=True,
        autoreset_mode="SameStep",
    )
    obs, info = envs.reset(seed=config.seed)
    curve = golf_agents.Curve(
        folder,
        env=envs,
        track="env",
        deals=range(config.first_deal, config.first_deal + 2000),
        about={"config": dataclasses.asdict(config)},
    )
    agent = Agent(config)
    optimizer = torch.optim.Adam(agent.parameters(), eps=1e-5, fused=True)
    updates = -(-config.steps // (config.envs * config.rollout))

    for update in range(1, updates + 1):
        # Play.
        steps = []
        with torch.no_grad():
            for _ in range(config.rollout):
                seen = obs
                mask = torch.as_tensor(info["action_mask"])
                log_probs, value = agent(seen, mask)
                action = log_probs.exp().multinomial(1)
                obs, reward, ended, _, info = envs.step(action.squeeze(1).numpy())
                reward = torch.as_tensor(reward).float()
                goes_on = torch.as_tensor(~ended)
                log_prob = log_probs.gather(1, action)
                steps.append((seen, mask, action, log_prob, value, reward, goes_on))
            _, next_value = agent(obs, info["action_mask"])

        # Estimate the advantages, from the last step back.
        advantage = 0
        rows = []
        for seen, mask, action, log_prob, value, reward, goes_on in reversed(steps):
            advantage = reward + goes_on * (next_value + config.gae_lambda * advantage) - value
            next_value = value
            rows.append((seen, mask, action, log_prob, advantage, advantage + value))
        all_seen, *columns = zip(*rows, strict=True)
        all_seen = {key: np.concatenate([seen[key] for seen in all_seen]) for key in obs}
        columns = [torch.cat(column) for column in columns]

        # Learn.
        optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - (update - 1) / updates)
        for _ in range(config.epochs):
            for chosen in torch.randperm(len(columns[0])).split(config.minibatch):
                minibatch = [column[chosen] for column in columns]
                mask, action, old_log_prob, advantage, target = minibatch
                seen = {key: part[chosen.numpy()] for key, part in all_seen.items()}
                log_probs, value = agent(seen, mask)

                ratio = (log_probs.gather(1, action) - old_log_prob).exp().squeeze(1)
                advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
                unclipped = ratio * advantage
                clipped = ratio.clamp(1 - config.clip, 1 + config.clip) * advantage
                gain = torch.min(unclipped, clipped)
                entropy = -(log_probs.exp() * log_probs).sum(1)
                value_loss = (value - target) ** 2
                loss = config.value_weight * value_loss - gain - config.entropy_weight * entropy

                optimizer.zero_grad()
                loss.mean().backward()
                nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
                optimizer.step()

        # Judge.
        if update * config.points // updates > (update - 1) * config.points // updates:
            env_steps = update * config.envs * config.rollout
            result = curve.add(env_steps, agent)
            print(f"{env_steps:,} steps: {result.percent_of_optimal:.1f}% of optimal")

    print(curve.finish(agent, env_steps=env_steps))
    return curve


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "--out", help="the curve's folder (default: one under runs/, named for the settings)"
    )
    for field in dataclasses.fields(Config):
        flag = f"--{field.name.replace('_', '-')}"
        parser.add_argument(flag, type=field.type, default=argparse.SUPPRESS)
    given = vars(parser.parse_args())
    folder = given.pop("out")
    defaults = FOR_GRAPH if given.get("network") == "graph" else {}
    config = Config(**(defaults | given))

    changed = "".join(f"{name}={given[name]}-" for name in sorted(given.keys() - {"size", "seed"}))
    curve = train(config, folder or f"runs/ppo-{changed}{config.size}-{config.seed}")
    figure = golf_agents.plot_curves({"this run": curve}, references=True)
    figure.savefig(curve.folder / "curve.png")
    # The skills take minutes on the full size, so `finish` leaves them out there.
    if curve.has_skills:
        print(golf_agents.skills({"this run": curve}))


if __name__ == "__main__":
    main()
