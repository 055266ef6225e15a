"""Time JAX's envs as a compiled loop runs them.

Each env runs inside one `scan`, with its resets and observations.
"""

from collections.abc import Callable
from typing import Any

import jax

import golf_env
from golf_env.cards import DECK

jax.config.update("jax_platforms", "cpu")
_STEPS = 192  # of each game, at most

Run = Callable[[], int]  # returns its steps


def _recorded(
    start: Any, step: Any, mask: Any, renew: Any = lambda now, key: now, round_steps: int = 16
) -> Run:
    """`start` is the first result of `step`.

    It holds an observation, so the compiler cannot leave the observations out. `renew` is called
    before each round.
    """

    def play(now: Any, move: Any) -> Any:
        key, action = move
        if action is None:
            action = jax.random.categorical(jax.random.fold_in(key, 1), jax.numpy.log(mask(now)))
        return step(now, action, key), action

    def play_round(now: Any, moves: Any) -> Any:
        return jax.lax.scan(play, renew(now, moves[0][0]), moves)

    def play_rounds(start: Any, keys: Any, actions: Any) -> Any:
        return jax.lax.scan(play_round, start, (keys, actions))

    run = jax.jit(play_rounds)
    keys = jax.random.split(jax.random.key(1), (_STEPS // round_steps, round_steps))
    _, recorded = run(start, keys, None)
    _, actions = run(start, keys, recorded)  # this compiles the replay
    actions.block_until_ready()
    return lambda: jax.block_until_ready(run(start, keys, actions))[1].size


def functional(games: int, size: str) -> Run:
    """Deal as the documented loop does: one spare deal for each game in each round."""
    env = golf_env.GolfFunctionalEnv(size=size, count_cards=True)
    deal = jax.jit(lambda key: env.deal(jax.random.bits(key, (games, len(DECK)))))

    def show(state: Any, spare: Any) -> Any:
        return {
            "state": state,
            "spare": spare,
            "obs": env.observe(state),
            "mask": env.action_mask(state),
        }

    def step(now: Any, action: Any, key: Any) -> Any:
        state, _, ended = env.step(now["state"], action)
        return show(env.where(ended, now["spare"], state), now["spare"])

    def renew_spare(now: Any, key: Any) -> Any:
        return now | {"spare": deal(key)}

    first = deal(jax.random.key(0))
    return _recorded(
        show(first, first), step, lambda now: now["mask"], renew_spare, env.shortest_game
    )


def of_pgx(games: int, name: str) -> Run:
    import pgx.experimental

    env = pgx.make(name)
    step_all = jax.vmap(pgx.experimental.auto_reset(env.step, env.init))

    def step(state: Any, action: Any, key: Any) -> Any:
        return step_all(state, action, jax.random.split(key, games))

    keys = jax.random.split(jax.random.key(0), games)
    start = jax.jit(jax.vmap(env.init))(keys)
    return _recorded(start, step, lambda state: state.legal_action_mask)


def of_gymnax(games: int, name: str) -> Run:
    import gymnax

    make = gymnax.make if name in gymnax.registered_envs else golf_env.make_gymnax
    env = make(name)[0]

    def step(now: Any, action: Any, key: Any) -> Any:
        _, state = now
        obs, state, *_ = jax.vmap(env.step)(jax.random.split(key, games), state, action)
        return obs, state

    def mask(now: Any) -> Any:
        obs, _ = now
        if hasattr(env, "action_mask"):
            return env.action_mask(obs)
        return jax.numpy.ones((games, env.num_actions))

    start = jax.vmap(env.reset)(jax.random.split(jax.random.key(0), games))
    return _recorded(start, step, mask)
