"""Resolve whatever names an agent, once, into its `Recipe`."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from golf_agents.agent import Agent, BatchAgent
from golf_agents.data import REFERENCES, shipped_weights
from golf_agents.jobs.schedule import Item, do_job
from golf_agents.jobs.workers import PROCESS_BYTES, LocalWorkers
from golf_agents.players.baselines import ChainAgent, GreedyAgent, RandomAgent
from golf_agents.players.expert import DEFAULT_BUDGET, ExpertAgent
from golf_agents.players.loading.factories import Factory
from golf_agents.players.loading.meanings import BUILT_IN, Kind, meaning_of, meanings_of
from golf_agents.players.loading.recipe import GAMES_PER_TASK, Recipe, as_agent, traits_of
from golf_agents.players.optimal import OptimalAgent
from golf_agents.players.origin import (
    Origin,
    adapted,
    announce,
    attach,
    from_metadata,
    origin_of,
    sha256,
)
from golf_agents.players.ppo import PolicyAgent
from golf_agents.players.text.agent import TextAgent
from golf_agents.storage.config import ExpertConfig, PPOConfig
from golf_agents.storage.curve_file import CurveData
from golf_agents.storage.results_file import digest
from golf_agents.storage.run_folder import CURVE, WEIGHTS, read_metadata
from golf_agents.storage.tensor_files import Tensors, read_weights
from golf_env.errors import InputError, check_choice, check_whole, require_extra
from golf_env.settings import starts_of, stated
from golf_env.system.compiled import digest_sources
from golf_env.system.memory import free_memory
from golf_env.variant import Variant

_GAMES_PER_FACTORY_TASK = 500  # people's code may be slow, and smaller tasks share out better

# The built-in agents that have no weights and need no seed.
_MAKERS: dict[str, Callable[[Variant], Agent]] = {
    "greedy": lambda variant: GreedyAgent(),
    "chain": ChainAgent,
    "optimal": OptimalAgent,
}
# A layer that each kind of network is sure to have.
_TELLING_LAYERS = {"columns": "column_in", "mlp": "action_net", "ends": "heads", "expert": "heads"}
# Another release, or a clone that was edited, may play other games with the same weights.
_SOURCES = digest_sources({"golf_env": ["**/*.py"], "golf_agents": ["**/*.py"]})

Given = Any  # a name or a path, an object with `act`, a Stable-Baselines3 model, or a `Recipe`


def load(
    agent: str | os.PathLike[str],
    rules: str | None = None,
    seed: int = 0,
    *,
    env: Any = None,
    forced_play: bool | None = None,
    size: str | None = None,
    budget: int | None = None,
) -> Agent:
    """Return an agent for the game of `env` or of the keywords, or else for the game it trained on.

    `agent` is a built-in name, a run's folder, a `.safetensors` file with its `.json`, a
    Stable-Baselines3 `.zip`, or `module:factory`. A factory is called with whichever of `rules`,
    `seed` and `forced_play` it takes. It is also given `size` if it takes that, unless the size is
    full. `budget`, also written `expert@200`, is how hard an expert thinks.

        action = golf_agents.load("ppo", env=env).act(obs, info["action_mask"])
    """
    game = stated(env, rules=rules, forced_play=forced_play, size=size)
    seed = check_whole("seed", seed, 0)
    if not is_name(agent):
        raise InputError(f"an agent is named by a string or a path, not {type(agent).__name__}")

    make_recipe = partial(resolve, seed=seed, budget=budget, is_loaded=True)
    variant, (recipe,) = settle([agent], game, make_recipe)
    loaded = recipe.agent(seed)
    origin = recipe.origin
    announce(recipe.name, origin.warnings(variant))

    factory: Any = recipe.make
    is_factory = isinstance(factory, Factory) and not isinstance(loaded, BatchAgent)
    if is_factory and (factory.takes("rules") or factory.takes("size")):
        # Such an agent cannot be made again for another game.
        origin = replace(origin, variants=origin.variants or frozenset([variant]))
    attach(loaded, origin)
    return loaded


def is_name(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def is_reference(given: Any) -> bool:
    """`meaning_of` refuses a reference's name that is also a folder's."""
    meanings = meanings_of(given).values() if is_name(given) else ()
    return any(each.kind is Kind.REFERENCE for each in meanings) and bool(meaning_of(given))


def is_one(given: object) -> bool:
    return is_name(given) or hasattr(given, "act") or not isinstance(given, Iterable)


def name_of(given: Any) -> str:
    if is_name(given):
        return os.fspath(given).removeprefix(BUILT_IN)
    if isinstance(given, Recipe | TextAgent | CurveData) and given.name:
        return given.name
    return type(given).__name__


class Named(list[tuple[str, Any]]):
    """Agents with their names. Unlike a mapping, it can have a name twice."""


def named_agents(agents: Any) -> list[tuple[str, Any]]:
    if isinstance(agents, Named):
        return agents
    if isinstance(agents, Mapping) and not hasattr(agents, "act"):
        return [(str(name), agent) for name, agent in agents.items()]
    several = [agents] if is_one(agents) else agents
    return [(name_of(agent), agent) for agent in several]


def named_references(references: Any, taken: Collection[str]) -> dict[str, str]:
    """Take one reference's name, or several. Give each a label that is not among the `taken`."""
    named = {}
    for name in [references] if is_one(references) else references:
        check_choice("references", name, REFERENCES)
        label = f"{name} (reference)" if name in taken else name
        named[label] = BUILT_IN + name
    return named


