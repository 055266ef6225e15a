"""Masked DQN with a plain MLP, in one file.

It writes a finished curve, and draws it beside the references.

python single_file_dqn.py --size tiny --seed 1
"""

import argparse
import copy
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
    points: int = 20  # on the curve
    # The first of the deals that judge the agent. Tune on other deals than those that you report.
    first_deal: int = 1
    envs: int = 256  # one update follows each step of them all
    memory: int = 1000  # steps of each game that are kept for replay
    minibatch: int = 512
    learning_rate: float = 1e-3  # falls to zero over the run
    n_step: int = 1  # rewards in a target before it leans on the network; there is no discount
    target_every: int = 5  # updates between copies to the target network
    final_epsilon: float = 0.1
    exploring: float = 0.2  # the share of the run in which epsilon falls from 1
    width: int = 256


class Agent(nn.Module):
    """A dueling network: the position's value, plus each action's advantage over the legal ones."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        half = width // 2
        self.layers = nn.Sequential(
            nn.Linear(inputs, width),
            nn.ReLU(),
            nn.Linear(width, half),
            nn.ReLU(),
            nn.Linear(half, 9),
        )

    def forward(self, flat: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Return each action's value, and minus infinity for those that are illegal."""
        value, advantages = self.layers(flat.float()).split([1, 8], dim=-1)
        mean = (advantages * mask).sum(-1, keepdim=True) / mask.sum(-1, keepdim=True)
        return (value + advantages - mean).masked_fill(~mask, -torch.inf)

    @torch.no_grad()
    def act(self, obs: dict, mask: np.ndarray) -> np.ndarray:
        """The curve and the benchmark call this with a batch of the env's observations."""
        flat = torch.as_tensor(golf_env.flatten(obs))
        values = self(flat, torch.as_tensor(mask).bool())
        return values.argmax(-1).numpy()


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
    envs = golf_env.MaskInObservation(envs, mask_dtype=bool)
    obs, _ = envs.reset(seed=config.seed)
    curve = golf_agents.Curve(
        folder,
        env=envs,
        track="env",
        deals=range(config.first_deal, config.first_deal + 2000),
        about={"config": dataclasses.asdict(config)},
    )
    agent = Agent(obs["observation"].shape[1], config.width)
    target_network = copy.deepcopy(agent)
    optimizer = torch.optim.Adam(agent.parameters(), fused=True)
    updates = -(-config.steps // config.envs)

    # The replay memory is a ring of steps, each with a row for every game.
    ring = (config.memory, config.envs)
    flats = torch.zeros(*ring, obs["observation"].shape[1], dtype=torch.uint8)
    masks = torch.zeros(*ring, 8).bool()
    actions = torch.zeros(ring).long()
    rewards = torch.zeros(ring)
    goes_on = torch.zeros(ring)

    for step in range(updates):
        # Play, at random with the chance epsilon.
        now = step % config.memory
        flats[now] = torch.as_tensor(obs["observation"])
        masks[now] = torch.as_tensor(obs["action_mask"])
        epsilon = max(config.final_epsilon, 1 - step / (config.exploring * updates))
        with torch.no_grad():
            best = agent(flats[now], masks[now]).argmax(1)
        any_legal = masks[now].float().multinomial(1).squeeze(1)
        actions[now] = torch.where(torch.rand(config.envs) < epsilon, any_legal, best)
        obs, reward, ended, _, _ = envs.step(actions[now].numpy())
        rewards[now] = torch.as_tensor(reward)
        goes_on[now] = torch.as_tensor(~ended)

        # Learn, from steps whose n-step targets are complete.
        if step >= config.n_step:
            oldest = max(0, step + 1 - config.memory)
            times = torch.randint(oldest, step + 1 - config.n_step, (config.minibatch,))
            games = torch.randint(config.envs, (config.minibatch,))
            rows = [((times + ahead) % config.memory, games) for ahead in range(config.n_step + 1)]
            with torch.no_grad():
                target = target_network(flats[rows[-1]], masks[rows[-1]]).amax(1)
                for row in reversed(rows[:-1]):
                    target = rewards[row] + goes_on[row] * target
            action_values = agent(flats[rows[0]], masks[rows[0]])
            values = action_values.gather(1, actions[rows[0]][:, None]).squeeze(1)
            optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - step / updates)
            optimizer.zero_grad()
            nn.functional.mse_loss(values, target).backward()
            optimizer.step()
        if step % config.target_every == 0:
            target_network.load_state_dict(agent.state_dict())

        # Judge.
        if (step + 1) * config.points // updates > step * config.points // updates:
            env_steps = (step + 1) * config.envs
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
    config = Config(**given)

    changed = "".join(f"{name}={given[name]}-" for name in sorted(given.keys() - {"size", "seed"}))
    curve = train(config, folder or f"runs/dqn-{changed}{config.size}-{config.seed}")
    figure = golf_agents.plot_curves({"this run": curve}, references=True)
    figure.savefig(curve.folder / "curve.png")
    # The skills take minutes on the full size, so `finish` leaves them out there.
    if curve.has_skills:
        print(golf_agents.skills({"this run": curve}))


if __name__ == "__main__":
    main()
