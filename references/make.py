"""Train the reference learners, and put their curves where they ship: `make references`.

A run that already ships is skipped, so a stopped command loses only the runs under way.
"""

import argparse
import contextlib
import importlib.metadata
import itertools
import platform
import runpy
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnvWrapper
from torch._functorch.partitioners import default_partition
from torch._inductor.custom_graph_pass import CustomPartitionerFn

import golf_agents
import golf_env
from golf_agents.data import BUDGETS, MEMORY_RUNGS
from golf_agents.storage.files import write_atomically

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "docs/examples"
SHIPPED = ROOT / "agents/data/references"
ENDS_BUDGET = 1_000_000
SEEDS = [1, 2, 3, 4, 5]
POINTS = 20
LIBRARIES = ("golf-solitaire-env", "gymnasium", "numpy")
TORCH_LIBRARIES = ("torch", "stable-baselines3", "sb3-contrib")
JAX_LIBRARIES = ("jax", "flax", "optax")
# The learners that train in JAX.
MEMORIES = {"ppo-graph": "unseen", "ppo-graph-blind": "none", "ppo-graph-gru": "gru"}


class Run(NamedTuple):
    size: str
    name: str
    seed: int
    steps: int
    points: int
    file: Path


class Flat(VecEnvWrapper):
    """Give each observation as a one-hot row of bytes, since bytes are the fastest to copy.

    SB3 makes the same rows from the env's own observation, but more slowly.
    """

    def __init__(self, envs: golf_agents.GolfVecEnv) -> None:
        size = gymnasium.spaces.flatdim(envs.observation_space)
        super().__init__(envs, gymnasium.spaces.Box(0, 1, (size,), np.uint8))

    def reset(self) -> np.ndarray:
        return golf_env.flatten(self.venv.reset()).astype(np.uint8)

    def step_wait(self) -> tuple:
        obs, *rest = self.venv.step_wait()
        return golf_env.flatten(obs).astype(np.uint8), *rest


