"""`BenchmarkCallback`: the benchmark's figures in the log of anyone's Stable-Baselines3 run."""

from collections.abc import Iterable
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

from golf_agents.evaluation.benchmark.scoring import Result
from golf_agents.evaluation.games import checked_deals
from golf_agents.learning.held_out import judged, logged_figures
from golf_agents.players.loading.sb3 import from_model
from golf_env.errors import InputError, check_whole
from golf_env.variant import Variant


class BenchmarkCallback(BaseCallback):
    """Play the model on `deals` once in `every` steps and when it ends, and log `eval/win_rate`,
    `eval/mean_strokes` and `eval/percent_of_optimal`, each with `_low` and `_high` for its 95% interval.

    `rules` and `forced_play` are the training env's unless they are given. `results` keeps each point's
    `Result`, by its step. Training goes exactly as it would without the callback.
    """

    def __init__(
        self,
        every: int = 50_000,
        *,
        deals: Iterable[Any] = range(1, 2001),
        rules: str | None = None,
        forced_play: bool | None = None,
        verbose: int = 0,
    ) -> None:
        super().__init__(verbose)
        self.every, self.deals = check_whole("every", every, 1), checked_deals(deals)
        self.results: dict[int, Result] = {}
        given = {"rules": rules, "forced_play": forced_play}
        self._given: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        self._variant = Variant(**self._given)

    def _on_training_start(self) -> None:
        from_model(self.model)  # refuses now what could not be judged later
        missing = self._variant.as_keywords().keys() - self._given.keys()
        self._variant = Variant(**self._given, **{name: self._of_env(name) for name in sorted(missing)})
        self._next = (self.num_timesteps // self.every + 1) * self.every

    def _of_env(self, name: str) -> Any:
        if not self.training_env.has_attr("settings"):
            raise InputError(f"BenchmarkCallback cannot find the env's {name}; give it as a keyword")
        found = {getattr(settings.variant, name) for settings in self.training_env.get_attr("settings")}
        if len(found) > 1:
            raise InputError(f"the envs differ in {name}; tell BenchmarkCallback which to judge by")
        return found.pop()

    def _on_step(self) -> bool:
        if self.num_timesteps >= self._next:
            self._next = (self.num_timesteps // self.every + 1) * self.every
            self._judge()
        return True

    def _on_training_end(self) -> None:
        self._judge()  # the last update comes after the last step

    def _judge(self) -> None:
        result = self.results[self.num_timesteps] = judged(self.model, self.deals, self._variant)
        for name, value in logged_figures(result).items():
            self.logger.record(f"eval/{name}", value)
        self.logger.dump(self.num_timesteps)
