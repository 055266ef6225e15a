"""Afterstate TD in one file.

It writes a finished learning curve, and draws it beside the references.

python single_file_td.py --size small --seed 1
python single_file_td.py --size small --network graph    # needs graph_network.py beside this file
python single_file_td.py --size small --network graph --blind    # without `unseen`

An afterstate is a position at which the player stops playing cards. The network values only
afterstates, and the agent plays the cards that lead to the best one. That uses the rules, so this
is on the "rules" track.
"""

import argparse
import dataclasses

import gymnasium
import numpy as np
import torch
from torch import nn

import golf_agents
import golf_env

DRAW = 7


@dataclasses.dataclass
class Config:
    size: str = "tiny"
    network: str = "mlp"  # or "graph"
    blind: bool = False  # whether it goes without `unseen`
    steps: int = 1_000_000  # env steps
    seed: int = 1
    points: int = 20  # on the curve
    # The first of the deals that judge the agent. Tune on other deals than those that you report.
    first_deal: int = 1
    envs: int = 128
    rollout: int = 48  # steps of each game between updates
    minibatch: int = 128
    learning_rate: float = 3e-3  # falls to zero over the run
    td_lambda: float = 0.5
    explore: float = 0.1  # the chance of going to a random afterstate
    width: int = 256


# The defaults that differ for the graph network.
FOR_GRAPH = {"width": 32}


class MLP(nn.Module):
    """Its input leaves out a size's unused columns and ranks.

    It also leaves out the waste, which the next draw covers.
    """

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.size = size = golf_env.SIZES[config.size]
        tableau_inputs = size.columns * size.depth * size.ranks
        stock_inputs = size.stock + 1
        unseen_inputs = 0 if config.blind else 4 * size.ranks
        inputs = tableau_inputs + stock_inputs + unseen_inputs
        width = config.width
        half = width // 2
        self.layers = nn.Sequential(
            nn.Linear(inputs, width),
            nn.ReLU(),
            nn.Linear(width, half),
            nn.ReLU(),
            nn.Linear(half, 2),
        )

    def forward(self, obs: dict) -> torch.Tensor:
        size = self.size
        cards = obs["tableau"].reshape(-1, 7, 5)[:, : size.columns, : size.depth]
        parts = [
            cards[..., None] == np.arange(1, size.ranks + 1),
            obs["stock"][:, None] == np.arange(size.stock + 1),
        ]
        if "unseen" in obs:  # a count of two is written 1, 1, 0, 0
            parts.append(obs["unseen"][:, : size.ranks, None] > np.arange(4))
        flat = np.hstack([part.reshape(len(cards), -1) for part in parts])
        return self.layers(torch.as_tensor(flat).float())


class Graph(nn.Module):
    def __init__(self, config: Config) -> None:
        from graph_network import GraphNetwork

        super().__init__()
        self.body = GraphNetwork(config.size, config.width)
        self.head = nn.Linear(self.body.outputs, 2)

    def forward(self, obs: dict) -> torch.Tensor:
        position, _ = self.body(obs)
        return self.head(position)


NETWORKS = {"mlp": MLP, "graph": Graph}


def rows_of(obs: dict, rows: np.ndarray) -> dict:
    return {key: part[rows] for key, part in obs.items()}


