"""Resolve an agent's name, once, into a recipe: what identifies the agent, and how any process makes it."""

import hashlib
import os
import re
import uuid
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from golf_agents.agent import Agent, BatchAgent
from golf_agents.data import shipped_weights
from golf_agents.players.baselines import ChainAgent, GreedyAgent, RandomAgent
from golf_agents.players.expert import SEARCH_VERSION, SEARCH_VERSION_WITHOUT_RELAXING, ExpertAgent
from golf_agents.players.loading.factories import FACTORY_NAME, Factory, as_agent
from golf_agents.players.loading.file_watch import Files
from golf_agents.players.optimal import OptimalAgent
from golf_agents.players.ppo import PolicyAgent
from golf_agents.storage.config import ExpertConfig, PPOConfig
from golf_agents.storage.results_file import digest
from golf_agents.storage.run_folder import WEIGHTS, Run, read_metadata
from golf_agents.storage.tensor_files import Tensors, read_weights
from golf_env.errors import InputError, check_whole, require_extra
from golf_env.variant import Variant

BASELINES = ("random", "greedy", "chain")
FAST_AGENTS = (*BASELINES, "ppo", "expert")
NAMES = (*FAST_AGENTS, "optimal")

Given = Any  # a name or a path, an object with `act`, or a Stable-Baselines3 model


@dataclass(frozen=True)
class Recipe:
    """It can be pickled, and carries whatever it has read, since a worker may lack the files."""

    identity: str | None  # names its stored games, and changes when its file does; None for a live object
    make: Callable[..., Agent]
    takes_seed: bool = False  # whether `make` does
    checksum: str | None = None  # SHA-256 of the file that holds its weights or its code
    metadata: dict[str, Any] | None = None  # how it was trained, if it is a run's
    starts: tuple[str, ...] = ()  # the deals and boards that it trained on, if not random ones
    is_ours: bool = True  # whether this release's code alone decides its moves
    token: str = field(default_factory=lambda: uuid.uuid4().hex)  # the same in every copy of this recipe

    def load(self, seed: int) -> Agent:
        return self.make(seed=seed) if self.takes_seed else self.make()

    def running(self) -> AbstractContextManager[Files]:
        """Its agent plays in here. This yields the user's files that the agent has read."""
        return self.make.running() if isinstance(self.make, Factory) else nullcontext({})


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def load(
    agent: str | os.PathLike[str],
    rules: str = "standard",
    seed: int = 0,
    *,
    forced_play: bool = False,
    budget: int | None = None,
) -> Agent:
    """Return an agent for games under those rules.

    `agent` is a built-in name, a run's folder, a `.safetensors` file with its `.json`, a Stable-Baselines3
    `.zip` (a pickle: load only your own), or `module:factory`. A factory is called with whichever of `rules`,
    `seed` and `forced_play` it takes. `budget`, also written `expert@200`, is how hard an expert thinks.
    """
    variant, seed = Variant(rules, forced_play), check_whole("seed", seed, 0)
    if not isinstance(agent, str | os.PathLike):
        raise InputError(f"an agent is named by a string or a path, not {type(agent).__name__}")
    return resolve(agent, variant, budget).load(seed)


