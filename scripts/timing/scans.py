"""Time JAX's envs as a compiled loop runs them: inside one `scan`, with their resets and observations."""

from collections.abc import Callable
from typing import Any

import jax

import golf_env
from golf_env.cards import DECK, STOCK_CARDS

jax.config.update("jax_platforms", "cpu")
_ROUNDS = 12  # of as many steps as the shortest game of Golf has

Run = Callable[[], int]  # returns its steps


def _recorded(start: Any, step: Any, mask: Any, renew: Any = lambda now, key: now) -> Run:
    """`start` is the first result of `step`. It has an observation, so the compiler cannot leave that out."""

    def play(now: Any, move: Any) -> Any:
        key, action = move
        if action is None:
            action = jax.random.categorical(jax.random.fold_in(key, 1), jax.numpy.log(mask(now)))
        return step(now, action, key), action

    def play_round(now: Any, moves: Any) -> Any:
        return jax.lax.scan(play, renew(now, moves[0][0]), moves)

    run = jax.jit(lambda start, keys, actions: jax.lax.scan(play_round, start, (keys, actions)))
    keys = jax.random.split(jax.random.key(1), (_ROUNDS, STOCK_CARDS))
    actions = run(start, keys, run(start, keys, None)[1])[
        1
    ].block_until_ready()  # this compiles the replay
    return lambda: jax.block_until_ready(run(start, keys, actions))[1].size


def functional(games: int) -> Run:
    """A game ends at most once in a round, so it needs only one spare deal for the round."""
    env = golf_env.GolfFunctionalEnv(count_cards=True)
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

    start = show(first := deal(jax.random.key(0)), first)
    return _recorded(
        start, step, lambda now: now["mask"], lambda now, key: now | {"spare": deal(key)}
    )


def of_pgx(games: int, name: str) -> Run:
    import pgx.experimental

    env = pgx.make(name)
    step = jax.vmap(pgx.experimental.auto_reset(env.step, env.init))
    return _recorded(
        jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.key(0), games)),
        lambda state, action, key: step(state, action, jax.random.split(key, games)),
        lambda state: state.legal_action_mask,
    )


def of_gymnax(games: int, name: str) -> Run:
    import gymnax

    env = (gymnax.make if name in gymnax.registered_envs else golf_env.make_gymnax)(name)[0]
    return _recorded(
        jax.vmap(env.reset)(jax.random.split(jax.random.key(0), games)),
        lambda now, action, key: jax.vmap(env.step)(jax.random.split(key, games), now[1], action)[
            :2
        ],
        lambda now: getattr(env, "action_mask", lambda _: jax.numpy.ones((games, env.num_actions)))(
            now[0]
        ),
    )
