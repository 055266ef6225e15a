"""The functional env under JAX and torch.compile, the page about it, and the learner in JAX."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from functional_checks import (
    REWARDS,
    VARIANTS,
    check_games,
    check_uniform,
    decks_of,
    every_call,
    noise_for,
)
from plain_golf import plain

import golf_agents
import golf_env
from golf_env.system.folders import user_folder

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE = str(DOCS / "examples/single_file_jax.py")


@pytest.mark.parametrize("place", range(len(VARIANTS)))
def test_random_games_in_jax_agree_with_plain_golf(place):
    check_games(VARIANTS[place] | {"reward": REWARDS[place % 4]}, jnp.asarray, jax.jit)


def test_games_in_jax_with_illegal_moves_replaced_agree_with_plain_golf():
    check_games(VARIANTS[-1] | {"reward": "activity", "illegal": "first"}, jnp.asarray, jax.jit)


@pytest.mark.parametrize("size", golf_env.SIZES)
def test_the_pages_loop_gives_every_game_a_deal_of_its_own(size):
    """Its network only draws here, so that games are as short as they can be."""
    loop = re.findall(r"```py\n(.*?)```", (DOCS / "compiled-loops.md").read_text(), re.DOTALL)[0]
    loop = loop.replace('size="small"', f'size="{size}", illegal="first"').replace("1024", "64")
    loop = re.sub(r"action = .*", "action = jnp.full(64, 7)", loop)
    loop = loop.replace("(reward, terminated)", "(env.observe(spare)['tableau'], terminated)")
    page = {}
    exec(loop.partition("@jax.jit")[0], page)
    keys = jax.random.split(jax.random.key(0), 12)
    _, (spares, ends) = jax.lax.scan(page["play_round"], page["deal"](jax.random.key(1)), keys)
    dealt = np.asarray(spares)[np.asarray(ends)]
    assert len(np.unique(dealt, axis=0)) == len(dealt) > 64 * 6


def test_deals_from_jaxs_own_bits_are_uniform():
    check_uniform(decks_of(jax.random.bits(jax.random.key(0), (4000, 52)), "full"))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("convert", "transform"),
    [
        (jnp.asarray, lambda function: jax.jit(jax.vmap(function))),
        (jnp.asarray, lambda function: jax.jit(lambda noise: jax.lax.map(function, noise))),
        (torch.asarray, torch.vmap),
        (torch.asarray, lambda function: torch.compile(function, fullgraph=True)),
    ],
    ids=["jax.vmap", "jax.lax.scan", "torch.vmap", "torch.compile"],
)
def test_every_call_traces_without_a_warning_and_gives_what_numpy_gives(convert, transform):
    env, noise = (
        golf_env.GolfFunctionalEnv(size="tiny", count_cards=True),
        noise_for(40).astype(np.int32),
    )
    assert plain(transform(lambda noise: every_call(env, noise))(convert(noise))) == plain(
        every_call(env, noise)
    )


def test_a_state_keeps_its_dtypes_when_jax_has_64_bits():
    with jax.enable_x64():
        env = golf_env.GolfFunctionalEnv(size="tiny", reward="blend", count_cards=True)
        state, reward, *_ = jax.eval_shape(
            lambda noise: every_call(env, noise), noise_for(2).astype(np.int64)
        )
    assert ({part.dtype.name for part in state}, reward.dtype) == ({"int32"}, np.float32)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("place", range(3))
def test_the_pages_loops_run_as_pasted(place, capsys):
    blocks = re.findall(r"```py\n(.*?)```", (DOCS / "compiled-loops.md").read_text(), re.DOTALL)
    assert len(blocks) == 3
    exec(blocks[place], {})
    assert 0 < float(re.search(r"\d\.\d+", capsys.readouterr().out)[0]) <= 2


def train(monkeypatch, flags):
    monkeypatch.setattr(jax.config, "update", lambda *_: None)  # which would outlast the test
    monkeypatch.setattr(sys, "argv", ["", *flags.split()])
    runpy.run_path(EXAMPLE, run_name="__main__")


@pytest.mark.parametrize(
    ("flags", "reference"),
    [("--steps=150000", "ppo-mlp"), ("--steps=150000 --network=graph --memory=gru", "ppo-graph")],
)
def test_the_learner_beats_greedy_and_compares_its_seeds_with_a_reference(
    flags, reference, monkeypatch, capsys
):
    train(monkeypatch, f"{flags} --points=2 --seeds 8 9")
    printed = capsys.readouterr().out
    assert (reference in printed, "this run loses most on" in printed) == (True, True)
    folders = sorted(Path("runs").iterdir())
    curves = [golf_agents.Curve.read(folder) for folder in folders]
    assert [(curve.about["config"]["seed"], len(curve.steps)) for curve in curves] == [
        (8, 2),
        (9, 2),
    ]
    assert curves[0].mean_strokes[-1] != curves[1].mean_strokes[-1]
    mine, greedy = golf_agents.benchmark({"mine": folders, "greedy": "greedy"}, size="tiny")
    assert min(run.win_rate for run in mine.runs) > greedy.win_rate_interval[1]
    assert (mine.track, mine.count_cards, mine.illegal_moves) == ("env", "gru" not in flags, 0)


def test_one_seed_compiles_its_update_once_and_a_second_run_loads_it(tmp_path):
    flags = "--steps=192 --envs=4 --minibatch=64 --width=8 --points=3 --seeds 1 --out"
    settings = os.environ | {"JAX_LOG_COMPILES": "1", "XDG_CACHE_HOME": str(tmp_path / "cache")}
    settings["NUMBA_CACHE_DIR"] = str(user_folder("cache") / "compiled")
    for out, loads in (("first", 0), ("second", 1)):
        command = [sys.executable, EXAMPLE, *flags.split(), out]
        done = subprocess.run(command, capture_output=True, text=True, env=settings, check=True)
        assert "this run loses most on" in done.stdout
        assert done.stderr.count("Finished XLA compilation of jit(update_all)") == 1
        assert done.stderr.count("cache hit for 'jit_update_all'") == loads


def test_the_learner_refuses_minibatches_that_would_cut_its_memory_short(monkeypatch, capsys):
    with pytest.raises(SystemExit):
        train(monkeypatch, "--memory=gru --minibatch=8")
    assert "multiple of 16" in capsys.readouterr().err


def test_the_memory_lasts_for_one_game():
    example = runpy.run_path(EXAMPLE)
    config = example["Config"](memory="gru", envs=4, minibatch=16, width=8)
    run = example["begin"](config, 1)
    view = run.games.view(config.env)._replace(last_action=jnp.array([-1, -1, 7, 7]))
    empty, full = (
        example["think"](config, run.weights, run.games.memory + held, view)[2] for held in (0, 1)
    )
    assert (empty == full).tolist() == [True, True, False, False]

    agent, obs = example["Agent"](config, run.weights), jax.device_get(view.obs)
    after = [
        (agent.act(obs, view.mask, np.arange(4) + first), agent.memory)[1] for first in (0, 0, 4)
    ]
    assert plain(after[0]) == plain(after[2]) != plain(after[1])


def test_the_seeds_can_also_run_side_by_side_as_on_a_gpu(monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    example = runpy.run_path(EXAMPLE)
    config = example["Config"](network="graph", memory="gru", envs=4, minibatch=16, width=8)
    runs = example["begin_all"](config, range(3))
    assert example["update_all"].eval_shape(config, runs, 2).games.memory.shape == (3, 4, 5, 8)
