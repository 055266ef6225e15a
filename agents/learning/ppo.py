"""The PPO learner: sb3-contrib's MaskablePPO on the batched env, one rollout a round."""

import inspect
import io
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule

from golf_agents.learning.columns_policy import ColumnsPolicy
from golf_agents.learning.ends_policy import ChainEndsPolicy, reward_scale
from golf_agents.learning.golf_policy import GolfPolicy
from golf_agents.learning.learner import (
    Progress,
    has_diverged,
    module_tensors,
    restore_torch_state,
    torch_state,
    usable_device,
)
from golf_agents.learning.vec_env import GolfVecEnv
from golf_agents.storage.config import PPOConfig
from golf_agents.storage.files import write_atomically
from golf_agents.storage.tensor_files import Tensors
from golf_env.cards import DRAW
from golf_env.errors import InputError
from golf_env.system.memory import check_memory

_ACTIVATIONS = {"tanh": torch.nn.Tanh, "relu": torch.nn.ReLU}
_MAX_REDEALS = 10_000
_BYTES_A_STEP = 1200  # for each step of the rollout
_BYTES_A_UNIT = 200  # for each unit of width, and each step in a batch
# These settings of MaskablePPO have the same names as ours.
_SB3_SETTINGS = set(inspect.signature(MaskablePPO).parameters) - {"policy", "device"}


class _TrainingEnv(GolfVecEnv):
    """The batch as PPO needs it.

    The reward is near 1, there is no `info`, and no step is spent where only a draw is legal.
    """

    def __init__(self, config: PPOConfig) -> None:
        super().__init__(
            config.n_envs,
            reward=config.reward,
            count_cards=config.count_cards,
            starts=config.starts or None,
            reshuffle=config.reshuffle,
            **config.variant.as_keywords(),
        )
        self._scale = reward_scale(config.reward, config.variant)
        self.golf_label["reward"] = f"scaled {config.reward}"
        self._draws = np.full(config.n_envs, DRAW)
        self._no_infos: list[dict[str, Any]] = [{} for _ in range(config.n_envs)]
        self.finished: list[int] = []
        self.forced_draws = 0

    def _draw_until_a_choice(self) -> np.ndarray:
        rewards = np.zeros(self.num_envs)
        stuck = self.batch.must_draw()
        while stuck.any():
            rewards += self.batch.move(self._draws, idle=~stuck).rewards
            self.forced_draws += int(stuck.sum())
            stuck = self.batch.must_draw()
        return rewards

    def step_wait(
        self,
    ) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray, list[dict[str, Any]]]:
        batch = self.batch
        rewards = batch.move(self._actions, idle=self._nobody).rewards + self._draw_until_a_choice()
        ended = batch.over()
        for redeals in count():
            over = batch.over()
            if not over.any():
                break
            if redeals == _MAX_REDEALS:
                raise InputError(
                    "these starts leave no choice to make, so there is nothing to learn"
                )
            self.finished += batch.strokes()[over].tolist()
            batch.deal(over)
            self._draw_until_a_choice()
        return batch.observe()[0], rewards * self._scale, ended, self._no_infos


class PPOLearner:
    def __init__(self, config: PPOConfig) -> None:
        self._config = config
        rollout = config.n_envs * config.n_steps
        widest = max(config.n_envs, min(config.batch_size, rollout))
        need = _BYTES_A_STEP * rollout + _BYTES_A_UNIT * (config.width + 64) * widest
        check_memory(need, "a run with these n_envs, n_steps, batch_size and width")

        self._env = _TrainingEnv(config)
        layers = {"net_arch": [config.width] * 2, "activation_fn": _ACTIVATIONS[config.activation]}
        policies: dict[str, Any] = {  # Golf's own policies read the variant from the env
            "ends": (ChainEndsPolicy, {"width": config.width, "reward": config.reward}),
            "columns": (ColumnsPolicy, {"width": config.width}),
            "mlp": (MaskableMultiInputActorCriticPolicy, layers),
        }
        policy, network = policies[config.policy]
        self._model = MaskablePPO(
            policy,
            self._env,
            policy_kwargs={**network, "optimizer_kwargs": {"eps": 1e-5, "fused": True}},
            **{name: value for name, value in asdict(config).items() if name in _SB3_SETTINGS},
            device=usable_device(config.device),
        )
        self._model.set_logger(Logger(None, []))
        self._env.seed([(config.seed << 32) + game for game in range(config.n_envs)])

    def warm_up(self) -> None:
        trial = replace(self._config, n_envs=16, n_steps=32, batch_size=512, n_epochs=1)
        PPOLearner(trial).advance(0, 0.0)

    def advance(self, seed: int, share_left: float) -> Progress:
        torch.manual_seed(seed)
        np.random.seed(seed)  # SB3 shuffles its minibatches with the global generator
        self._model.lr_schedule = ConstantSchedule(self._config.learning_rate * share_left)
        self._env.finished = []
        self._env.forced_draws = 0

        steps = self._config.n_envs * self._config.n_steps
        try:
            # A round has one rollout, so SB3 never reaches this interval, and never empties its
            # logger.
            self._model.learn(steps, reset_num_timesteps=False, log_interval=2)
        except (ValueError, RuntimeError):  # what torch makes of outputs that are not numbers
            if has_diverged(self.weights()):
                return Progress(steps, steps, np.array([]), {})
            raise
        losses = {name: float(value) for name, value in self._model.logger.name_to_value.items()}
        return Progress(steps, steps + self._env.forced_draws, np.array(self._env.finished), losses)

    def weights(self) -> Tensors:
        policy = self._model.policy
        return policy.weights() if isinstance(policy, GolfPolicy) else module_tensors(policy)

    def state(self) -> Tensors:
        policy = self._model.policy
        steps = np.array([self._model.num_timesteps])
        return torch_state(policy, policy.optimizer) | self._env.batch.state() | {"steps": steps}

    def restore(self, state: Tensors) -> None:
        batch = self._env.batch
        policy = self._model.policy
        restore_torch_state(policy, policy.optimizer, state)
        self._model.num_timesteps = int(state["steps"][0])
        if self._model.num_timesteps:
            batch.restore(state)
            self._model._last_obs = batch.observe()[0]
            self._model._last_episode_starts = np.zeros(len(batch.games), bool)

    def export(self, folder: Path, terms: dict[str, Any]) -> None:
        """If the model learns on under the callback, its count goes on from the run's env steps."""
        decisions = self._model.num_timesteps
        steps = terms["env_steps"] or 0
        count = {"forgotten": steps - decisions, "steps": steps, "updates": self._model._n_updates}
        vars(self._model)["golf_count"] = count | {"is_whole": steps > 0}
        vars(self._model)["golf_run"] = terms | {"steps": decisions}

        archive = io.BytesIO()
        self._model.save(archive)
        write_atomically(folder / "model.zip", archive.getvalue())