class SharedLayers(BaseFeaturesExtractor):
    def __init__(self, space: gymnasium.Space, width: int) -> None:
        super().__init__(space, width // 2)
        first = torch.nn.Linear(space.shape[0], width)
        second = torch.nn.Linear(width, width // 2)
        self.layers = torch.nn.Sequential(first, torch.nn.ReLU(), second, torch.nn.ReLU())

    def forward(self, flat: torch.Tensor) -> torch.Tensor:
        return self.layers(flat)


class KeepActivations(CustomPartitionerFn):
    """Keep the activations for the backward pass.

    torch.compile would keep each ReLU's mask as bools, which a CPU writes slowly.
    """

    def __call__(self, graph: object, inputs: object, num_fwd_outputs: int, **_: object) -> tuple:
        return default_partition(graph, inputs, num_fwd_outputs=num_fwd_outputs)

    def uuid(self) -> str:
        return "keep-activations"


@cache
def compile_graph_network() -> None:
    """The compiled network does the same arithmetic, in about two thirds of the time.

    This needs a C++ compiler.
    """
    sys.path.append(str(EXAMPLES))
    network = importlib.import_module("graph_network").GraphNetwork
    options = {"custom_partitioner_fn": KeepActivations()}
    network.forward = torch.compile(network.forward, dynamic=True, options=options)


@cache
def example(name: str) -> dict:
    return runpy.run_path(str(EXAMPLES / f"single_file_{name}.py"))


def single_file(name: str, run: Run, folder: str, **settings: object) -> golf_agents.Curve:
    """Train an example with its own defaults."""
    learner = example(name)
    if settings.get("network") == "graph":
        compile_graph_network()
        settings = learner["FOR_GRAPH"] | settings
    config = learner["Config"](
        size=run.size, steps=run.steps, seed=run.seed, points=run.points, **settings
    )
    return learner["train"](config, folder)


def in_jax(memory: str, run: Run, folder: str) -> golf_agents.Curve:
    """PPO with the graph network."""
    learner = example("jax")
    settings = learner["FOR_GRAPH"] | {"network": "graph", "memory": memory}
    config = learner["Config"](size=run.size, steps=run.steps, points=run.points, **settings)
    return learner["train"](config, [run.seed], [folder])[0]


def maskable_ppo(
    run: Run, folder: str, policy: object, envs: object, settings: dict, network: dict, about: dict
) -> golf_agents.Curve:
    """`about` has anything else that the curve should record."""
    rate = settings["learning_rate"]
    falling = {"learning_rate": lambda share_left: rate * max(share_left, 0)}
    optimizer = {"optimizer_kwargs": {"eps": 1e-5, "fused": True}}
    model = MaskablePPO(
        policy,
        envs,
        **settings | falling,
        gamma=1,
        policy_kwargs=network | optimizer,
        seed=run.seed,
    )
    first_seed = run.seed * envs.num_envs
    envs.seed(range(first_seed, first_seed + envs.num_envs))  # as the shipped runs had them

    config = settings | {"n_envs": envs.num_envs, "gamma": 1, "reward": "blend"}
    config |= {"steps": run.steps, "seed": run.seed} | about
    track = "rules" if policy is golf_agents.ChainEndsPolicy else "env"
    callback = golf_agents.BenchmarkCallback(
        every=run.steps // run.points, out=folder, track=track, about={"config": config}
    )
    model.learn(run.steps, callback)
    return callback.curve


def ppo_mlp(run: Run, folder: str) -> golf_agents.Curve:
    """It has the network and the settings of the single-file PPO."""
    own = example("ppo")["Config"]()
    settings = {
        "n_steps": own.rollout,
        "batch_size": own.minibatch,
        "n_epochs": own.epochs,
        "learning_rate": own.learning_rate,
        "gae_lambda": own.gae_lambda,
        "clip_range": own.clip,
        "ent_coef": own.entropy_weight,
        "vf_coef": own.value_weight,
    }
    envs = Flat(golf_agents.GolfVecEnv(own.envs, size=run.size, reward="blend", count_cards=True))
    network = {
        "features_extractor_class": SharedLayers,
        "features_extractor_kwargs": {"width": own.width},
    }
    about = {"width": own.width, "count_cards": True}
    return maskable_ppo(run, folder, "MlpPolicy", envs, settings, network | {"net_arch": []}, about)


def ppo_ends(run: Run, folder: str) -> golf_agents.Curve:
    """Train with the settings of `golf train ppo`, but on the plain env, forced draws included."""
    settings = {
        "n_steps": 16,
        "batch_size": 512,
        "n_epochs": 1,
        "learning_rate": 3e-3,
        "gae_lambda": 0.6,
        "vf_coef": 20,
    }
    envs = golf_agents.GolfVecEnv(256, size=run.size, reward="blend", count_cards=True)
    return maskable_ppo(
        run, folder, golf_agents.ChainEndsPolicy, envs, settings, network={}, about={}
    )


LEARNERS = {
    "ppo-mlp": ppo_mlp,
    "dqn-mlp": partial(single_file, "dqn"),
    "ppo-ends": ppo_ends,
    **{name: partial(in_jax, memory) for name, memory in MEMORIES.items()},
    "td-mlp": partial(single_file, "td"),
    "td-graph": partial(single_file, "td", network="graph"),
    "td-graph-blind": partial(single_file, "td", network="graph", blind=True),
}


def make(run: Run) -> str:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.distributions.Distribution.set_default_validate_args(False)
    # An MLP spends its time in matrix products, which a CPU with bfloat16 units does much faster.
    precision = "medium" if "mlp" in run.name else "highest"
    torch.set_float32_matmul_precision(precision)

    libraries = LIBRARIES + (JAX_LIBRARIES if run.name in MEMORIES else TORCH_LIBRARIES)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(None):
        began = time.process_time()
        curve = LEARNERS[run.name](run, folder)
        about = {
            "cpu_seconds": round(time.process_time() - began),  # with the judging
            "machine": f"{platform.system()} {platform.machine()}",
            "matmul_precision": precision,
            "versions": {library: importlib.metadata.version(library) for library in libraries},
        }
        curve.about |= about
        write_atomically(run.file, curve.as_text())

    reached = f"{curve.percent_of_optimal[-1]:.1f}% of optimal in {about['cpu_seconds']} s"
    return f"{run.size} {run.name} {run.seed}: {reached}"


def is_a_reference(size: str, name: str) -> bool:
    if size == "tiny":
        return name not in MEMORY_RUNGS  # Memory is worth little there.
    return (size, name) != ("full", "td-graph-blind")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=BUDGETS, default=list(BUDGETS))
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--steps", type=int, help="env steps, in place of the protocol's budget")
    parser.add_argument("--points", type=int, default=POINTS, help="on each curve")
    parser.add_argument("--out", type=Path, default=SHIPPED, help="a folder to put the curves in")
    parser.add_argument("--jobs", type=int, default=1)
    asked = parser.parse_args()
    if asked.out.resolve() == SHIPPED.resolve() and (asked.steps or asked.points != POINTS):
        parser.error("such curves must not ship; give --out")

    runs = []
    for size, name, seed in itertools.product(asked.sizes, asked.learners, asked.seeds):
        budget = ENDS_BUDGET if name == "ppo-ends" else BUDGETS[size]
        file = asked.out / size / f"{name}-{seed}.json"
        if is_a_reference(size, name) and not file.exists():
            runs.append(Run(size, name, seed, asked.steps or budget, asked.points, file))

    with ProcessPoolExecutor(asked.jobs, get_context("spawn")) as pool:
        for report in pool.map(make, runs):
            print(report, flush=True)


if __name__ == "__main__":
    main()
