"""Masked PPO in JAX, compiled together with the env.

It writes a finished learning curve for each seed.

python single_file_jax.py --size tiny --network graph

# no `unseen`, so it has to remember
python single_file_jax.py --size small --network graph --memory gru
"""

import argparse
import dataclasses
import platform
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import platformdirs
from jax import Array

import golf_agents
import golf_env

BUDGETS = {"tiny": 1_000_000, "small": 1_000_000, "medium": 3_000_000, "full": 10_000_000}
DRAW = 7
NO_ACTION = -1

# The most that an observation can show.
COLUMNS = 7
DEPTH = 5
COPIES = 4
STOCK = 16


@dataclasses.dataclass(frozen=True)
class Config:
    size: str = "tiny"
    network: str = "mlp"  # a key of NETWORKS
    memory: str = "unseen"  # a key of MEMORIES
    steps: int = 1_000_000  # env steps for each seed; the command's default is the size's budget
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

    def __post_init__(self) -> None:
        for name in ("steps", "points", "envs", "rollout", "minibatch", "epochs", "width"):
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 1")
        if self.envs * self.rollout % self.minibatch or self.minibatch % self.stretch:
            raise ValueError(
                f"minibatch must divide envs * rollout, and be a multiple of {self.stretch}"
            )

    @property
    def stretch(self) -> int:
        """How many steps of one game a minibatch keeps together.

        A memory learns through those steps.
        """
        return 1 if MEMORIES[self.memory] is NoMemory else self.rollout

    @property
    def updates(self) -> int:
        return -(-self.steps // (self.envs * self.rollout))

    @property
    def env(self) -> golf_env.GolfFunctionalEnv:
        return golf_env.GolfFunctionalEnv(
            size=self.size, reward="blend", count_cards=self.memory == "unseen"
        )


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

# Layers begin as torch's do, so that the settings of single_file_ppo.py carry over.
UNIFORM = nn.initializers.variance_scaling(1 / 3, "fan_in", "uniform")
NORMAL = nn.initializers.normal(0.3)
Dense = partial(nn.Dense, kernel_init=UNIFORM)
Embed = partial(nn.Embed, embedding_init=NORMAL)


# A memory is called once for each step, with a batch of games. Its state has the shape `shape` for
# each game, and is zero when a game begins. It returns its next state, and what it recalls:
# (games, ranks, any width).


class NoMemory(nn.Module):
    ranks: int
    shape = (0,)

    def __call__(self, state: Array, obs: dict, last_action: Array) -> tuple[Array, Array]:
        return state, jnp.zeros((len(state), self.ranks, 0))


class RankGRU(nn.Module):
    """A small gated state for each rank.

    The ranks share their weights, so they all learn from each card.
    """

    ranks: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.ranks, 8

    @nn.compact
    def __call__(self, state: Array, obs: dict, last_action: Array) -> tuple[Array, Array]:
        on_waste = jax.nn.one_hot(obs["waste"] - 1, self.ranks)
        drew = jnp.broadcast_to(last_action[:, None] == DRAW, on_waste.shape)
        seen = jnp.stack([on_waste, drew], -1)
        width = self.shape[-1]
        reset, gate = jnp.split(nn.Dense(2 * width)(jnp.concatenate([seen, state], -1)), 2, -1)
        new = nn.tanh(nn.Dense(width)(jnp.concatenate([seen, nn.sigmoid(reset) * state], -1)))
        # The gate begins almost shut, so that the state lasts.
        state += nn.sigmoid(gate - 2) * (new - state)
        return state, state


# With "unseen", the env counts the cards, and there is nothing to remember.
# Add a memory of your own here.
MEMORIES = {"unseen": NoMemory, "none": NoMemory, "gru": RankGRU}


# A network takes a batch of observations and what the memory recalls.
# It returns the logits and the values.


class MLP(nn.Module):
    config: Config

    @nn.compact
    def __call__(self, obs: dict, recalled: Array) -> tuple[Array, Array]:
        def layer(width: int, gain: float) -> nn.Dense:
            return nn.Dense(width, kernel_init=nn.initializers.orthogonal(gain))

        hidden = jnp.concatenate([golf_env.flatten(obs), recalled.reshape(len(recalled), -1)], 1)
        for width in (self.config.width, self.config.width // 2):
            hidden = nn.relu(layer(width, 2**0.5)(hidden))
        return layer(8, 0.01)(hidden), layer(1, 1)(hidden)


class Graph(nn.Module):
    """The network of graph_network.py, with a node for each card and a node for each rank.

    Compiled code needs fixed shapes, so every place for a card has a node. An empty place holds
    zeros.
    """

    config: Config

    @nn.compact
    def __call__(self, obs: dict, recalled: Array) -> tuple[Array, Array]:
        size = golf_env.SIZES[self.config.size]
        width = self.config.width
        games = len(recalled)

        def mix(*inputs: Array) -> Array:
            as_if_apart = nn.initializers.variance_scaling(len(inputs) / 3, "fan_in", "uniform")
            return nn.Dense(width, kernel_init=as_if_apart)(jnp.concatenate(inputs, -1))

        def around(ranks: Array) -> Array:
            """For each rank, sum over its two neighbours."""
            padded = jnp.pad(ranks, ((1, 1), (0, 0), (0, 0)))
            return padded[:-2] + padded[2:]

        def along_columns(cards: Array, layer: int) -> Array:
            """Mix each card with the cards above and beneath it.

            One banded matrix does a whole column.
            """
            maps = self.param(f"cards{layer}", UNIFORM, (width, 3 * width)).reshape(width, 3, width)
            band = sum(
                jnp.kron(jnp.eye(size.depth, k=place - 1), maps[:, place]) for place in range(3)
            )
            return (cards.reshape(-1, len(band)) @ band).reshape(cards.shape)

        tableau = obs["tableau"].reshape(games, COLUMNS, DEPTH)[:, : size.columns, : size.depth]
        is_there = (tableau > 0)[..., None]
        # Each card's row in `ranks.reshape(-1, width)`.
        own_rank = jnp.maximum(tableau - 1, 0) * games + jnp.arange(games)[:, None, None]
        heights = jnp.count_nonzero(tableau, 2)
        by_height = self.param("columns", NORMAL, (size.depth + 1, size.depth, width))
        by_height *= jnp.tri(size.depth + 1, size.depth, -1)[..., None]
        cards = by_height[heights]  # (games, columns, depth, width)

        counts = obs["unseen"].T[: size.ranks] if "unseen" in obs else 0
        on_waste = jnp.arange(1, size.ranks + 1)[:, None] == obs["waste"]
        ranks = Embed((COPIES + 1) * 2, width)(2 * counts + on_waste)  # (ranks, games, width)
        ranks += Embed(STOCK + 1, width)(obs["stock"])
        if recalled.size:
            ranks += Dense(width)(recalled.swapaxes(0, 1))

        for layer in range(3):
            empty = jnp.zeros((size.ranks * games, width))
            held = empty.at[own_rank].add(cards).reshape(ranks.shape)
            ranks += nn.relu(mix(ranks, held, around(ranks + held)))
            from_rank = mix(ranks, around(ranks)).reshape(-1, width)[own_rank]
            if layer == 0:
                # Columns of one height are still alike, so it is enough to mix each height once.
                mixed = along_columns(by_height, layer)[heights]
            else:
                mixed = along_columns(cards, layer)
            cards += nn.relu(mixed + from_rank) * is_there

        pooled = jnp.concatenate([cards.sum(1).sum(1), ranks.sum(0)], 1) / size.ranks
        position = nn.relu(Dense(2 * width)(pooled))
        exposed = cards[:, :, 0] + Dense(width)(position)[:, None]
        plays = Dense(1)(nn.relu(Dense(width)(exposed)))[..., 0]
        plays = jnp.pad(plays, ((0, 0), (0, COLUMNS - size.columns)))
        return jnp.concatenate([plays, Dense(1)(position)], 1), Dense(1)(position)


NETWORKS = {"mlp": MLP, "graph": Graph}


class View(NamedTuple):
    """All that the agent is shown for one move."""

    obs: dict
    mask: Array
    last_action: Array  # NO_ACTION at the start of a game


def as_one_step(view: View) -> View:
    """Put an axis of steps in front of the axis of games, as `Policy` expects."""
    return jax.tree.map(lambda part: part[None], view)


def memory_of(config: Config) -> nn.Module:
    return MEMORIES[config.memory](golf_env.SIZES[config.size].ranks)


class Policy(nn.Module):
    config: Config

    @nn.compact
    def __call__(self, memory: Array, views: View) -> tuple[Array, Array, Array]:
        """Take views of (steps, games).

        Return the last memory, the log probabilities and the values.
        """

        def remember(cell: nn.Module, memory: Array, view: View) -> tuple[Array, Array]:
            memory = jax.vmap(jnp.multiply)(memory, view.last_action != NO_ACTION)
            return cell(memory, view.obs, view.last_action)

        def join_steps(part: Array) -> Array:
            return jax.lax.collapse(part, 0, 2)

        # Only the memory has to go step by step. The network then takes all the steps at once.
        over_steps = nn.scan(remember, variable_broadcast="params", split_rngs={"params": False})
        memory, recalled = over_steps(memory_of(self.config), memory, views)
        obs, recalled = jax.tree.map(join_steps, (views.obs, recalled))
        logits, values = NETWORKS[self.config.network](self.config)(obs, recalled)
        logits = jnp.where(views.mask, logits.reshape(views.mask.shape), -1e8)
        return memory, nn.log_softmax(logits), values.reshape(views.last_action.shape)


def think(config: Config, weights: Any, memory: Array, view: View) -> tuple[Array, Array, Array]:
    """Run the policy for one step."""
    memory, log_probs, values = Policy(config).apply(weights, memory, as_one_step(view))
    return memory, log_probs[0], values[0]


class Games(NamedTuple):
    state: Any  # the env's, which holds the stock's order, so the policy never gets it
    last_action: Array
    memory: Array

    def view(self, env: golf_env.GolfFunctionalEnv) -> View:
        return View(env.observe(self.state), env.action_mask(self.state), self.last_action)


class Run(NamedTuple):
    """All that changes while one seed trains."""

    key: Array
    weights: Any
    optimizer_state: Any
    games: Games


def optimizer_of(config: Config) -> optax.GradientTransformation:
    per_update = config.epochs * config.envs * config.rollout // config.minibatch

    def rate(count: Array) -> Array:
        return config.learning_rate * (1 - count // per_update / config.updates)

    # One long vector is quicker to update than many short arrays.
    return optax.flatten(optax.chain(optax.clip_by_global_norm(0.5), optax.adam(rate, eps=1e-5)))


# This runs only once for each seed, so optimising it would take longer than it saves.
@partial(jax.jit, static_argnums=0, compiler_options={"xla_backend_optimization_level": 0})
def begin(config: Config, seed: int) -> Run:
    key, deal_key, weights_key = jax.random.split(jax.random.PRNGKey(seed), 3)
    state = config.env.deal(jax.random.bits(deal_key, (config.envs, 52), jnp.uint32))
    memory = jnp.zeros((config.envs, *memory_of(config).shape))
    games = Games(state, jnp.full(config.envs, NO_ACTION, jnp.int32), memory)
    weights = Policy(config).init(weights_key, memory, as_one_step(games.view(config.env)))
    return Run(key, weights, optimizer_of(config).init(weights), games)


def update(config: Config, run: Run) -> Run:
    env = config.env
    optimizer = optimizer_of(config)
    key, play_key, shuffle_key = jax.random.split(run.key, 3)

    # Play.
    def play(games: Games, key: Array) -> tuple[Games, tuple]:
        action_key, deal_key = jax.random.split(key)
        view = games.view(env)
        memory, log_probs, value = think(config, run.weights, games.memory, view)
        action = jax.random.categorical(action_key, log_probs)
        state, reward, ended = env.step(games.state, action)
        new_deals = env.deal(jax.random.bits(deal_key, (config.envs, 52), jnp.uint32))
        state = env.where(ended, new_deals, state)
        moved = (games.memory, view, action, log_prob_of(action, log_probs))
        last_action = jnp.where(ended, NO_ACTION, action)
        return Games(state, last_action, memory), (moved, value, reward, ended)

    step_keys = jax.random.split(play_key, config.rollout)
    games, (moves, *outcomes) = jax.lax.scan(play, run.games, step_keys)

    # Estimate the advantages, from the last step back.
    def look_back(later: tuple, outcome: list) -> tuple[tuple, tuple]:
        next_value, advantage = later
        value, reward, ended = outcome
        advantage = reward + ~ended * (next_value + config.gae_lambda * advantage) - value
        return (value, advantage), (advantage, advantage + value)

    _, _, last_value = think(config, run.weights, games.memory, games.view(env))
    at_the_end = (last_value, jnp.zeros(config.envs))
    _, targets = jax.lax.scan(look_back, at_the_end, outcomes, reverse=True)

    # Learn.
    stretch = config.stretch
    count = config.envs * config.rollout // stretch

    def into_stretches(part: Array) -> Array:
        return part.reshape(stretch, count, *part.shape[2:])

    stretches = jax.tree.map(into_stretches, (*moves, *targets))

    def loss(weights: Any, chosen: Array) -> Array:
        minibatch = jax.tree.map(lambda part: part[:, chosen], stretches)
        memory, views, action, old_log_prob, advantage, target = minibatch
        _, log_probs, value = Policy(config).apply(weights, memory[0], views)
        ratio = jnp.exp(log_prob_of(action, log_probs) - old_log_prob)
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        unclipped = ratio * advantage
        clipped = ratio.clip(1 - config.clip, 1 + config.clip) * advantage
        gain = jnp.minimum(unclipped, clipped)
        entropy = -(jnp.exp(log_probs) * log_probs).sum(-1)
        value_loss = (value - target) ** 2
        return (config.value_weight * value_loss - gain - config.entropy_weight * entropy).mean()

    def learn(learner: tuple, chosen: Array) -> tuple[tuple, None]:
        weights, optimizer_state = learner
        change, optimizer_state = optimizer.update(jax.grad(loss)(weights, chosen), optimizer_state)
        return (optax.apply_updates(weights, change), optimizer_state), None

    epoch_keys = jax.random.split(shuffle_key, config.epochs)
    orders = jax.vmap(lambda key: jax.random.permutation(key, count))(epoch_keys)
    minibatches = orders.reshape(-1, config.minibatch // stretch)
    learner = (run.weights, run.optimizer_state)
    (weights, optimizer_state), _ = jax.lax.scan(learn, learner, minibatches)
    return Run(key, weights, optimizer_state, games)


def log_prob_of(action: Array, log_probs: Array) -> Array:
    return jnp.take_along_axis(log_probs, action[..., None], -1)[..., 0]


def for_each_seed(function: Callable, arguments: Any) -> Any:
    """A GPU has room to run the seeds side by side.

    A CPU is faster with one seed at a time in its cache.
    """
    if jax.default_backend() == "cpu":
        return jax.lax.map(function, arguments)
    return jax.vmap(function)(arguments)


def begin_all(config: Config, seeds: Sequence[int]) -> Run:
    """Begin on the CPU if JAX may use it, since a GPU is slow to compile so many small steps."""
    with jax.default_device(None if jax.config.jax_platforms else "cpu"):
        runs = [begin(config, seed) for seed in seeds]
    return jax.tree.map(lambda *parts: np.stack(parts), *runs)


@partial(jax.jit, static_argnums=0)
def update_all(config: Config, runs: Run, updates: int) -> Run:
    """This is the one compiled program.

    It holds the env, the network and the optimizer, for every seed.
    """

    def update_one_seed(start: Run) -> Run:
        return jax.lax.fori_loop(0, updates, lambda _, run: update(config, run), start)

    return for_each_seed(update_one_seed, runs)


@partial(jax.jit, static_argnums=0)
def best_actions(config: Config, weights: Any, memory: Array, view: View) -> tuple[Array, Array]:
    memory, log_probs, _ = think(config, weights, memory, view)
    return memory, log_probs.argmax(1)


class Agent:
    """The curve and the benchmark call `act` with a batch of the env's observations."""

    # Each game keeps its row, so `act` is compiled once and the memory stays in line.
    fixed_batch = True

    def __init__(self, config: Config, weights: Any) -> None:
        self.config = config
        self.weights = weights
        self.games = None

    def act(self, obs: dict, mask: np.ndarray, games: np.ndarray) -> np.ndarray:
        if not np.array_equal(games, self.games):
            self.games = games
            self.action = np.full(len(games), NO_ACTION, np.int32)
            self.memory = np.zeros((len(games), *memory_of(self.config).shape), np.float32)
        view = View(obs, mask, self.action)
        self.memory, self.action = best_actions(self.config, self.weights, self.memory, view)
        return np.asarray(self.action)


def train(config: Config, seeds: Sequence[int], folders: Sequence[str]) -> list[golf_agents.Curve]:
    curves = [
        golf_agents.Curve(
            folder,
            env=config.env,
            track="env",
            deals=range(config.first_deal, config.first_deal + 2000),
            about={"config": dataclasses.asdict(config) | {"seed": seed}},
        )
        for seed, folder in zip(seeds, folders, strict=True)
    ]
    runs = begin_all(config, seeds)

    # A goal is a number of updates at which the curves get a point.
    goals = {-(-point * config.updates // config.points) for point in range(1, config.points + 1)}
    done = 0
    for goal in sorted(goals):
        runs = update_all(config, runs, goal - done)
        done = goal

        weights = jax.device_get(runs.weights)
        env_steps = done * config.envs * config.rollout
        agents = [
            Agent(config, jax.tree.map(itemgetter(place), weights)) for place in range(len(seeds))
        ]
        results = [curve.add(env_steps, agent) for curve, agent in zip(curves, agents, strict=True)]
        percents = [f"{result.percent_of_optimal:.1f}%" for result in results]
        print(f"{env_steps:,} steps:", *percents, "of optimal")

    for curve, agent in zip(curves, agents, strict=True):
        curve.finish(agent, env_steps=env_steps)
    return curves


def keep_compiled_code() -> None:
    """A later run with the same settings then loads its code from JAX's cache."""
    if not jax.config.jax_compilation_cache_dir:
        # The nodes of a cluster share a home, but may have other processors.
        folder = platformdirs.user_cache_path("golf-jax") / platform.node()
        jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    parser.add_argument(
        "--out", help="each curve's folder is OUT-SEED (default: under runs/, by settings)"
    )
    choices = {"size": BUDGETS, "network": NETWORKS, "memory": MEMORIES}
    for field in dataclasses.fields(Config):
        flag = f"--{field.name.replace('_', '-')}"
        parser.add_argument(
            flag, type=field.type, choices=choices.get(field.name), default=argparse.SUPPRESS
        )
    given = vars(parser.parse_args())
    seeds = list(dict.fromkeys(given.pop("seeds")))
    out = given.pop("out")
    defaults = {"steps": BUDGETS[given.get("size", Config.size)]}
    if given.get("network") == "graph":
        defaults |= FOR_GRAPH
    try:
        config = Config(**(defaults | given))
    except ValueError as error:
        parser.error(str(error))

    changed = "".join(f"{name}={given[name]}-" for name in sorted(given.keys() - {"size"}))
    out = out or f"runs/jax-{changed}{config.size}"
    keep_compiled_code()
    print(f"Training on the {jax.default_backend().upper()}. The curves go to {out}-SEED.")
    curves = train(config, seeds, [f"{out}-{seed}" for seed in seeds])

    # The references were judged on deals 1-10,000, so a run on other deals has only greedy to
    # compare with.
    plain = f"ppo-{config.network}"
    alike = plain + {"unseen": "", "none": "-blind"}.get(config.memory, "-gru")
    reference = alike if alike in golf_agents.references(config.size) else plain
    baseline = reference if config.first_deal == 1 else "greedy"
    deals = range(config.first_deal, config.first_deal + 10_000)
    learner = {"this run": curves if len(curves) > 1 else curves[0]}
    print(golf_agents.benchmark(learner, deals=deals, baseline=baseline))
    # The skills take minutes on the full size, so `finish` leaves them out there.
    if curves[0].has_skills:
        print(golf_agents.skills(learner))


if __name__ == "__main__":
    main()