def stated_game(env: Any, **keywords: Any) -> dict[str, Any]:
    """Return what `settle` takes as the game: the stated keywords, and the starts of `env`."""
    return stated(env, **keywords) | {"starts": starts_of(env)}


def settle(
    givens: Sequence[Given], game: dict[str, Any], make: Callable[[Given, Variant], Any]
) -> tuple[Variant, list[Any]]:
    """Return the game to play, and what `make` makes of each agent for that game.

    The game is the one that is stated, or else the one that the agents bring. Only the full size
    has other rules than the standard, so a size can imply the rule set, and a rule set the size.
    """
    starts = frozenset[str]().union(*game.get("starts", ()))
    illegal = game.get("illegal")
    game = {keyword: game[keyword] for keyword in Variant().as_keywords() if keyword in game}
    if game.get("rules", "standard") != "standard":
        game.setdefault("size", "full")
    if game.get("size", "full") != "full":
        game.setdefault("rules", "standard")

    first = Variant(**game)
    made = [make(given, first) for given in givens]
    bringers = [
        (name_of(given), each.brings)
        for given, each in zip(givens, made, strict=True)
        if each and each.brings
    ]
    for keyword, default in first.as_keywords().items():
        if bringers and keyword not in game:
            game[keyword] = _brought(keyword, default, bringers)

    variant = Variant(**game)
    if variant != first:
        made = [make(given, variant) for given in givens]
    return variant, [
        each.in_env(variant, starts, illegal) if isinstance(each, Recipe) else each for each in made
    ]


def _brought(keyword: str, default: Any, bringers: list[tuple[str, frozenset[Variant]]]) -> Any:
    """Return the value of the keyword that suits all the agents, which is the default if it can be.

    `bringers` has each agent's name, with the games that the agent brings.
    """
    suited: list[set[Any]] = []
    descriptions = []
    for name, variants in bringers:
        values = {getattr(variant, keyword) for variant in variants}
        suited.append(values)
        descriptions.append(f"{name} has {' or '.join(sorted(map(repr, values)))}")

    shared = set.intersection(*suited)
    if default in shared:
        return default
    if len(shared) != 1:
        found = " and ".join(descriptions)
        raise InputError(f"for {keyword}, {found}; give env=, or state which {keyword} to judge on")
    return shared.pop()


def resolve(
    given: Given,
    variant: Variant,
    seed: int = 0,
    budget: int | None = None,
    is_loaded: bool = False,
) -> Recipe:
    """A factory is made in a process of its own, unless it `is_loaded` for the caller to keep."""
    if isinstance(given, Recipe):
        return given
    if not is_name(given):
        return _from_live(given, variant)

    name = name_of(given)
    kind, place, written_budget = meaning_of(given)
    budget = budget if written_budget is None else written_budget
    if kind in (Kind.CURVE, Kind.REFERENCE):
        raise InputError(
            f"{name} is a learning curve, which has no agent; "
            "only benchmark and skills take a curve"
        )
    if kind is Kind.WEIGHTS:
        recipe = _from_weights(name, Path(place), variant, budget)
        return replace(recipe, origin=replace(recipe.origin, curve=Path(place).absolute()))
    if kind is Kind.BUILT_IN and place in ("ppo", "expert"):  # they ship for every game
        recipe = _from_weights(name, shipped_weights(place, variant), variant, budget)
        origin = replace(recipe.origin, track=None, env_steps=None)
        return replace(recipe, brings=frozenset(), origin=origin)

    if budget is not None:
        raise InputError(f"only an expert takes a budget, and {place} is not one")
    if kind is Kind.ZIP:
        return _from_zip(name, Path(place), variant)
    if kind is Kind.FACTORY:
        return _from_factory(Factory(name, variant), seed, is_loaded)
    return _from_built_in(name, place, variant, seed)


