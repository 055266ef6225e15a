"""A study: learners' curves and the references, sorted by the game that they played."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from golf_agents.data import reference_files
from golf_agents.evaluation.curves.curve import Curve
from golf_agents.players.loading.names import is_name, is_reference, name_of, named_references
from golf_env.cards import SIZES
from golf_env.errors import InputError
from golf_env.variant import Variant


class Learner(NamedTuple):
    curves: Sequence[Any]  # of its runs on one game, if it has any
    reference: str | None = None


Study = dict[Variant, dict[str, Learner]]


def gather(given: Any, references: Any, usual: Iterable[str], size: str | None) -> Study:
    """Return each game's learners by name.

    `references=True` adds those of the `usual` references that ship.
    """
    if not isinstance(given, Mapping):
        given = {_name_of(each, number): each for number, each in enumerate(_listed(given), 1)}
    named = {str(name): _listed(group) for name, group in given.items()}
    asked = usual if references is True else references
    added = named_references(asked or (), given)
    named |= {name: [reference] for name, reference in added.items()}
    if not named:
        raise InputError(
            "there are no curves to draw or to list; name a folder, or give --references"
        )

    own = {name: _read(name, group) for name, group in named.items() if not _is_reference(group)}
    games = {curve.variant for curves in own.values() for curve in curves}
    if not games:
        games = {Variant(size=each) for each in SIZES}
    if len({(each.rules, each.forced_play) for each in games}) > 1:
        raise InputError(
            f"these curves mix {' and '.join(sorted(map(str, games)))}; show them apart"
        )

    def learner(name: str, variant: Variant) -> Learner:
        if name in own:
            return Learner([curve for curve in own[name] if curve.variant == variant])
        return _reference(name_of(named[name][0]), variant)

    study: Study = {}
    for variant in sorted(games, key=lambda game: game.shape.cards):
        if size in (None, variant.size):
            study[variant] = {name: learner(name, variant) for name in named}

    for name in map(str, given if references is True else named):
        if not any(learners[name].curves for learners in study.values()):
            raise InputError(f"{name} has no curve of the {size or 'same'} size")
    return {game: own for game, own in study.items() if any(each.curves for each in own.values())}


def with_reference(study: Study, reference: str) -> tuple[Study, str]:
    """Return a study that has this reference, and the name under which it has it."""
    learners = next(iter(study.values()))
    for name, learner in learners.items():
        if learner.reference == reference:
            return study, name
    (name,) = named_references(reference, learners)
    joined = {game: own | {name: _reference(reference, game)} for game, own in study.items()}
    if not any(own[name].curves for own in joined.values()):
        raise InputError(f"{name} has no curve of the same size")
    return joined, name


def _reference(name: str, variant: Variant) -> Learner:
    if variant != Variant(size=variant.size):
        raise InputError(f"the references are for standard rules with free draws, not {variant}")
    return Learner(list(map(Curve.read, reference_files(name, variant))), name)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not is_name(given) else [given]


def _name_of(given: Any, number: int) -> str:
    if isinstance(given, Curve):
        return given.name or f"curve {number}"
    return name_of(given)


def _is_reference(group: list[Any]) -> bool:
    return len(group) == 1 and is_reference(group[0])


def _place_of(curve: Curve) -> object:
    """Return where a curve is kept, on disk or else in memory."""
    folder = curve.folder or curve.run
    return folder.resolve() if folder else id(curve)


def _read(name: str, group: list[Any]) -> list[Curve]:
    wrong = [each for each in group if not (is_name(each) or isinstance(each, Curve))]
    if wrong:
        raise InputError(
            f"a curve is a reference's name, a Curve or a folder, not {type(wrong[0]).__name__}"
        )
    curves = [each if isinstance(each, Curve) else Curve.read(each) for each in group]
    if not curves:
        raise InputError(f"the group {name} is empty")
    if len({_place_of(curve) for curve in curves}) < len(curves):
        raise InputError(f"the group {name} holds a curve twice")
    return curves
