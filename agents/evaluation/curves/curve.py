"""`Curve`: the one writer of learning curves. It drops nothing from a folder without a copy."""

import copy
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from warnings import warn

from golf_agents.data import REFERENCES, reference_files
from golf_agents.evaluation.benchmark.finished import (
    as_stored,
    games_as_stored,
    holds_all_games,
    stored_games,
)
from golf_agents.evaluation.benchmark.rows import Row
from golf_agents.evaluation.benchmark.scoring import Result, Scorer, as_point
from golf_agents.evaluation.curves.runs import read_run_curve
from golf_agents.evaluation.games import BENCHMARK_DEALS, CURVE_DEALS, Games, checked_deals
from golf_agents.evaluation.play import play
from golf_agents.evaluation.played import Played, Setup
from golf_agents.evaluation.skills.job import play_for_skills, skills_setup, standard_games
from golf_agents.jobs.progress import LIBRARY_DELAY, progress_bar
from golf_agents.jobs.workers import Workers
from golf_agents.players.loading.names import resolve, settle
from golf_agents.players.loading.recipe import Recipe
from golf_agents.players.origin import announce
from golf_agents.storage.curve_file import (
    CurveData,
    as_json,
    checked_extra,
    joined_about,
    read_curve,
)
from golf_agents.storage.curve_folder import CurveFolder
from golf_agents.storage.files import WriteError
from golf_agents.storage.run_folder import CURVE, WEIGHTS
from golf_agents.storage.starts import stored_starts
from golf_env.boards.sources import deals_apart, start_name
from golf_env.cards import FULL
from golf_env.errors import InputError, check_flag, check_whole, require_extra
from golf_env.settings import Settings, starts_of, stated
from golf_env.variant import Variant


