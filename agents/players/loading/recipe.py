"""`Recipe`: who an agent is, and how any process makes it."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from golf_agents.agent import Agent, BatchAgent, takes_game_ids
from golf_agents.jobs.workers import Workers
from golf_agents.players.origin import Origin
from golf_env.errors import InputError, check_whole
from golf_env.variant import Variant

GAMES_PER_TASK = 2000
_kept: dict[str, "Recipe"] = {}  # in a worker: the last recipe that a task brought, by its token


@dataclass(frozen=True, eq=False)
class Recipe:
    name: str
    make: Callable[[int], Agent]  # takes a seed
    origin: Origin = field(default_factory=Origin)
    # The name of its stored games. It is None for people's own code, whose games are not stored.
    identity: str | None = None
    # Whether it is made anew for each task, so that its games depend on no worker.
    is_seeded: bool = False
    process: Workers | None = None  # a factory's own process
    # The games that it is for, unless the caller states another.
    brings: frozenset[Variant] = frozenset()
    stated_illegal: str | None = None  # what the caller wants done with its illegal moves

    # What a job must know of the agent, which may be in another process. See `traits_of`.
    needs_unseen: bool = False
    is_blind: bool = False
    follows_games: bool = False
    solver_bytes: float = 0
    games_per_task: int = GAMES_PER_TASK

    # The copies that `replace` makes share these, as do the copies that reach one worker.
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    transcripts: dict[Any, Any] = field(default_factory=dict)  # see `Tally`
    _made: dict[int, Agent] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, agent: Agent, origin: Origin, identity: str | None = None) -> "Recipe":
        traits = traits_of(agent, name)
        return cls(name, lambda seed: agent, origin, identity, brings=origin.variants, **traits)

    def named(self, name: str) -> "Recipe":
        return replace(self, name=name)

    def in_env(self, variant: Variant, starts: frozenset[str], illegal: str | None) -> "Recipe":
        """An agent whose training is unknown is taken to have trained on the env that is given."""
        origin = self.origin
        if starts and not (origin.is_whole or origin.variants):
            origin = replace(origin, variants=frozenset([variant]), starts=starts)
        return replace(self, origin=origin, stated_illegal=illegal or self.stated_illegal)

    @property
    def illegal(self) -> str:
        """What its illegal moves do. A language model is asked again, and so gets no other help."""
        if self.origin.model is not None:
            return "penalize"
        return self.stated_illegal or self.origin.illegal

    @property
    def plays_alone(self) -> bool:
        return self.process is not None or self.origin.model is not None

    def agent(self, seed: int) -> Agent:
        """Make the agent again only for another seed."""
        if seed not in self._made:
            self._made.clear()
            self._made[seed] = self.make(seed)
        return self._made[seed]

    def __reduce__(self) -> tuple[Any, ...]:
        """A task takes along only what a worker needs in order to make the agent."""
        return _recipe_in_worker, (self.name, self.make, self.token)


def _recipe_in_worker(name: str, make: Callable[[int], Agent], token: str) -> Recipe:
    if token not in _kept:
        _kept.clear()
        _kept[token] = Recipe(name, make, token=token)
    return _kept[token].named(name)


def traits_of(agent: Agent, name: str, games_per_task: int = GAMES_PER_TASK) -> dict[str, Any]:
    """Return the fields of a `Recipe` that only its agent can tell."""
    ours = agent if isinstance(agent, BatchAgent) else BatchAgent
    wanted = getattr(agent, "games_per_task", games_per_task)
    count = check_whole(f"{name}'s games_per_task", wanted, 1)
    return {
        "needs_unseen": ours.needs_unseen,
        "is_blind": ours.is_blind,
        "follows_games": takes_game_ids(agent),
        "solver_bytes": ours.solver_bytes,
        "games_per_task": min(count, GAMES_PER_TASK),
    }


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
