"""`BenchmarkCallback`: the benchmark's figures in the log of anyone's Stable-Baselines3 run."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from golf_agents.evaluation.benchmark.scoring import Result
from golf_agents.evaluation.curve import DEFAULT_DEALS, Curve, point_of
from golf_agents.evaluation.games import checked_deals
from golf_agents.players.loading.sb3 import from_model
from golf_agents.players.loading.sb3_training import env_labels
from golf_env.cards import FULL
from golf_env.errors import InputError, check_whole
from golf_env.variant import Variant


class BenchmarkCallback(BaseCallback):
    """Play the model on `deals` once in `every` steps and when it ends, and log `eval/win_rate`,
    `eval/mean_strokes` and `eval/percent_of_optimal`, each with `_low` and `_high` for its 95% interval.

    `rules`, `forced_play` and `size` are the training env's unless they are given. `results` keeps each
    point's `Result`, by its step. Training goes exactly as it would without the callback.
    The points also make a `Curve`, `curve`, which is kept in the folder `out` if that is given.

        model.learn(1_000_000, callback=golf_agents.BenchmarkCallback(every=50_000, out="runs/mine-1"))
    """

    def __init__(
        self,
        every: int = 50_000,
        *,
        deals: Iterable[Any] = DEFAULT_DEALS,
        rules: str | None = None,
        forced_play: bool | None = None,
        size: str | None = None,
        out: str | os.PathLike[str] | None = None,
        verbose: int = 0,
    ) -> None:
        super().__init__(verbose)
        self.every = check_whole("every", every, 1)
        self.deals = list(deals) if isinstance(deals, Iterator) else deals
        self._out = out
        self.results: dict[int, Result] = {}
        given = {"rules": rules, "forced_play": forced_play, "size": size}
        self._given: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        self._variant = Variant(**self._given)
        if size or isinstance(deals, range):  # boards can be read only once the size is known
            checked_deals(self.deals, self._variant.shape)

    def _on_training_start(self) -> None:
        from_model(self.model)  # refuses now what could not be judged later
        labels = env_labels(self.training_env)
        of_env = {
            name: self._of_env(name, labels)
            for name in self._variant.as_keywords()
            if name not in self._given
        }
        self._variant = Variant(**self._given, **of_env)
        self.deals = checked_deals(self.deals, self._variant.shape)
        self.curve = Curve(self._out, deals=self.deals, **self._variant.as_keywords())
        self._next = (self.num_timesteps // self.every + 1) * self.every

    def _of_env(self, name: str, labels: list[dict[str, Any]]) -> Any:
        found = {getattr(Variant(**label["variant"]), name) for label in labels}
        if not found and name == "size":  # programs from before the sizes name only the other two
            return FULL.name
        if not found:
            raise InputError(f"BenchmarkCallback cannot find the env's {name}; give it as a keyword")
        if len(found) > 1:
            raise InputError(f"the envs differ in {name}; tell BenchmarkCallback which to judge by")
        return found.pop()

    def _on_step(self) -> bool:
        if self.num_timesteps >= self._next:
            self._next = (self.num_timesteps // self.every + 1) * self.every
            self._judge(self.model)
        return True

    def _on_training_end(self) -> None:
        self._judge(from_model(self.model))  # the last update comes after the last step

    def _judge(self, agent: Any) -> None:
        result = self.results[self.num_timesteps] = self.curve.add(self.num_timesteps, agent)
        for name, value in point_of(result).items():
            self.logger.record(f"eval/{name}", value)
        self.logger.dump(self.num_timesteps)
