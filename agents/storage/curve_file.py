"""A learning curve as data, and the file `curve.json` that holds it."""

import copy
import json
from argparse import Namespace
from collections.abc import Mapping, Set
from dataclasses import dataclass, field, is_dataclass, replace
from numbers import Integral
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

import golf_env
from golf_agents.storage.config import DECISIONS, ENV_STEPS
from golf_agents.storage.run_folder import check_numbers
from golf_agents.storage.starts import stored_starts
from golf_agents.storage.tensor_files import read_document
from golf_env.boards.deal_lists import looks_like_deals
from golf_env.errors import InputError, check_choice
from golf_env.settings import Settings
from golf_env.variant import Variant

FORMAT = 4
TRACKS = ("env", "rules", "key")  # each track allows all that the tracks before it allow
SAME_LENGTH = 1.1  # runs whose steps differ by no greater factor count as equally long
_ANOTHER_FOLDER = "give this curve another folder"
FIGURES = ("win_rate", "mean_strokes", "percent_of_optimal")
_COLUMNS = {"steps", "games", "illegal_moves", "track", "warnings"}
_COLUMNS |= {name + end for name in FIGURES for end in ("", "_low", "_high")}

Point = dict[str, Any]


@dataclass(eq=False)
class CurveData:
    settings: Settings  # of the games that judge it; `illegal` is "first" once any had that help
    deals: tuple[str, ...]  # as `stored_starts` gives them; none if the points are training games
    track: str | None = None
    about: dict[str, Any] = field(default_factory=dict)
    # What `steps` counts, which is "decisions" for a run that began before 0.4.0.
    unit: str = ENV_STEPS
    points: tuple[Point, ...] = ()
    # The final agent's games: see `evaluation.benchmark.finished`.
    finished: dict[str, Any] | None = None
    name: str = ""  # its folder, as that was given
    remarks: tuple[str, ...] = ()  # warnings that hold for the whole curve
    model: str | None = None  # the id of the model whose points these are, if a callback gave it

    def __post_init__(self) -> None:
        check_choice("track", self.track, (None, *TRACKS))
        check_choice("unit", self.unit, (ENV_STEPS, DECISIONS))

    @property
    def variant(self) -> Variant:
        return self.settings.variant

    @property
    def brings(self) -> frozenset[Variant]:
        return frozenset([self.variant])

    @property
    def deals_label(self) -> str | None:
        """Such as "1-2000", if the deals are one range."""
        return self.deals[0] if len(self.deals) == 1 and looks_like_deals(self.deals[0]) else None

    @property
    def steps(self) -> np.ndarray:
        return np.array([point["steps"] for point in self.points], np.int64)

    def column(self, name: str) -> np.ndarray:
        return np.array([point.get(name, np.nan) for point in self.points], float)

    @property
    def percent_of_optimal(self) -> np.ndarray:
        """NaN where no optimum ships, or with under 1,000 consecutive deals."""
        return self.column("percent_of_optimal")

    @property
    def win_rate(self) -> np.ndarray:
        return self.column("win_rate")

    @property
    def mean_strokes(self) -> np.ndarray:
        return self.column("mean_strokes")

    @property
    def is_finished(self) -> bool:
        return self.finished is not None

    @property
    def has_skills(self) -> bool:
        """Whether it was finished with the games that `golf_agents.skills` needs."""
        return "skills" in (self.finished or {})

    @property
    def had_moves_replaced(self) -> bool:
        return self.settings.illegal == "first" and bool(self.column("illegal_moves").any())

    def named(self, name: str) -> "CurveData":
        other = copy.copy(self)
        other.name = name
        return other

    @property
    def warnings(self) -> tuple[str, ...]:
        """The warnings of its finished games, or else of its last point."""
        latest = self.finished or (self.points[-1] if self.points else {})
        return tuple(dict.fromkeys((*latest.get("warnings", ()), *self.remarks)))

    def _terms(self) -> dict[str, Any]:
        game = {"variant": self.variant.as_stored(), "count_cards": self.settings.count_cards}
        return game | {"deals": list(self.deals), "track": self.track}

    def continued_by(self, new: "CurveData", place: str) -> "CurveData":
        """Return this stored curve, with what the new curve adds to its track and `about`.

        Raise an error if the two curves disagree.
        """
        for name, own in new._terms().items():
            other = self._terms()[name]
            if other != own and None not in (own, other):
                raise InputError(
                    f"{place} has {name} {other!s:.80}, not {own!s:.80}; {_ANOTHER_FOLDER}"
                )
        about = joined_about(self.about, new.about, place)
        return replace(self, track=self.track or new.track, about=about)

    def as_text(self) -> str:
        document = {"format": FORMAT} | self._terms()
        document["illegal"] = self.settings.illegal
        document |= {"unit": self.unit, "about": as_json(self.about), "model": self.model}
        document |= {"version": golf_env.__version__, "points": self.points}
        return json.dumps(document | {"finished": self.finished}, indent=1) + "\n"