class Curve(CurveData):
    """A learning curve: an agent's figures on fixed deals, against its env steps of training.

        curve = golf_agents.Curve("runs/dqn-1", env=envs, track="env")
        curve.add(env_steps, agent)  # now and then, in the training loop
        curve.finish(agent, env_steps=env_steps)  # at the end
        golf_agents.benchmark("runs/dqn-1", baseline="dqn-mlp")

    A new curve needs `env` or `size`. A step is one call of `env.step` for one game. Each point is
    on disk once `add` returns. If the folder holds a curve, the new object goes on with that curve.
    With no folder, the curve is kept in memory. The deals are 1 to 2,000 by default, or other deals
    if the agent trained on those.

    Illegal moves are judged as in `env`, or as `illegal` says, or else as the agent trained.
    `track` says what the learner used: "env" for its own steps alone, "rules" if it also used the
    rules, and "key" if it also used the exact solver. `about` is a mapping, such as the learner's
    settings, and is stored with the curve as JSON. It may gain keys later, but a stored value
    cannot change.
    """

    run: Path | None = None  # the run of `golf train` that it was read from
    _refusal = ""  # why nothing can be added to it

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        env: Any = None,
        rules: str | None = None,
        forced_play: bool | None = None,
        size: str | None = None,
        count_cards: bool | None = None,
        illegal: str | None = None,
        deals: Iterable[Any] | None = None,
        about: Mapping[str, Any] | None = None,
        track: str | None = None,
    ) -> None:
        game = stated(
            env,
            rules=rules,
            forced_play=forced_play,
            size=size,
            count_cards=count_cards,
            illegal=illegal,
        )
        if folder is not None and Path(folder, WEIGHTS).exists():
            raise InputError(f"{folder} is a run of golf train, which keeps its own curve")
        self._folder = CurveFolder(folder)
        if stored := self._folder.read():
            stored_game = stored.variant.as_keywords()
            if stored.settings.illegal == "first":
                stored_game["illegal"] = "first"
            game = stored_game | {"count_cards": stored.settings.count_cards} | game
        elif "size" not in game and game.get("rules", "standard") == "standard":
            raise InputError(
                'a new curve must know its game; give it env=, or a size such as size="small"'
            )
        count_cards = game.pop("count_cards", True)
        illegal = game.pop("illegal", None)
        variant = Variant(**game)

        usual = stored.deals if stored else CURVE_DEALS
        checked = checked_deals(usual if deals is None else deals, variant.shape)
        listed = stored_starts(checked, variant.shape)
        new = CurveData(Settings(variant, count_cards=count_cards), listed, track, as_json(about))
        self._take(stored.continued_by(new, f"{folder}/{CURVE}") if stored else new)
        self._game = game | {"starts": starts_of(env), "illegal": illegal}
        self._has_default_deals = deals is None and not stored

    def _take(self, curve: CurveData) -> None:
        vars(self).update(vars(curve), name=self._folder.name)

    @classmethod
    def _read_only(cls, stored: CurveData, why: str, run: Path | None = None) -> "Curve":
        curve = cls.__new__(cls)
        curve._folder = CurveFolder(None)
        curve._take(stored)
        curve._refusal = why
        curve.run = run
        return curve

    @property
    def folder(self) -> Path | None:
        return self._folder.path

    def __repr__(self) -> str:
        reach = f" to {self.steps[-1]:,} {self.unit}" if self.points else ""
        points = "1 point" if len(self.points) == 1 else f"{len(self.points)} points"
        finished = ", finished" if self.is_finished else ""
        return f"<Curve of {points}{reach}, {self.variant}{finished}>"

    @classmethod
    def read(cls, folder: str | os.PathLike[str]) -> "Curve":
        """Open a curve's folder, or a run of `golf train`.

        For example: `Curve.read("runs/dqn-1").percent_of_optimal`.
        """
        path = Path(folder)
        weights = path if path.suffix == ".safetensors" else path / WEIGHTS
        if weights.exists():
            return cls._read_only(read_run_curve(weights), "golf train keeps it", path.absolute())
        if (path / CURVE).is_file():
            return cls(folder)
        if path.suffix == ".json" and path.is_file():
            refusal = f"it was read from {path}, and not from a folder"
            return cls._read_only(read_curve(path), refusal)
        raise InputError(
            f"{path} holds no curve: it has no {CURVE}, and is not a run of golf train"
        )

    def begin_model(self, model: str, has_trained: bool) -> None:
        """Let the points that follow be those of the model with this id.

        The points of another model are set aside. If the curve does not name its model, they are
        taken to be another model's only if this model is untrained.
        """
        is_others = self.model != model if self.model else not has_trained
        if is_others and (self.points or self.finished):
            where_kept = self._folder.set_aside(self, "earlier")
            warn(f"the curve was another model's, and begins again{where_kept}", stacklevel=2)
            self.points = ()
            self.remarks = ()
            self.settings = replace(self.settings, illegal="penalize")
            self.finished = None
        self.model = model

    def add(self, env_steps: int, agent: Any, extra: Mapping[str, Any] | None = None) -> Result:
        """Judge an agent, store the point, and return its `Result`.

        `agent` is anything that `benchmark` takes as one agent. `extra` holds numbers of your own,
        such as `{"critic_error": 0.21}`. A finished curve becomes unfinished, and a loop that
        resumes from a checkpoint may go back to an earlier step. In both cases, a copy of the curve
        as it was stays in the folder.
        """
        steps = _checked_steps(env_steps)
        extra = checked_extra({} if extra is None else extra)
        recipe = self._recipe(agent)
        if self._has_default_deals and not self.points:
            untrained = self._deals_apart(recipe, BENCHMARK_DEALS)
            self.deals = (start_name(untrained[: len(CURVE_DEALS)]),)
        setup = self._setup(
            self.deals, mid_training=True, has_default_deals=self._has_default_deals
        )
        result = judge(recipe, setup)
        point = as_point(result, steps, extra)

        self._folder.check_unchanged()
        kept = tuple(each for each in self.points if each["steps"] < steps)
        dropped = self.points[len(kept) :]
        if dropped != (point,):
            if dropped:
                reach = f"had reached {dropped[-1]['steps']:,} steps, and goes back to {steps:,}"
                where_kept = self._folder.set_aside(self, "earlier")
                warn(f"the curve {reach}{where_kept}", stacklevel=2)
            elif self.finished:
                self._folder.set_aside(self, "finished")
            self.points = (*kept, point)
            self.finished = None

        try:
            self._folder.write(self)
        except WriteError as error:  # a disk that is full for a moment must not end the training
            if not self._folder.has_curve:
                raise
            warn(f"{error}; the next point or finish() will try again", stacklevel=2)
        return result

    def finish(
        self,
        agent: Any,
        *,
        deals: Iterable[Any] | None = None,
        env_steps: int | None = None,
        skills: bool | None = None,
    ) -> Result:
        """Judge the final agent, keep each deal's outcome, and return its `Result`.

        By default it plays 10,000 deals that go on from the curve's first deal, so tuning stays on
        tuning deals. `benchmark` then takes this curve, or its folder, in place of the agent.
        Without `env_steps`, the agent has the last point's steps if it plays as it did there, and
        otherwise its steps are unknown.

        `skills` says whether it also plays and stores the 20,000 games that `golf_agents.skills`
        needs. By default it does, except on the full size and for a language model.
        """
        steps = None if env_steps is None else _checked_steps(env_steps)
        if skills is not None:
            check_flag("skills", skills)
        recipe = self._recipe(agent)
        setup = self._final_setup(recipe, deals)
        (played,) = play([recipe], setup)

        may_take_last_steps = steps is None and self.points
        if may_take_last_steps and self._plays_as_at_last_point(agent, played, setup.games):
            steps = self.points[-1]["steps"]
        finished = as_stored(played, setup, steps, recipe.is_seeded)
        result = self._as_a_benchmark_scores(finished, played.name, setup)
        finished["warnings"] = list(result.warnings)

        if skills is None:
            skills = self.variant.shape != FULL and played.prompt_version is None
        try:
            if skills:
                finished["skills"] = self._games_for_skills(agent, _first_number(setup.games))
        finally:  # If those games fail or are stopped, the curve is still finished.
            self._keep(finished)
        announce(result.agent, result.warnings)
        return result

    def _final_setup(self, recipe: Recipe, deals: Iterable[Any] | None) -> Setup:
        if deals is not None:
            return self._setup(deals)
        first = _first_number(self._setup(self.deals).games)
        usual = self._deals_apart(recipe, range(first, first + len(BENCHMARK_DEALS)))
        return self._setup(usual, has_default_deals=True)

    def _as_a_benchmark_scores(self, finished: dict[str, Any], name: str, setup: Setup) -> Result:
        done = self.named(name)
        done.finished = finished
        return Scorer(setup).score(Row(name, [stored_games(done, setup)]))

    def _games_for_skills(self, agent: Any, first_deal: int) -> dict[str, Any]:
        recipe = self._recipe(agent)  # anew, so that an agent that samples begins from its seed
        setup = skills_setup(self.settings, standard_games(self.variant.shape, first_deal))
        with progress_bar("skills", LIBRARY_DELAY) as update:
            (played,) = play_for_skills([recipe], setup, Workers(), update)
        return games_as_stored(played, setup.games)

    def _keep(self, finished: dict[str, Any]) -> None:
        self._folder.check_unchanged()
        if self.finished and not holds_all_games(finished, self.finished):
            self._folder.set_aside(self, "finished")
        done = copy.copy(self)
        done.finished = finished
        self._folder.write(done)
        self.finished = finished

    def _plays_as_at_last_point(self, agent: Any, played: Played, games: Games) -> bool:
        """A language model costs money, so it is not asked to play the point's deals again."""
        setup = self._setup(self.deals)
        last = self.points[-1]

        def fits(strokes: Any) -> bool:
            figures = ((strokes == 0).mean(), strokes.mean())
            return figures == (last["win_rate"], last["mean_strokes"])

        places = games.places_of(setup.games.deals)
        if places is not None and fits(played.outcomes["strokes"][places]):
            return True
        if played.prompt_version:
            return False
        (replayed,) = play([self._recipe(agent)], setup)
        return fits(replayed.outcomes["strokes"])

    def _recipe(self, agent: Any) -> Recipe:
        if self._refusal:
            raise InputError(f"nothing can be added to this curve: {self._refusal}")
        self.about = joined_about(self._folder.about, as_json(self.about), f"{self.name}/{CURVE}")
        variant, (recipe,) = settle([agent], self._game, resolve)
        if variant != self.variant:
            raise InputError(
                f"the agent trained under {variant}; give the curve its env=, or all its game"
            )
        if recipe.illegal == "first":
            self.settings = replace(self.settings, illegal="first")
        return recipe.named(self.name or "the model")

    def _deals_apart(self, recipe: Recipe, usual: range) -> range:
        if recipe.origin.count_trained_on(usual, self.variant):
            return deals_apart(recipe.origin.starts, len(usual), self.variant.shape)
        return usual

    def _setup(self, deals: Iterable[Any], **terms: Any) -> Setup:
        size = self.variant.shape
        return Setup(self.settings, Games(checked_deals(deals, size), 0, size), **terms)

    def to_frame(self) -> Any:
        """Return a pandas frame with a row for each point.

        If a point lacks an extra, that extra is NaN in the point's row.
        """
        require_extra("frames", "to_frame()")
        import pandas

        not_figures = ("extra", "about", "warnings")
        rows = []
        for point in self.points:
            row = {name: value for name, value in point.items() if name not in not_figures}
            row |= point.get("extra", {})
            row["track"] = self.track
            row["warnings"] = "; ".join(point.get("warnings", ()))
            rows.append(row)
        return pandas.DataFrame(rows)


def judge(recipe: Recipe, setup: Setup) -> Result:
    result = Scorer(setup).score(Row(recipe.name, play([recipe], setup)))
    announce(recipe.name, result.warnings)
    return result


def _first_number(games: Games) -> int:
    first = games.deals[0]
    return first if isinstance(first, int) else 1


def _checked_steps(steps: Any) -> int:
    """Take any whole number, such as 1e6 or an array of no dimensions."""
    number = steps.item() if getattr(steps, "shape", None) == () else steps
    is_whole = isinstance(number, float) and number.is_integer()
    return check_whole("env_steps", int(number) if is_whole else number, 0, 10**17)


def references(size: str = "full") -> dict[str, list[Curve]]:
    """Return the shipped curves of standard learners on a size, with a curve for each seed.

    golf_agents.references("tiny")["ppo-mlp"][0].percent_of_optimal
    """
    found = {name: reference_files(name, Variant(size=size)) for name in REFERENCES}
    return {name: list(map(Curve.read, files)) for name, files in found.items() if files}
