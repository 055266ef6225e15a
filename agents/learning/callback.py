"""`BenchmarkCallback`: the benchmark's figures in the log of anyone's Stable-Baselines3 run."""

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from golf_agents.evaluation.benchmark.scoring import Result
from golf_agents.evaluation.curves.curve import Curve
from golf_agents.evaluation.games import checked_deals
from golf_agents.players.loading.sb3 import from_model
from golf_agents.players.loading.sb3_training import is_golfs
from golf_agents.storage.curve_file import TRACKS
from golf_env.errors import InputError, check_choice, check_flag, check_whole
from golf_env.settings import stated
from golf_env.variant import Variant

_UNCOUNTED = (
    "a curve needs all the model's steps, but it had trained before learn() set its count to zero. "
    "Load it again, or set model.num_timesteps to its steps so far, "
    "and give learn() reset_num_timesteps=False"
)


class BenchmarkCallback(BaseCallback):
    """Play the model on `deals` once in `every` steps, and again when training ends.

    It logs `eval/win_rate`, `eval/mean_strokes` and `eval/percent_of_optimal`, each with `_low` and
    `_high` for its 95% interval.

    `rules`, `forced_play` and `size` are the training env's unless they are given. `results` keeps
    each point's `Result`, by its step. Training goes exactly as it would without the callback.

    The points also make a `Curve`, `curve`, with the given `track` and `about`. With `out`, the
    curve is kept in that folder, and is finished when `learn` ends, with `skills` as in
    `Curve.finish`. Several calls of one model's `learn` make one curve.

        callback = golf_agents.BenchmarkCallback(every=50_000, out="runs/mine-1")
        model.learn(1_000_000, callback=callback)
    """

    def __init__(
        self,
        every: int = 50_000,
        *,
        deals: Iterable[Any] | None = None,
        rules: str | None = None,
        forced_play: bool | None = None,
        size: str | None = None,
        out: str | os.PathLike[str] | None = None,
        track: str | None = None,
        about: Mapping[str, Any] | None = None,
        skills: bool | None = None,
        verbose: int = 0,
    ) -> None:
        super().__init__(verbose)
        self.every = check_whole("every", every, 1)
        self.deals = list(deals) if isinstance(deals, Iterator) else deals
        check_choice("track", track, (None, *TRACKS))
        self._out = None if out is None else Path(out).absolute()
        self._track = track
        self._about = about
        self._skills = None if skills is None else check_flag("skills", skills)
        self._model_of_curve: Any = None
        self.results: dict[int, Result] = {}

        given = {"rules": rules, "forced_play": forced_play, "size": size}
        self._given: dict[str, Any] = {
            name: value for name, value in given.items() if value is not None
        }
        if self.deals is not None and (size or isinstance(deals, range)):  # boards need the size
            checked_deals(self.deals, Variant(**self._given).shape)

    def _on_training_start(self) -> None:
        # `from_model` also refuses now a model that could not be judged later.
        agent = from_model(self.model)
        unstated = dict.fromkeys(Variant().as_keywords().keys() - self._given.keys())
        game = stated(self.training_env if unstated else None, **unstated) | self._given
        if is_golfs(self.model.policy):
            if self._track == "env":
                raise InputError(
                    'this policy has features that come from the rules, so its track is "rules"'
                )
            self._track = self._track or "rules"

        self._count = _count_of(self.model)
        if self._out and not self._count["is_whole"]:
            del vars(self.model)["golf_count"]
            raise InputError(_UNCOUNTED)

        if self.model is not self._model_of_curve or self._curve.variant != Variant(**game):
            facts: dict[str, Any] = {
                "count_cards": agent.needs_unseen,
                "illegal": agent.golf_origin.illegal,
                "deals": self.deals,
                "track": self._track,
                "about": self._about,
            }
            self._curve: Curve = Curve(self._out, **game, **facts)
            self._curve.begin_model(self._count["id"], has_trained=self._steps > 0)
        self._model_of_curve = self.model
        self._plan_next_point()

    def _plan_next_point(self) -> None:
        self._next_point = (self._steps // self.every + 1) * self.every

    @property
    def curve(self) -> Curve:
        if not self._count["is_whole"]:
            raise InputError(_UNCOUNTED)
        return self._curve

    @property
    def _steps(self) -> int:
        return self._count["forgotten"] + self.model.num_timesteps

    def _on_step(self) -> bool:
        """The last update comes after the last step, so the last point waits for the end."""
        is_due = self._steps >= self._next_point
        if is_due and self.model.num_timesteps < self.model._total_timesteps:
            self._judge()
        return True

    def _on_training_end(self) -> None:
        self._count |= {
            "steps": self._steps,
            "updates": self.model._n_updates,
            "track": self._track,
        }
        self._judge()
        if self._out:
            self._curve.finish(self.model, env_steps=self._steps, skills=self._skills)

    def _judge(self) -> None:
        result = self._curve.add(self._steps, self.model)
        self.results[self._steps] = result
        self._plan_next_point()
        for name, value in result.metrics().items():
            self.logger.record(f"eval/{name}", value)
        self.logger.record("time/total_timesteps", self.model.num_timesteps, exclude="tensorboard")
        self.logger.dump(self.model.num_timesteps)


def _count_of(model: Any) -> dict[str, Any]:
    """Return our own count of the model's steps.

    By default, `learn` sets SB3's count of steps to zero. So the model and its zip keep the steps
    that SB3 forgot.
    """
    new_count = {"forgotten": 0, "steps": 0, "updates": 0, "is_whole": True}
    count = vars(model).setdefault("golf_count", new_count)
    count.setdefault("id", uuid.uuid4().hex)  # which tells a curve whose points it has
    if not model.num_timesteps:
        count["forgotten"] = count["steps"]
        count["is_whole"] &= model._n_updates == count["updates"]
    return count