def _as_plain(value: Any) -> Any:
    """Turn one of a script's usual settings into a value that JSON can hold.

    It takes arrays and their numbers, classes, and whatever has the same text in every run.
    """
    if isinstance(value, type | FunctionType):
        return value.__qualname__
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if is_dataclass(value) or isinstance(value, Namespace | SimpleNamespace):
        return vars(value)
    text = str(value)
    if " at 0x" in text:
        raise TypeError(f"{text:.80} has no text that would be the same in the next run")
    return sorted(value, key=repr) if isinstance(value, Set) else text


def as_json(about: Any) -> dict[str, Any]:
    """Return `about` as it will be read back."""
    try:
        return json.loads(json.dumps(dict({} if about is None else about), default=_as_plain))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"a curve's `about` must be a mapping that JSON can hold: {error}"
        ) from None


def differ(one: Any, other: Any) -> bool:
    return one != other and repr(one) != repr(other)  # NaN is not equal to itself


def joined_about(
    old: dict[str, Any], new: dict[str, Any], place: str, keys: str = ""
) -> dict[str, Any]:
    """Return all the keys of both, at every depth, unless a value has changed."""
    both = old | new
    for name in old.keys() & new.keys():
        if isinstance(old[name], dict) and isinstance(new[name], dict):
            both[name] = joined_about(old[name], new[name], place, f"{keys}[{name!r}]")
        elif differ(old[name], new[name]):
            values = f"about{keys}[{name!r}] = {old[name]!r:.60}, not {new[name]!r:.60}"
            raise InputError(f"{place} has {values}; keep that value, or {_ANOTHER_FOLDER}")
    return both


def checked_extra(extra: Any) -> dict[str, float]:
    """Take Python's numbers, numpy's, and tensors of one number."""
    if not isinstance(extra, Mapping) or not all(isinstance(name, str) for name in extra):
        raise InputError(
            f"extra must map names to numbers, such as {{'loss': 0.2}}, not {extra!r:.80}"
        )
    if taken := _COLUMNS & extra.keys():
        raise InputError(f"a curve has its own {min(taken)!r}; give that extra another name")
    return {name: _number(name, value) for name, value in extra.items()}


def _number(name: str, value: Any) -> float:
    try:
        number = value.item() if hasattr(value, "item") else value
        # Adding zero refuses text, which `float` alone would read.
        return int(number) if isinstance(number, Integral) else float(number + 0)
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"the extra {name!r} must be one number, not {value!r:.80}") from None


def _finished(stored: dict[str, Any]) -> dict[str, Any]:
    """Bring the finished games of an older format up to date.

    Format 2 did not say how long the final agent had trained, or whether it had `unseen`. Formats 2
    and 3 kept the remarks on the final agent in its origin, and penalized every illegal move.
    """
    finished = dict(stored["finished"])
    finished.setdefault("env_steps", stored["points"][-1]["steps"] if stored["points"] else None)
    finished.setdefault("count_cards", stored["count_cards"])
    finished.setdefault("illegal", "penalize")
    finished["origin"] = dict(finished.get("origin", {}))
    finished.setdefault("remarks", finished["origin"].pop("doubts", []))
    return finished


def _remarks(points: list[Point]) -> tuple[str, ...]:
    """Release 0.5.0 let a curve's `about` change. Earlier points then hold earlier values."""
    earlier = [point for point in points if "about" in point]
    if not earlier:
        return ()
    names = ", ".join(sorted({name for point in earlier for name in point["about"]}))
    return (f"had another value of {names} up to {earlier[-1]['steps']:,} steps",)


def read_curve(path: Path) -> CurveData:
    required = ("variant", "count_cards", "deals", "about", "points")
    stored = read_document(path, *required, newest=FORMAT)
    try:
        settings = Settings(
            Variant(**stored["variant"]),
            count_cards=stored["count_cards"],
            illegal=stored.get("illegal", "penalize"),
        )
        for point in stored["points"]:
            check_numbers("a point", point, "steps", "win_rate", "mean_strokes")
        return CurveData(
            settings,
            stored_starts(stored["deals"], settings.variant.shape),
            track=stored.get("track"),
            about=dict(stored["about"]),
            unit=stored.get("unit", ENV_STEPS),
            points=tuple(stored["points"]),
            finished=_finished(stored) if stored.get("finished") else None,
            remarks=_remarks(stored["points"]),
            model=stored.get("model"),
        )
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
