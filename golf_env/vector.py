"""The batched environment: a Gymnasium `VectorEnv` adapter over the kernel."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from golf_env.batch import Arrays, Batch, each_observation
from golf_env.boards.dealer import Starts, opening_of
from golf_env.cards import FULL
from golf_env.drawing.renderer import Renderer
from golf_env.env import GolfEnv
from golf_env.errors import InputError, check_choice
from golf_env.kernel import WASTE
from golf_env.seeding import Seeded, game_seeds, generator_state
from golf_env.settings import (
    RENDER_FPS,
    RENDER_MODES,
    PlainSpec,
    Settings,
    action_space,
    observation_space,
)

Info = dict[str, Any]


class GolfVectorEnv(Seeded, PlainSpec, VectorEnv[Any, Any, Any]):
    """`num_envs` games of `GolfEnv`, with its keywords, stepped by compiled code.

    With the same list of seeds and actions it returns what Gymnasium's `SyncVectorEnv` returns, in
    each of the three autoreset modes. A step that raises has changed no game.
    """

    _renderer = Renderer(None, FULL)  # Gymnasium 1.2 closes even an env whose keywords were refused

    def __init__(
        self,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        starts: Starts = None,
        reshuffle: bool = False,
        **keywords: Any,
    ) -> None:
        self.settings = settings = Settings.from_keywords(**keywords)
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self._batch = Batch(num_envs, settings, starts, reshuffle, max_episode_steps)
        self.num_envs = self._game_count = int(num_envs)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "autoreset_mode": self.autoreset_mode,
        }
        self.render_mode = settings.render_mode
        self.single_observation_space = observation_space(settings.count_cards)
        self.single_action_space = action_space(settings, self._batch.dealer.start_names)
        self.golf_label = vars(self.single_action_space)["golf_label"]
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._everyone = np.ones(self.num_envs, bool)
        self._due_to_deal = np.zeros(self.num_envs, bool)
        self._renderer = Renderer(self.render_mode, settings.variant.shape)
        self._keywords = keywords
        self._attributes: dict[str, tuple[Any, ...]] = {}  # from `set_attr`

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[dict[str, np.ndarray], Info]:
        """Start every game, or those in `options["reset_mask"]`.

        One seed gives each game its own deals. The options "deal", "board" and "observation" hold
        one value for all the games, or a value for each game.
        """
        chosen = self._everyone
        if isinstance(options, dict) and "reset_mask" in options:
            options = dict(options)
            chosen = self._checked_reset_mask(options.pop("reset_mask"))
        opening = opening_of(options, self._batch.settings.variant.shape, self.num_envs)
        if seed is not None:
            self._seed_chosen(seed, chosen)
        self._batch.generators = self._generators()
        self._batch.set_up(chosen, opening)
        self._due_to_deal[chosen] = False

        observations, info = self._observe()
        if chosen is not self._everyone:
            for values in info.values():
                values[~chosen] = 0
        over = self._batch.over() & chosen
        won = over & (info["strokes"] == 0)
        return observations, _marked(info, chosen) | _successes(over, won)

    def _boards_as_text(self) -> list[str]:
        return self._batch.dealer.starts_as_text()

    def _seed_chosen(self, seed: Any, chosen: np.ndarray) -> None:
        if isinstance(seed, Sequence) or np.ndim(seed):
            if len(seed) != self.num_envs:
                raise InputError(f"expected one seed or {self.num_envs} of them, not {len(seed)}")
            given = [i for i in np.flatnonzero(chosen).tolist() if seed[i] is not None]
            self._seed_each({i: generator_state(seed[i]) for i in given})
        elif chosen.all():
            self._seed(seed)
        else:
            before = self._generators()
            self._seed(seed)
            np.copyto(self._generators(), before, where=~chosen)

    def _checked_reset_mask(self, mask: object) -> np.ndarray:
        shape = (self.num_envs,)
        if not (isinstance(mask, np.ndarray) and mask.shape == shape and mask.dtype == bool):
            raise InputError(f"reset_mask must be a bool array of shape {shape}, not {mask!r}")
        if not self._batch.games[~mask, WASTE].all():
            raise ResetNeeded("reset every game once before using a reset_mask")
        return np.ascontiguousarray(mask)

    def step(
        self, actions: Any
    ) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray, np.ndarray, Info]:
        batch = self._batch
        generators = self._generators()
        rewards, terminated, won = batch.move(actions, idle=self._due_to_deal)
        batch.generators = generators
        if self.autoreset_mode is AutoresetMode.NEXT_STEP:
            batch.deal(self._due_to_deal)

        truncated = batch.truncated()
        ended = terminated | truncated if batch.max_steps else terminated.copy()
        more = _successes(terminated, won)
        if self.autoreset_mode is AutoresetMode.NEXT_STEP:
            self._due_to_deal = ended
        elif self.autoreset_mode is AutoresetMode.SAME_STEP and np.count_nonzero(ended):
            more = _final_info(batch, ended, more)
            batch.deal(ended)

        observations, info = self._observe()
        return observations, rewards, terminated, truncated, _marked(info, self._everyone) | more

    def _observe(self) -> tuple[Arrays, Info]:
        if self.render_mode == "human":
            self.render()
        return self._batch.observe()

    def action_masks(self) -> np.ndarray:
        """Return bool (num_envs, 8): the legal actions, or all true where a game is over."""
        return self._batch.masks()

    def set_starts(self, starts: Starts) -> None:
        """Replace the keyword `starts`, from each env's next game on."""
        self._batch.dealer.set_starts(starts)

    def shuffle_stock(self, rng: np.random.Generator | int) -> None:
        """Reorder each game's undrawn cards on its own.

        The new order does not depend on the old order.
        """
        self._batch.shuffle_stock(self._everyone, rng)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Return each game's attribute, called if it can be, as `SyncVectorEnv` does."""
        if name in ("reset", "step", "close"):
            raise InputError(f"call the batch's own {name}(), since its games share their state")
        if name == "set_starts":
            self.set_starts(*args, **kwargs)
            return (None,) * self.num_envs
        if name == "render":
            frames = self.render()
            return (None,) * self.num_envs if frames is None else frames
        values = self._of_each_game(name)
        return tuple(value(*args, **kwargs) if callable(value) else value for value in values)

    def _of_each_game(self, name: str) -> Iterator[Any]:
        if name in self._attributes:
            yield from self._attributes[name]
        elif name in ("spec", "np_random"):
            yield from [getattr(self, name)] * self.num_envs
        elif name == "np_random_seed":
            seed = self.np_random_seed
            yield from game_seeds(seed, self.num_envs) if seed >= 0 else [seed] * self.num_envs
        else:
            single = GolfEnv(**self._keywords)
            yield from (getattr(single._over_row(game), name) for game in self._batch.games)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Give the games an attribute of your own.

        `values` is one value for all the games, or a list with a value for each game.
        """
        if name in dir(GolfEnv(**self._keywords)):
            raise AttributeError(
                f"cannot set {name}: a batch's games take their settings when it is made"
            )
        each = tuple(values) if isinstance(values, list | tuple) else (values,) * self.num_envs
        if len(each) != self.num_envs:
            raise InputError(f"expected one value or {self.num_envs} of them, not {len(each)}")
        self._attributes[name] = each

    def render(self) -> Any:
        """Return a tuple with each game's text or picture.

        The "human" window shows the first game.
        """
        if self.render_mode is None:
            return None
        if self.render_mode == "human":
            return self._renderer.render(self._batch.board(0))
        boards = (self._batch.board(index) for index in range(self.num_envs))
        return tuple(self._renderer.render(board) for board in boards)

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()


def _marked(info: Info, present: np.ndarray) -> Info:
    """Lay out `info` as Gymnasium does.

    `_key` marks the games that have `key`, and the other games hold zeros.
    """
    info["_action_mask"] = present.copy()
    info["_strokes"] = present.copy()
    info["_illegal"] = present.copy()
    return info


def _successes(over: np.ndarray, won: np.ndarray) -> Info:
    return {"is_success": won, "_is_success": over.copy()} if np.count_nonzero(over) else {}


def _final_info(batch: Batch, ended: np.ndarray, successes: Info) -> Info:
    (games,) = ended.nonzero()
    observations, of_ended = batch.observe(games)
    finals = np.empty(len(ended), object)
    finals[games] = each_observation(observations)
    info: Info = {}
    for key, values in of_ended.items():
        info[key] = np.zeros((len(ended), *values.shape[1:]), values.dtype)
        info[key][games] = values
    return {
        "final_obs": finals,
        "_final_obs": ended.copy(),
        "final_info": _marked(info, ended) | successes,
        "_final_info": ended.copy(),
    }
