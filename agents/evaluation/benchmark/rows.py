"""A row of a benchmark, which is one agent's games or a group's, and the row's warnings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from golf_agents.evaluation.played import Played, Setup, counted_figures
from golf_agents.players.origin import Origin
from golf_agents.storage.curve_about import differences, shared_seeds
from golf_agents.storage.curve_file import TRACKS
from golf_env.errors import InputError

_TOO_GOOD = "beats perfect play, so it has probably seen these stocks"
_ONE_BUDGET = 2  # Runs that had the same time may differ in their steps by up to this factor.


@dataclass(frozen=True, eq=False)
class Row:
    name: str
    runs: Sequence[Played]

    def __post_init__(self) -> None:
        if self.is_group:  # without a seed, only the games can show that two models are one
            marks = [(run.origin.weights or id(run), run.outcomes.tobytes()) for run in self.runs]
            refuse_twins(self.name, [run.name for run in self.runs], marks)
        if len({run.prompt_version for run in self.runs} - {None}) > 1:
            raise InputError(
                f"the group {self.name} mixes prompt versions; judge its older runs again"
            )

    @property
    def is_group(self) -> bool:
        return len(self.runs) > 1

    @cached_property
    def outcomes(self) -> np.ndarray:
        """(runs, games)"""
        return np.stack([run.outcomes for run in self.runs])

    @cached_property
    def luck(self) -> np.ndarray | None:
        parts = [run.luck for run in self.runs if run.luck is not None]
        return np.stack(parts) if parts else None

    @property
    def count_cards(self) -> bool:
        return any(run.count_cards for run in self.runs)

    @property
    def checksum(self) -> str | None:
        return None if self.is_group else self.runs[0].origin.checksum

    @property
    def track(self) -> str | None:
        """A group has the track of the member whose learner was given the most."""
        tracks: list[Any] = [run.origin.track for run in self.runs]
        return None if None in tracks else max(tracks, key=TRACKS.index)

    @property
    def env_steps(self) -> int | None:
        steps: list[Any] = [run.origin.env_steps for run in self.runs]
        return None if None in steps else max(steps)

    def facts(self) -> dict[str, Any]:
        """The fields of a `Result` that come from no outcome."""
        return counted_figures(self.runs) | {
            "checksum": self.checksum,
            "curve": None if self.is_group else self.runs[0].origin.curve,
            "count_cards": self.count_cards,
            "seconds_per_game": sum(run.seconds for run in self.runs) / self.outcomes.size,
            "track": self.track,
            "env_steps": self.env_steps,
        }


def check_group(name: str, names: list[str], origins: Sequence[Origin]) -> None:
    """Refuse runs that are not independent repeats of one training, such as a run and its zip."""
    marks = [_training_mark(origin) for origin in origins]
    refuse_twins(name, names, marks)
    if faults := shared_seeds([origin.seed for origin in origins]):
        raise InputError(f"the group {name} {faults[0]}; give each run a seed of its own")

    steps = [origin.env_steps for origin in origins if origin.env_steps is not None]
    has_one_budget = all(origin.budget and origin.budget == origins[0].budget for origin in origins)
    if steps and not has_one_budget and max(steps) > _ONE_BUDGET * min(steps):
        raise InputError(
            f"the group {name} has runs of {min(steps):,} and of {max(steps):,} env steps; "
            "give each budget a group of its own, and a single run on its own"
        )


def _training_mark(origin: Origin) -> object:
    """Return a mark that is equal for runs that are known to have the same weights and seed."""
    if None in (origin.weights, origin.seed):
        return id(origin)
    return origin.weights, origin.seed


def refuse_twins(group: str, names: list[str], marks: list[Any]) -> None:
    twins = [name for name, mark in zip(names, marks, strict=True) if marks.count(mark) > 1]
    if twins:
        raise InputError(
            f"the group {group} holds {twins[0]} twice, so its intervals would be too narrow"
        )


def warnings_of(
    row: Row, setup: Setup, is_too_good: bool, related: Mapping[str, Sequence[str]]
) -> tuple[str, ...]:
    """Return a row's warnings.

    `related` has the warnings of the row's members, and of a baseline that has no row. Its keys are
    the words that lead in to those warnings.
    """
    found = _as_a_sample(row.runs) if row.is_group else list(row.runs[0].warnings(setup))
    if is_too_good:
        found.append(_TOO_GOOD)
    for lead, warnings in related.items():
        found += [f"{lead}, which {warning}" for warning in warnings]
    return tuple(found)


def _as_a_sample(runs: Sequence[Played]) -> list[str]:
    found = []
    if None in [run.origin.seed for run in runs]:
        games = [run.outcomes.tobytes() for run in runs]
        alike = max(map(games.count, games))
        if alike > 1:
            found.append(
                f"has {alike} runs that played every game alike, so its intervals may be too narrow"
            )
    return found + differences([run.origin.settings for run in runs])