def resolve(given: Given, variant: Variant, budget: int | None = None) -> Recipe:
    if not isinstance(given, str | os.PathLike):
        return _from_object(as_agent(given, "the benchmark was given"), variant, None, None)
    name = written = os.fspath(given)
    if (match := re.fullmatch(r"(.+)@(\d{1,9})", name)) and not os.path.exists(name):
        name, budget = match[1], int(match[2])
    if weights := _weights_file(name, variant):
        return _from_weights(written, weights, variant, budget)
    if budget is not None:
        raise InputError(f"only an expert takes a budget, and {name} is not one")
    built_in: dict[str, Callable[..., Agent]] = {
        "random": RandomAgent,
        "greedy": GreedyAgent,
        "chain": partial(ChainAgent, variant),
        "optimal": partial(OptimalAgent, variant),
    }
    if name in built_in:
        return Recipe(name, built_in[name], takes_seed=name == "random")
    if archive := _zip_file(name):
        require_extra("train", "Loading a Stable-Baselines3 zip")
        from golf_agents.players.loading.sb3 import from_zip

        model, statistics = from_zip(archive, content := archive.read_bytes())
        return _from_object(model, variant, f"{name} {digest(content + statistics)}", _sha256(content), name)
    if FACTORY_NAME.fullmatch(name):
        factory = Factory(name, variant)
        identity, checksum = f"{name} {digest(factory.source)}", _sha256(factory.source)
        return Recipe(identity, factory, factory.takes("seed"), checksum, is_ours=False)
    raise InputError(
        f"there is no agent, run or file {name!r}; choose from {', '.join(NAMES)}, "
        "a run's folder, an SB3 .zip or module:factory"
    )


def _from_object(
    agent: Agent, variant: Variant, identity: str | None, checksum: str | None, name: str = "the model"
) -> Recipe:
    facts = vars(agent) if isinstance(agent, BatchAgent) else {}
    _warn_of_other_rules(name, facts.get("trained_rules") or variant.rules, variant.rules)
    checksum, starts = checksum or facts.get("checksum"), facts.get("trained_starts", ())
    return Recipe(identity, lambda: agent, checksum=checksum, starts=starts, is_ours=False)


def _weights_file(name: str, variant: Variant) -> Path | None:
    if name in NAMES:
        return shipped_weights(name, variant) if name in ("ppo", "expert") else None
    if os.path.isdir(name) and not (_zip_file(name) and not Path(name, WEIGHTS).exists()):
        return Run.open(Path(name)).folder / WEIGHTS
    return Path(name) if name.endswith(".safetensors") else None


def _zip_file(name: str) -> Path | None:
    """Stable-Baselines3 adds `.zip` when it saves, so people often leave it off."""
    return next((Path(path) for path in (name, f"{name}.zip") if os.path.isfile(path)), None)


def _warn_of_other_rules(name: str, trained: str, playing: str) -> None:
    if trained != playing:
        warnings.warn(
            f"{name} was trained under {trained} rules, and is playing under {playing}", stacklevel=3
        )


def maker(weights: Tensors, config: Any, variant: Variant, budget: int | None) -> Callable[[], Agent]:
    if isinstance(config, ExpertConfig):
        return partial(ExpertAgent, weights, config, variant, budget)
    return partial(PolicyAgent, weights, config, variant)


def _from_weights(name: str, path: Path, variant: Variant, budget: int | None) -> Recipe:
    weights, checksum, metadata = *read_weights(path), read_metadata(path)
    config = metadata["config"]
    _warn_of_other_rules(
        name, *(f"{s.rules} forced-play" if s.forced_play else s.rules for s in (config, variant))
    )
    layers = {"columns": "column_in", "mlp": "action_net", "ends": "heads", "expert": "heads"}
    if f"{layers[config.policy if isinstance(config, PPOConfig) else 'expert']}.weight" not in weights:
        raise InputError(f"{path} does not hold the network that its .json describes")
    if budget is not None and not isinstance(config, ExpertConfig):
        raise InputError(f"only an expert takes a budget, and {name} is not one")
    make = maker(weights, config, variant, budget)
    own = None if name.partition("@")[0] in NAMES else metadata
    identity = f"{name} {checksum[:16]}"
    if isinstance(config, ExpertConfig):  # games stored by another search must not pass for this one's
        relaxes = config.reward == "win" and budget != 0
        identity += f" {SEARCH_VERSION if relaxes else SEARCH_VERSION_WITHOUT_RELAXING}"
    return Recipe(identity, make, checksum=checksum, metadata=own, starts=getattr(config, "starts", ()))
