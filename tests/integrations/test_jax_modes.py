"""The functional env under JAX's strict modes, on several devices, and in checkpoints."""

import subprocess
import sys
from pathlib import Path

import flax.serialization
import jax
import numpy as np
import orbax.checkpoint
import pytest
from functional_checks import REWARDS, every_call, noise_for
from plain_golf import plain

import golf_agents
import golf_env


@pytest.mark.parametrize("place", range(4))
def test_every_call_passes_strict_promotion(place):
    keywords = {
        "size": ("tiny", "full")[place % 2],
        "illegal": ("first", "penalize")[place // 2],
        "reward": REWARDS[place],
        "forced_play": place == 1,
    }
    env = golf_env.GolfFunctionalEnv(count_cards=True, **keywords)
    adapter, params = golf_env.make_gymnax(**keywords)

    def every_call_of_the_adapter(key):
        obs, state = adapter.reset(key, params)
        return adapter.step(key, state, adapter.action_mask(obs).argmax(), params)

    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        for games in ((), (2, 3)):
            results = jax.eval_shape(lambda noise: every_call(env, noise), noise_for(*games))
            assert results[-1].shape == (*games, 586)
        assert jax.eval_shape(every_call_of_the_adapter, jax.random.key(0))[0].shape == (521,)


ON_TWO_DEVICES = """
import jax
jax.config.update("jax_num_cpu_devices", 2)
from test_jax_modes import *

noise = noise_for(8)
adapter, params = golf_env.make_gymnax("GolfTiny-v0")

def with_spares_from_one_key(noise):
    env = golf_env.GolfFunctionalEnv(size="tiny")
    state, _, ended = env.step(env.deal(noise), noise[:, 0] % 9)
    return env.where(~ended, env.deal(jax.random.bits(jax.random.key(0), (8, 52))), state)

def through_the_adapter(noise):
    keys = jax.vmap(jax.random.key)(noise[:, 0])
    obs, state = jax.vmap(adapter.reset)(keys)
    return jax.vmap(adapter.step)(keys, state, adapter.action_mask(obs).argmax(-1))[0]

def on_its_own(noise):
    return every_call(golf_env.GolfFunctionalEnv(size="tiny", count_cards=True), noise)

for call in (on_its_own, with_spares_from_one_key, through_the_adapter):
    expected = plain(jax.jit(call)(noise))
    with jax.set_mesh(jax.make_mesh((2,), ("games",))):
        found = jax.jit(call)(jax.device_put(noise, jax.P("games")))
    print(plain(found) == expected)
"""


def test_games_can_be_spread_over_the_default_mesh():
    here = Path(__file__).parent
    program = f"import sys; sys.path += [{str(here)!r}, {str(here.parent)!r}]{ON_TWO_DEVICES}"
    assert (
        subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["True"] * 3
    )


def test_orbax_and_flax_restore_the_default_states():
    env, (adapter, _) = golf_env.GolfFunctionalEnv(size="tiny"), golf_env.make_gymnax("GolfTiny-v0")
    saved = {
        "own": jax.jit(env.deal)(noise_for(4)),
        "gymnax": jax.vmap(adapter.reset)(jax.random.split(jax.random.key(0), 4))[1],
    }
    blank = jax.tree.map(jax.numpy.zeros_like, saved)
    with orbax.checkpoint.StandardCheckpointer() as saver:
        saver.save(Path("checkpoint").resolve(), saved)
        saver.wait_until_finished()
        by_orbax = saver.restore(Path("checkpoint").resolve(), blank)
    by_flax = flax.serialization.from_bytes(blank, flax.serialization.to_bytes(saved))
    for restored in (by_orbax, by_flax):
        assert jax.tree.structure(restored) == jax.tree.structure(saved)
        assert plain(jax.tree.leaves(restored)) == plain(jax.tree.leaves(saved))


@pytest.mark.parametrize(
    "call",
    [
        lambda obs, action: golf_env.successors(obs, 7, size="tiny"),
        lambda obs, action: golf_env.successors(OBS, action, size="tiny"),
        lambda obs, action: golf_env.afterstates(obs, size="tiny"),
        lambda obs, action: golf_agents.action_values(obs, np.ones(8), size="tiny"),
    ],
)
def test_what_cannot_be_traced_says_so_and_names_the_way_out(call):
    with pytest.raises(ValueError, match=r"cannot be traced.*from_observation"):
        jax.jit(call)(OBS, 7)


OBS = {
    "tableau": np.eye(35, dtype=int)[0],
    "waste": 2,
    "stock": 1,
    "unseen": np.eye(13, dtype=int)[3],
}