def best_rows(parent: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Return, for each parent, the row that has its highest score."""
    best_first = np.lexsort((-scores, parent))
    first_of_each_parent = np.flatnonzero(np.diff(parent, prepend=-1))
    return best_first[first_of_each_parent]


class Agent:
    """A value is a pair: the win chance, and the mean of exp(-strokes / 6).

    Their sum is the blend reward.
    """

    def __init__(self, config: Config, envs: gymnasium.vector.VectorEnv) -> None:
        self.envs = envs  # for its rules
        self.network = NETWORKS[config.network](config)  # gives the pair's logits

    @torch.no_grad()
    def values(self, obs: dict, is_over: np.ndarray) -> np.ndarray:
        strokes = np.count_nonzero(obs["tableau"], axis=1)
        values = np.column_stack([strokes == 0, np.exp(-strokes / 6)])
        if not is_over.all():
            values[~is_over] = self.network(rows_of(obs, ~is_over)).sigmoid().numpy()
        return values

    def act(self, obs: dict, mask: np.ndarray) -> np.ndarray:
        """The curve and the benchmark call this with a batch of the env's observations."""
        actions = mask.argmax(axis=1)
        has_choice = mask.sum(axis=1) > 1
        ends = golf_env.afterstates(rows_of(obs, has_choice), env=self.envs)
        scores = self.values(ends.observations, ends.terminated).sum(axis=1)
        actions[has_choice] = ends.chains[best_rows(ends.parent, scores), 0]
        return actions


def train(config: Config, folder: str) -> golf_agents.Curve:
    torch.manual_seed(config.seed)
    torch.set_num_threads(1)
    rng = np.random.default_rng(config.seed)
    game = {"size": config.size, "count_cards": not config.blind}
    envs = gymnasium.make_vec(
        "Golf-v0", config.envs, reward="blend", autoreset_mode="SameStep", **game
    )
    obs, _ = envs.reset(seed=config.seed)
    curve = golf_agents.Curve(
        folder,
        env=envs,
        track="rules",
        deals=range(config.first_deal, config.first_deal + 2000),
        about={"config": dataclasses.asdict(config)},
    )
    agent = Agent(config, envs)
    optimizer = torch.optim.Adam(agent.network.parameters(), fused=True)
    updates = -(-config.steps // (config.envs * config.rollout))
    valued = 0
    plans = np.full((config.envs, 36), DRAW)  # each game's next actions: a chain, and then a draw
    must_plan = np.ones(config.envs, bool)

    for update in range(1, updates + 1):
        # Play. A game asks the network once for each draw, and then follows its plan.
        steps = []
        for _ in range(config.rollout):
            games = np.flatnonzero(must_plan)
            ends = golf_env.afterstates(rows_of(obs, games), env=envs)
            values = agent.values(ends.observations, ends.terminated)
            valued += len(values)
            best = best_rows(ends.parent, values.sum(axis=1))
            at_random = best_rows(ends.parent, rng.random(len(values)))
            chosen = np.where(rng.random(len(games)) < config.explore, at_random, best)
            plans[games, : ends.chains.shape[1]] = ends.chains[chosen]

            obs, reward, ended, _, _ = envs.step(plans[:, 0])
            must_plan = ended | (plans[:, 0] == DRAW)
            plans[:, :-1] = plans[:, 1:]

            won = reward == 2  # a win pays 2
            outcome = np.column_stack([won, reward - won])
            afterstate = rows_of(ends.observations, chosen)
            is_over = ends.terminated[chosen]
            explored = chosen != best
            steps.append((games, afterstate, is_over, values[best], explored, ended, outcome))

        # Work out the TD(lambda) targets, from the last step back. Exploring cuts a game's trace.
        later = np.full((config.envs, 2), np.nan)
        all_seen = []
        targets = []
        for games, afterstate, is_over, best_value, explored, ended, outcome in reversed(steps):
            later[ended] = outcome[ended]
            target = later[games]
            is_known = ~np.isnan(target[:, 0])  # a rollout's last afterstates have no target
            all_seen.append(rows_of(afterstate, is_known & ~is_over))
            targets.append(target[is_known & ~is_over])
            mixed = best_value + config.td_lambda * (target - best_value)
            later[games] = np.where((is_known & ~explored)[:, None], mixed, best_value)
        all_seen = {key: np.concatenate([seen[key] for seen in all_seen]) for key in obs}
        targets = torch.as_tensor(np.concatenate(targets)).float()

        # Learn, in one pass.
        optimizer.param_groups[0]["lr"] = config.learning_rate * (1 - (update - 1) / updates)
        order = rng.permutation(len(targets))
        minibatches = -(-len(targets) // config.minibatch)
        for rows in np.array_split(order, minibatches):
            logits = agent.network(rows_of(all_seen, rows))
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(logits, targets[rows]).backward()
            optimizer.step()

        # Judge.
        if update * config.points // updates > (update - 1) * config.points // updates:
            env_steps = update * config.envs * config.rollout
            result = curve.add(env_steps, agent, extra={"afterstates_valued": valued})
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
        kind = {"action": "store_true"} if field.type is bool else {"type": field.type}
        parser.add_argument(f"--{field.name.replace('_', '-')}", default=argparse.SUPPRESS, **kind)
    given = vars(parser.parse_args())
    folder = given.pop("out")
    defaults = FOR_GRAPH if given.get("network") == "graph" else {}
    config = Config(**(defaults | given))

    changed = "".join(f"{name}={given[name]}-" for name in sorted(given.keys() - {"size", "seed"}))
    curve = train(config, folder or f"runs/td-{changed}{config.size}-{config.seed}")
    figure = golf_agents.plot_curves({"this run": curve}, references=True)
    figure.savefig(curve.folder / "curve.png")
    # The skills take minutes on the full size, so `finish` leaves them out there.
    if curve.has_skills:
        print(golf_agents.skills({"this run": curve}))


if __name__ == "__main__":
    main()
