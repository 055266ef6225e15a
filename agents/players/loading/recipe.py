"""`Recipe`: who an agent is, and how any process makes it."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from golf_agents.agent import Agent, BatchAgent, takes_game_ids
from golf_agents.jobs.workers import Workers
from golf_agents.players.origin import Origin
from golf_env.errors import InputError, check_whole
from golf_env.variant import Variant

GAMES_PER_TASK = 2000
_kept: dict[str, "Maker"] = {}  # in a worker: the last maker that a task brought, by its token


class Maker:
    """The part of a recipe that travels with each task.

    It makes the agent again only for another seed.
    """

    def __init__(self, make: Callable[[int], Agent], token: str = "") -> None:
        self.make = make
        self.token = token or uuid.uuid4().hex
        self.transcripts: dict[Any, Any] = {}  # see `Tally`
        self._made: dict[int, Agent] = {}

    def agent(self, seed: int) -> Agent:
        if seed not in self._made:
            self._made = {seed: self.make(seed)}
        return self._made[seed]

    def __reduce__(self) -> tuple[Any, ...]:
        return _maker_here, (self.make, self.token)


def _maker_here(make: Callable[[int], Agent], token: str) -> Maker:
    if token not in _kept:
        _kept.clear()
    return _kept.setdefault(token, Maker(make, token))


@dataclass(frozen=True)
class Traits:
    """What a job must know of an agent, which may be in another process."""

    needs_unseen: bool
    is_blind: bool
    follows_games: bool
    solver_bytes: float
    games_per_task: int

    @classmethod
    def of(cls, agent: Agent, name: str, games_per_task: int = GAMES_PER_TASK) -> "Traits":
        ours = agent if isinstance(agent, BatchAgent) else BatchAgent
        wanted = getattr(agent, "games_per_task", games_per_task)
        count = check_whole(f"{name}'s games_per_task", wanted, 1)
        return cls(
            needs_unseen=ours.needs_unseen,
            is_blind=ours.is_blind,
            follows_games=takes_game_ids(agent),
            solver_bytes=ours.solver_bytes,
            games_per_task=min(count, GAMES_PER_TASK),
        )


@dataclass(frozen=True)
class Recipe:
    name: str
    maker: Maker
    origin: Origin
    traits: Traits
    # The name of its stored games. It is None for people's own code, whose games are not stored.
    identity: str | None = None
    # Whether it is made anew for each task, so that its games depend on no worker.
    is_seeded: bool = False
    process: Workers | None = None  # a factory's own process
    # The games that it is for, unless the caller states another.
    brings: frozenset[Variant] = frozenset()

    def named(self, name: str) -> "Recipe":
        return replace(self, name=name)

    @property
    def plays_alone(self) -> bool:
        return self.process is not None or self.origin.model is not None

    @classmethod
    def of(cls, name: str, agent: Agent, origin: Origin, identity: str | None = None) -> "Recipe":
        maker = Maker(lambda seed: agent)
        return cls(name, maker, origin, Traits.of(agent, name), identity, brings=origin.variants)


def as_agent(given: object, role: str) -> Agent:
    """Take an object with `act`, or a Stable-Baselines3 model or policy."""
    if isinstance(given, Agent) and not isinstance(given, type):
        return given
    given = getattr(given, "_orig_mod", given)  # what `torch.compile` has wrapped
    is_sb3s = any(kind.__module__.startswith("stable_baselines3.") for kind in type(given).__mro__)
    if is_sb3s and hasattr(given, "predict"):
        from golf_agents.players.loading.sb3 import from_model

        return from_model(given)
    if isinstance(given, type):
        raise InputError(
            f"{role} the class {given.__name__}, where an agent made from it is needed"
        )
    raise InputError(f"{role} {type(given).__name__}, which has no act(obs, mask) method")
