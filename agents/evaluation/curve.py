"""`Curve`: an agent's figures on fixed deals as it learns, kept in a folder."""

import json
import os
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np

import golf_env
from golf_agents.data import DATA
from golf_agents.evaluation.benchmark.request import prepare
from golf_agents.evaluation.benchmark.scoring import Result
from golf_agents.evaluation.estimates.all_deals import optimum_of
from golf_agents.evaluation.games import Games, checked_deals
from golf_agents.evaluation.player import Setup, is_name
from golf_agents.jobs.workers import Workers
from golf_agents.players.loading.factories import as_agent
from golf_agents.players.loading.origin import origin_of, remember
from golf_agents.storage.files import WriteError
from golf_agents.storage.run_folder import CURVE, WEIGHTS, check_numbers, read_metadata
from golf_agents.storage.starts import stored_starts
from golf_agents.storage.tensor_files import read_document, write_document
from golf_env.errors import InputError, check_whole
from golf_env.settings import Settings
from golf_env.variant import Variant

DEFAULT_DEALS = range(1, 2001)
ENV_STEPS, DECISIONS = "env steps", "decisions"
REFERENCES = ("ppo-mlp", "ppo-mlp-blind", "dqn-mlp", "ppo-ends")
_FIGURES = ("win_rate", "mean_strokes", "percent_of_optimal")

Point = dict[str, Any]


def point_of(result: Result) -> dict[str, float]:
    """The percent of optimal is there only if the deals allow it."""
    figures: dict[str, float] = {"games": result.games, "illegal_moves": result.illegal_moves}
    for name in _FIGURES:
        if (value := getattr(result, name)) is not None:
            low, high = getattr(result, f"{name}_interval")
            figures |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return figures