def _from_live(given: Given, variant: Variant) -> Recipe:
    live = as_agent(given, "the benchmark was given")
    recipe = Recipe.of(name_of(given), adapted(live, variant), origin_of(live))
    if not isinstance(live, BatchAgent):
        return recipe
    made_for = recipe.brings if live.variant in (None, Variant()) else frozenset([live.variant])
    return replace(recipe, brings=made_for | live.games_of_its_envs)


def _from_built_in(name: str, place: str, variant: Variant, seed: int) -> Recipe:
    """Make the recipe of a built-in agent that has no weights."""
    origin = Origin(is_whole=True)
    if place == "random":
        recipe = Recipe.of(name, RandomAgent(seed), origin, _identity(place))
        return replace(recipe, make=RandomAgent, is_seeded=True)
    return Recipe.of(name, _MAKERS[place](variant), origin, _identity(place))


def _curve_beside(file: Path) -> Path | None:
    folder = file.absolute().parent
    return folder if (folder / CURVE).is_file() or (folder / WEIGHTS).is_file() else None


def _identity(made_of: str) -> str:
    return f"{made_of} in {_SOURCES}"


def trained_agent(weights: Tensors, config: Any, variant: Variant, budget: int | None) -> Agent:
    if isinstance(config, ExpertConfig):
        return ExpertAgent(weights, config, variant, budget)
    return PolicyAgent(weights, config, variant)


def _from_zip(name: str, archive: Path, variant: Variant) -> Recipe:
    require_extra("train", "Loading a Stable-Baselines3 zip")
    from golf_agents.players.loading.sb3 import from_zip

    model, read = from_zip(archive)
    checksum = sha256(read.content)
    identity = None if read.trusted else _identity(f"zip {checksum}")
    origin = replace(
        model.golf_origin,
        checksum=checksum,
        is_whole=not read.trusted,
        curve=_curve_beside(archive),
    )
    return Recipe.of(name, adapted(model, variant), origin, identity)


def _from_factory(factory: Factory, seed: int, is_loaded: bool) -> Recipe:
    """No other process has the caller's `__main__`, so a factory from there is made here."""
    recipe = Recipe(factory.name, factory)
    if is_loaded or factory.place == "__main__":
        factory.import_here()
        return replace(recipe, **_examined(recipe, seed))
    process = LocalWorkers(1)
    examining = Item(factory.name, partial(_examined, recipe, seed), PROCESS_BYTES)
    (facts,) = do_job([examining], process)
    if free_memory() < 4 * PROCESS_BYTES:  # the process starts again when the agent's turn comes
        process.close()
    return replace(recipe, **facts, process=process)


def _examined(recipe: Recipe, seed: int) -> dict[str, Any]:
    """Make a factory's agent, since only the agent can tell its origin.

    A language model is made only once, and not again for each seed.
    """
    factory: Any = recipe.make
    made = recipe.agent(seed)
    origin = origin_of(made)
    checksum = sha256(factory.source, factory.attributes.encode(), (origin.checksum or "").encode())
    curve = origin.curve
    if not curve:
        curve = _curve_beside(factory.path) if factory.path else None
    is_seeded = factory.takes("seed") and origin.model is None
    traits = traits_of(made, factory.name, GAMES_PER_TASK if is_seeded else _GAMES_PER_FACTORY_TASK)
    origin = replace(origin, checksum=checksum, is_whole=False, curve=curve)
    return traits | {"origin": origin, "is_seeded": is_seeded, "brings": origin.variants}


def _from_weights(name: str, path: Path, variant: Variant, budget: int | None) -> Recipe:
    weights, checksum = read_weights(path)
    metadata = read_metadata(path)
    config = metadata["config"]
    network = config.policy if isinstance(config, PPOConfig) else "expert"
    if f"{_TELLING_LAYERS[network]}.weight" not in weights:
        raise InputError(f"{path} does not hold the network that its .json describes")
    if budget is not None and not isinstance(config, ExpertConfig):
        raise InputError(f"only an expert takes a budget, and {name} is not one")

    if budget not in (None, DEFAULT_BUDGET):
        checksum = sha256(f"{checksum}@{budget}".encode())
    origin = from_metadata(name, metadata, weights, checksum)
    identity = _identity(f"weights {checksum} {digest(asdict(config))}")
    return Recipe.of(name, trained_agent(weights, config, variant, budget), origin, identity)
