"""Golf as an `Environment` of gymnax, 0.0.9 or 1.x, with the observation of `golf_env.flatten`."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from flax import struct
from gymnax.environments import environment, spaces

from golf_env.cards import ACTIONS, DECK, DEPTH, RANKS
from golf_env.functional.arrays import PARTS, Array, checked, checked_parts, one_hot, zeros_like
from golf_env.functional.env import CARD_BITS, Games, GolfFunctionalEnv
from golf_env.rules import MAX_ILLEGAL_STREAK

# In gymnax 0.0.9, each env must end its own games at the time limit.
_KEEPS_OWN_TIME = not hasattr(environment.Environment, "is_truncated")


@struct.dataclass
class GolfState(environment.EnvState):
    game: Games


class GolfGymnaxEnv(environment.Environment):
    num_actions = ACTIONS
    # No game reaches this limit, even if it makes all the illegal moves that it may.
    default_params = environment.EnvParams(max_steps_in_episode=len(DECK) * MAX_ILLEGAL_STREAK)

    def __init__(self, env: GolfFunctionalEnv) -> None:
        self._env = env
        self.settings = env.settings
        self._parts = {
            key: PARTS[key] for key in PARTS if key != "unseen" or env.settings.count_cards
        }
        self._width = sum(map(sum, self._parts.values()))

    @property
    def name(self) -> str:
        return self.settings.variant.shape.env_id

    @partial(jax.jit, static_argnums=0)
    def step(
        self, key: Array, state: GolfState, action: Array, params: Any = None
    ) -> tuple[Any, ...]:
        # gymnax makes two observations and chooses one. Making only the chosen observation takes
        # half the time.
        _, state, *rest = super().step(key, state, action, params)
        return self.get_obs(state), state, *rest

    def reset_env(self, key: Array, params: Any) -> tuple[Array, GolfState]:
        # gymnax deals at every step, and hashing the places is much quicker than drawing a number
        # for each place.
        noise = jnp.arange(len(DECK), dtype=jnp.uint32)
        for salt in [*jax.random.key_data(key)] * 2:
            noise = (noise + salt) * 0x7FEB352D
            noise ^= noise >> 16
        game = Games(*self._env.deal(noise))
        state = GolfState(zeros_like(game.waste), game)
        return self.get_obs(state), state

    def step_env(self, key: Array, state: GolfState, action: Array, params: Any) -> tuple[Any, ...]:
        game, reward, _ = self._env.step(state.game, action)
        state = GolfState(state.time + 1, Games(*game))
        ended = self.is_terminal(state, params)
        info = {
            "discount": self.discount(state, params),
            "strokes": state.game.strokes,
            "illegal": state.game.illegal_streak > 0,
        }
        return self.get_obs(state), state, reward, ended, info

    def is_terminated(self, state: GolfState, params: Any = None) -> Array:
        return state.game.legal == 0

    def is_terminal(self, state: GolfState, params: Any = None) -> Array:
        limit = (params or self.default_params).max_steps_in_episode
        is_late = _KEEPS_OWN_TIME and state.time >= limit
        return self.is_terminated(state) | is_late

    def discount(self, state: GolfState, params: Any = None) -> Array:
        return (~self.is_terminal(state, params)).astype(jnp.float32)

    def get_obs(self, state: GolfState, params: Any = None, key: Array = None) -> Array:
        return one_hot(checked_parts(self._env.observe(state.game)))

    def action_mask(self, obs: Array) -> Array:
        """Return the legal actions of flat observations, as bool (..., 8)."""
        games = obs.shape[:-1]
        rest = checked("the observation", obs, jnp.empty(0), (*games, self._width), "real floating")
        # The mask does not depend on the stock's cards, so zeros can stand in for them.
        seen = {"unseen": jnp.zeros((*games, RANKS), int)}
        for key, sizes in self._parts.items():
            part, rest = jnp.split(rest, [sum(sizes)], axis=-1)
            seen[key] = part.reshape(*games, len(sizes), sizes[0]).argmax(-1)
        noise = jnp.zeros((*games, len(DECK)), int)
        return self._env.action_mask(self._env.from_observation(seen, noise))

    def action_space(self, params: Any = None) -> Any:
        return spaces.Discrete(ACTIONS)

    def observation_space(self, params: Any = None) -> Any:
        return spaces.Box(0.0, 1.0, (self._width,), jnp.float32)

    def state_space(self, params: Any = None) -> Any:
        """No number of a game is greater than that of a full column."""
        _, state = jax.eval_shape(self.reset, jax.random.key(0))
        game = {
            name: spaces.Box(0, 2 ** (CARD_BITS * DEPTH) - 1, part.shape, part.dtype)
            for name, part in state.game._asdict().items()
        }
        limit = (params or self.default_params).max_steps_in_episode
        return spaces.Dict({"time": spaces.Discrete(limit + 1), "game": spaces.Dict(game)})