class Curve:
    """A learning curve: an agent's figures on fixed deals, against the env steps that it has trained on.

        curve = golf_agents.Curve("runs/dqn-1", size="small")
        curve.add(env_steps, agent)  # now and then, in the training loop
        golf_agents.plot_curves({"Mine": curve}, references=True)

    A step is one call of `env.step` for one game. Each point is on disk once `add` returns, and a folder that
    holds a curve of the same games goes on with it. With no folder, the curve is only in memory.
    `about` is anything that JSON can hold, such as the learner's settings, and is stored with the curve.
    """

    _is_unsaved = False

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        size: str = "full",
        rules: str = "standard",
        forced_play: bool = False,
        count_cards: bool = True,
        deals: Iterable[Any] = DEFAULT_DEALS,
        about: Mapping[str, Any] | None = None,
    ) -> None:
        self._settings = Settings(Variant(rules, forced_play, size), count_cards=count_cards)
        shape = self._settings.variant.shape
        self._deals = stored_starts(checked_deals(deals, shape), shape)
        self.folder = None if folder is None else Path(folder)
        self.about, self.unit = dict(about or {}), ENV_STEPS
        self._points: list[Point] = []
        self._refusal = ""  # why nothing can be added
        if self.folder:
            if (self.folder / WEIGHTS).exists():
                raise InputError(f"{folder} is a run of golf train, which keeps its own curve")
            self._go_on(self.folder / CURVE)
            self.folder.mkdir(parents=True, exist_ok=True)
            self._write(self.folder / CURVE)

    def __repr__(self) -> str:
        reach = f" to {self.steps[-1]:,} {self.unit}" if self._points else ""
        return f"<Curve of {len(self._points)} points{reach}, {self._settings.variant}>"

    @classmethod
    def read(cls, folder: str | os.PathLike[str]) -> "Curve":
        """Open a curve's folder, or a run of `golf train`: `Curve.read("runs/dqn-1").percent_of_optimal`."""
        path = Path(folder)
        if (weights := path if path.suffix == ".safetensors" else path / WEIGHTS).exists():
            return cls._of_run(read_metadata(weights))
        if not (path / CURVE).is_file() and not (path.suffix == ".json" and path.is_file()):
            raise InputError(f"{path} holds no curve: it has no {CURVE}, and is not a run of golf train")
        curve = cls._of_file(path / CURVE if path.is_dir() else path)
        if path.is_dir():
            curve.folder = path
        else:
            curve._refusal = f"it was read from the file {path}, and not from a folder"
        return curve

    @classmethod
    def _of_file(cls, path: Path) -> "Curve":
        stored = read_document(path, "variant", "count_cards", "deals", "about", "points")
        try:
            curve = cls(
                **stored["variant"],
                count_cards=stored["count_cards"],
                deals=stored["deals"],
                about=stored["about"],
            )
            for point in stored["points"]:
                check_numbers("a point", point, "steps", "win_rate", "mean_strokes")
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is damaged: {error}") from None
        curve._points = stored["points"]
        return curve

    @classmethod
    def _of_run(cls, run: dict[str, Any]) -> "Curve":
        """A run that was never judged has only its training games, in which it also explored."""
        config, points = run["config"], run["held_out"] or run["curve"]
        deals = range(1, config.eval_deals + 1) if run["held_out"] else DEFAULT_DEALS
        curve = cls(
            **config.variant.as_keywords(),
            deals=deals,
            about={"config": asdict(config), "versions": run["versions"]},
        )
        curve._refusal, curve._points = "golf train keeps it", [dict(point) for point in points]
        if all("env_steps" in point for point in points):
            curve._points = [point | {"steps": point["env_steps"]} for point in points]
        else:
            curve.unit = DECISIONS
        if not run["held_out"]:
            curve._deals, optimum = (), optimum_of(config.variant)
            for point in curve._points:
                point["percent_of_optimal"] = 100 * point["win_rate"] / optimum.value if optimum else np.nan
        return curve

    def _games(self) -> dict[str, Any]:
        variant = self._settings.variant.as_stored()
        return {"variant": variant, "count_cards": self._settings.count_cards, "deals": list(self._deals)}

    def _go_on(self, path: Path) -> None:
        if not path.exists():
            return
        stored = Curve._of_file(path)
        for name, own in self._games().items():
            if (other := stored._games()[name]) != own:
                raise InputError(
                    f"{path} has {name} {other!s:.80}, not {own!s:.80}; give this curve another folder"
                )
        self._points, self.about = stored._points, stored.about | self.about

    def _write(self, path: Path) -> None:
        try:
            about = json.loads(json.dumps(self.about))
        except (TypeError, ValueError) as error:
            raise InputError(f"a curve's `about` must be what JSON can hold: {error}") from None
        write_document(
            path, self._games() | {"about": about, "version": golf_env.__version__, "points": self._points}
        )

    def add(self, env_steps: int, agent: Any) -> Result:
        """Judge anything that `benchmark` takes as one agent, store the point, and return its `Result`.

        A loop that goes back to an earlier checkpoint may add an earlier step. The later points then move to
        a file beside the curve, with a warning.
        """
        env_steps = check_whole("env_steps", env_steps, 0)
        if self._refusal:
            raise InputError(f"nothing can be added to this curve: {self._refusal}")
        result = self._judged(agent)
        if self.folder and not self._is_unsaved:
            self._go_on(self.folder / CURVE)
        if self._points and self._points[-1]["steps"] > env_steps:
            self._set_aside(env_steps)
        point = {"steps": env_steps, **point_of(result), "warnings": list(result.warnings)}
        self._points = [*(each for each in self._points if each["steps"] < env_steps), point]
        if self.folder:
            self._save(self.folder / CURVE)
        return result

    def _save(self, path: Path) -> None:
        """A file that is held for a moment must not end the training that calls this."""
        try:
            self._write(path)
            self._is_unsaved = False
        except WriteError as error:
            self._is_unsaved = True
            warn(f"{error}; the next point will try again", stacklevel=3)

    def _judged(self, agent: Any) -> Result:
        if not is_name(agent) and (playing := as_agent(agent, "the curve was given")) is not agent:
            remember(
                playing, replace(origin_of(playing, self._settings.variant), share_done=1)
            )  # that is no news
            agent = playing
        size = self._settings.variant.shape
        setup = Setup(self._settings, Games(checked_deals(self._deals, size), 0, size), seed=0)
        return prepare([(str(self.folder or "the model"), agent)], setup).play(Workers(), None).results[0]

    def _set_aside(self, env_steps: int) -> None:
        kept = ""
        if self.folder:
            self._write(earlier := self.folder / f"curve-earlier-{uuid.uuid4().hex[:6]}.json")
            kept = f"; it is kept as it was in {earlier}"
        last = self._points[-1]["steps"]
        warn(f"the curve had reached {last:,} steps, and goes back to {env_steps:,}{kept}", stacklevel=3)

    def _column(self, name: str) -> np.ndarray:
        return np.array([point.get(name, np.nan) for point in self._points], float)

    @property
    def steps(self) -> np.ndarray:
        """Env steps, unless `unit` says that an older run of `golf train` counted decisions."""
        return self._column("steps").astype(np.int64)

    @property
    def percent_of_optimal(self) -> np.ndarray:
        """NaN where no optimum ships, or with under 1,000 consecutive deals."""
        return self._column("percent_of_optimal")

    @property
    def win_rate(self) -> np.ndarray:
        return self._column("win_rate")

    @property
    def mean_strokes(self) -> np.ndarray:
        return self._column("mean_strokes")

    @property
    def warnings(self) -> tuple[str, ...]:
        """Those of its last point."""
        return tuple(self._points[-1].get("warnings", ())) if self._points else ()


def references(size: str = "full") -> dict[str, list[Curve]]:
    """Return the shipped curves of standard learners on a size, with a curve for each seed.

    golf_agents.references("tiny")["ppo-mlp"][0].percent_of_optimal
    """
    folder = DATA / "references" / Variant(size=size).size
    found = {
        name: [Curve.read(path) for path in sorted(folder.glob(f"{name}-[0-9]*.json"))] for name in REFERENCES
    }
    if not any(found.values()):
        raise InputError(f"no reference curves ship for the {size} size")
    return {name: curves for name, curves in found.items() if curves}
