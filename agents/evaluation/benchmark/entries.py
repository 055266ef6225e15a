"""Who is judged: agents, finished curves and groups, by name."""

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from golf_agents.data import reference_files
from golf_agents.evaluation.benchmark.finished import (
    check_stored_games,
    stored_games,
    stored_origin,
)
from golf_agents.evaluation.benchmark.rows import Row, check_group, refuse_twins
from golf_agents.evaluation.play import check_player
from golf_agents.evaluation.played import Played, Setup
from golf_agents.players.loading.meanings import Kind, meaning_of, meanings_of
from golf_agents.players.loading.names import (
    is_name,
    is_one,
    name_of,
    named_agents,
    resolve,
    settle,
)
from golf_agents.players.loading.recipe import Recipe
from golf_agents.storage.curve_file import CurveData, read_curve
from golf_env.errors import InputError
from golf_env.variant import Variant

Member = Recipe | CurveData  # an agent that is still to play, or a finished curve


class Entry(NamedTuple):
    """What will be a row of the results: one agent, or a group of two or more."""

    name: str
    members: list[Member]


def enter(
    named: Sequence[tuple[str, Any]], game: dict[str, Any], seed: int
) -> tuple[Variant, list[Entry]]:
    """Return the game that is stated or that the agents bring, and an entry for each name."""
    listed = [_listed(name, given) for name, given in named]
    givens = [given for members in listed for _, given in members]
    variant, made = settle(givens, game, partial(_member, seed=seed))
    entries = []
    for (name, whole), members in zip(named, listed, strict=True):
        entry = _entry(name, members, made[: len(members)], variant)
        if not is_one(whole):
            _check_size(entry)
        entries.append(entry)
        made = made[len(members) :]
    return variant, entries


def _listed(name: str, given: Any) -> list[tuple[str, Any]]:
    """Name each member of a group. Objects in a list are numbered."""
    if is_one(given):
        return [(name, given)]
    members = []
    for number, (own_name, member) in enumerate(named_agents(given), 1):
        has_name = is_name(member) or isinstance(given, Mapping)
        members.append((own_name if has_name else f"{name} {number}", member))
    return members


def _member(given: Any, variant: Variant, seed: int) -> Member | None:
    """A reference has curves for every size, so it must wait until the game is known."""
    if isinstance(given, CurveData):
        return copy.copy(given)  # which later points cannot change
    kind = meaning_of(given).kind if is_name(given) else None
    if kind is Kind.CURVE:
        return read_curve(Path(meaning_of(given).place))
    return None if kind is Kind.REFERENCE else resolve(given, variant, seed)


def _entry(
    name: str, listed: list[tuple[str, Any]], made: list[Member | None], variant: Variant
) -> Entry:
    members: list[Member] = []
    marks = []
    for (own_name, given), member in zip(listed, made, strict=True):
        found = [member.named(own_name)] if member else _reference_curves(name_of(given), variant)
        members += found
        marks += [_mark(given, each) for each in found]
    refuse_twins(name, [member.name for member in members], marks)
    return Entry(name, members)


def _check_size(group: Entry) -> None:
    if not group.members:
        raise InputError(f"the group {group.name} is empty")
    if len(group.members) == 1:
        raise InputError(
            f"the group {group.name} has one run, which cannot show how seeds differ; "
            "add more, or give that run on its own"
        )


def _mark(given: Any, member: Member) -> object:
    """Return a mark that is equal for members that are surely one and the same."""
    if isinstance(member, CurveData):
        return member.about, member.points, member.finished
    if member.identity:
        return member.identity
    return os.path.normpath(given) if is_name(given) else id(given)


def _reference_curves(name: str, variant: Variant) -> list[Member]:
    files = reference_files(name, variant)
    if not files:
        raise InputError(f"the reference {name} does not ship for the {variant.size} size")
    return [read_curve(file).named(file.stem) for file in files]


def place_of_baseline(baseline: Any, named: Sequence[tuple[str, Any]]) -> int | None:
    """Return the place of the agent that the baseline names or is. None if it is another agent."""
    if isinstance(baseline, str):
        namesakes = {place: given for place, (name, given) in enumerate(named) if name == baseline}
        distinct = {given if is_name(given) else id(given) for given in namesakes.values()}
        if len(distinct) > 1:
            raise InputError(f"the baseline {baseline!r} is the name of more than one agent")
        if namesakes:
            return min(namesakes)
    if is_name(baseline) and not meanings_of(baseline):
        names = ", ".join(name for name, _ in named)
        raise InputError(
            f"the baseline {os.fspath(baseline)!r} is none of {names}, and names no other agent"
        )
    for place, (_, given) in enumerate(named):
        if given is baseline or _have_one_meaning(given, baseline):
            return place
    return None


def _have_one_meaning(one: Any, other: Any) -> bool:
    return is_name(one) and is_name(other) and meaning_of(one) == meaning_of(other)


def recipes_of(entries: Iterable[Entry]) -> list[Recipe]:
    return [each for entry in entries for each in entry.members if isinstance(each, Recipe)]


def curves_of(entries: Iterable[Entry]) -> list[CurveData]:
    return [each for entry in entries for each in entry.members if isinstance(each, CurveData)]


def check_entries(entries: Sequence[Entry], setup: Setup) -> None:
    """Refuse whatever can be refused before any game is played."""
    check_stored_games(curves_of(entries), setup)
    for recipe in recipes_of(entries):
        check_player(recipe, setup)
    for name, members in entries:
        origins = [
            each.origin if isinstance(each, Recipe) else stored_origin(each) for each in members
        ]
        check_group(name, [each.name for each in members], origins)


def as_rows(entries: Iterable[Entry], setup: Setup, played: Iterable[Played]) -> list[Row]:
    """`played` has the games of `recipes_of(entries)`. A finished curve brings its own games."""
    fresh = iter(played)

    def games_of(member: Member) -> Played:
        return next(fresh) if isinstance(member, Recipe) else stored_games(member, setup)

    return [Row(name, [games_of(member) for member in members]) for name, members in entries]
