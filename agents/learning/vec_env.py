"""`GolfVecEnv`: the batched env as a Stable-Baselines3 `VecEnv`."""

import warnings
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from golf_env.batch import Arrays, Batch, each_observation
from golf_env.boards.dealer import Opening, Starts, opening_of
from golf_env.drawing.renderer import Renderer
from golf_env.env import GolfEnv
from golf_env.errors import InputError
from golf_env.seeding import game_seeds
from golf_env.settings import Settings, action_space, observation_space

_GAME_METHODS = ("action_masks", "board_text", "render", "set_starts", "shuffle_stock")


class GolfVecEnv(VecEnv):
    """`num_envs` games with `Golf-v0`'s keywords. It returns what `DummyVecEnv` would, far faster.

    A game that ends is dealt again in the same step, and `action_masks()` then belongs to the new
    game. The "human" window shows the first game.

        env = golf_agents.GolfVecEnv(256, size="small", reward="blend")
        model = MaskablePPO("MultiInputPolicy", env)
    """

    def __init__(
        self,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        starts: Starts = None,
        reshuffle: bool = False,
        **keywords: Any,
    ) -> None:
        settings = Settings.from_keywords(**keywords)
        self.settings = settings
        self.batch = Batch(num_envs, settings, starts, reshuffle, max_episode_steps)
        self._renderer = Renderer(settings.render_mode, settings.variant.shape)
        self._nobody = np.zeros(num_envs, bool)
        self._actions: np.ndarray | None = None
        self.render_mode = settings.render_mode
        actions = action_space(settings, self.batch.dealer.start_names)
        self.golf_label = vars(actions)["golf_label"]
        super().__init__(int(num_envs), observation_space(settings.count_cards), actions)
        self.metadata = dict(GolfEnv.metadata)

    def seed(self, seed: Any = None) -> Any:
        """Take a list with a seed for each game, or one seed.

        From one seed, each game gets deals of its own.
        """
        if np.iterable(seed):
            seeds = list(seed)
        else:
            first_seed = int(super().seed(seed)[0] or 0)
            seeds = list(game_seeds(first_seed, self.num_envs))
        if len(seeds) != self.num_envs:
            raise InputError(f"expected one seed or {self.num_envs} of them, not {len(seeds)}")
        self._seeds = seeds
        return seeds

    def reset(self) -> dict[str, np.ndarray]:
        openings = self._openings()
        self.batch.seed(self._seeds, ~self._nobody)
        for chosen, opening in openings:
            self.batch.set_up(chosen, opening)
        self._reset_seeds()
        self._reset_options()
        observations, info = self.batch.observe()
        self.reset_infos = _infos(info)
        self._show()
        return observations

    def _openings(self) -> list[tuple[np.ndarray, Opening | None]]:
        """Read what `set_options` was given, as groups of games that start alike."""
        options = self._options
        size = self.settings.variant.shape
        if len(options) != self.num_envs:
            raise InputError(
                f"expected one dict of options or {self.num_envs} of them, not {len(options)}"
            )
        if all(given is options[0] for given in options):
            return [(~self._nobody, opening_of(options[0], size, self.num_envs))]

        openings = [opening_of(given, size) for given in options]
        is_dealt = np.array([each is None for each in openings])
        groups: list[tuple[np.ndarray, Opening | None]] = [(is_dealt, None)]
        for shuffled in (False, True):
            if rows := [each.rows for each in openings if each and each.shuffled == shuffled]:
                chosen = [each is not None and each.shuffled == shuffled for each in openings]
                groups.append((np.array(chosen), Opening(np.concatenate(rows), shuffled)))
        return groups

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(
        self,
    ) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray, list[dict[str, Any]]]:
        rewards, over, _ = self.batch.move(self._actions, idle=self._nobody)
        observations, info = self.batch.observe()
        done = over | self.batch.truncated()
        infos = _infos(info, **{"TimeLimit.truncated": False})
        self._show()

        ended = np.flatnonzero(done)
        if len(ended):
            self.batch.deal(done)

            fresh, fresh_info = self.batch.observe(ended)
            reset_infos = _infos(fresh_info)
            finals = each_observation({key: values[ended] for key, values in observations.items()})
            for index, final, reset_info in zip(ended.tolist(), finals, reset_infos, strict=True):
                if over[index]:
                    infos[index]["is_success"] = infos[index]["strokes"] == 0
                else:
                    infos[index]["TimeLimit.truncated"] = True
                infos[index]["terminal_observation"] = final
                self.reset_infos[index] = reset_info
            for key, values in observations.items():
                values[ended] = fresh[key]
            if done[0]:
                self._show()
        return observations, rewards.astype(np.float32), done, infos

    def action_masks(self) -> np.ndarray:
        """Return bool (num_envs, 8): the legal actions."""
        return self.batch.masks()

    def set_starts(self, starts: Starts) -> None:
        """Replace the keyword `starts`, from each env's next game on."""
        self.batch.dealer.set_starts(starts)

    def shuffle_stock(self, rng: np.random.Generator | int) -> None:
        """Reorder each game's undrawn cards on its own. The old order has no say in the new one."""
        self.batch.shuffle_stock(~self._nobody, rng)

    def _show(self) -> None:
        if self.render_mode == "human":
            self._renderer.render(self.batch.board(0))

    def get_images(self) -> list[np.ndarray | None]:
        if self.render_mode != "rgb_array":
            warnings.warn(
                f"images need the render mode `rgb_array`, not {self.render_mode}", stacklevel=2
            )
            return [None] * self.num_envs
        return self.env_method("render")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        games = list(self._get_indices(indices))
        if method_name == "action_masks":
            return list(self.action_masks()[games])
        if method_name == "board_text":
            return [self.batch.board(index).to_text() for index in games]
        if method_name == "render" and self.render_mode in ("ansi", "rgb_array"):
            return [self._renderer.render(self.batch.board(index)) for index in games]

        chosen = self._nobody.copy()
        chosen[games] = True
        if method_name == "render":
            if chosen[0]:
                self._show()
        elif method_name == "shuffle_stock":
            self.batch.shuffle_stock(chosen, *args, **kwargs)
        elif method_name == "set_starts":
            if not chosen.all():
                raise InputError("the games of a GolfVecEnv share their starts, so give no indices")
            self.set_starts(*args, **kwargs)
        else:
            raise AttributeError(
                f"a GolfVecEnv's games have {', '.join(_GAME_METHODS)}, not {method_name}"
            )
        return [None] * len(games)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name in _GAME_METHODS:
            games = self._get_indices(indices)
            return [partial(self._call_game, attr_name, index) for index in games]
        value = getattr(self, attr_name)
        return [value for _ in self._get_indices(indices)]

    def _call_game(self, method_name: str, index: int, *args: Any, **kwargs: Any) -> Any:
        return self.env_method(method_name, *args, indices=[index], **kwargs)[0]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(
            f"cannot set {attr_name}: a GolfVecEnv's games take their settings when made"
        )

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        self._renderer.close()


def _infos(info: Arrays, **shared: Any) -> list[dict[str, Any]]:
    rows = zip(info["action_mask"], info["strokes"].tolist(), info["illegal"].tolist(), strict=True)
    return [
        {"action_mask": mask, "strokes": strokes, "illegal": illegal, **shared}
        for mask, strokes, illegal in rows
    ]
