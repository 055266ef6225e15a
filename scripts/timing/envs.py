"""Time the env beside its peers, and its model.

Every env is timed alike, through its public API: random legal actions are recorded first and then replayed,
resets included, so that choosing them costs nothing. The envs take turns, and each keeps its median pace.
"""

import contextlib
import importlib.util
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from golf_env import MaskInObservation, afterstates, successors

GOLF, FUNCTIONAL = "Golf-v0", "Golf-v0, functional in JAX"
_SINGLE_STEPS, _BATCH_STEPS, _MIN_TURNS = 10_000, 200, 3
_MID_GAME, _MODEL_CALLS = 15, 10  # no game ends before its 16th draw

Replay = Callable[[], tuple[int, float]]  # returns its steps and its seconds


class EnvPace(NamedTuple):
    env: str
    num_envs: int
    steps_per_second: float
    times_taxi: float


class ModelPace(NamedTuple):
    model: str
    positions: int
    rows_per_second: float
    times_reset_and_step: float


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Threads that a peer starts inherit this. Only Linux can pin them."""
    if sys.platform != "linux":
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _timed(run: Callable[[], int], reset: Callable[[], object] = lambda: None) -> tuple[int, float]:
    reset()
    began = time.perf_counter()
    return run(), time.perf_counter() - began


def _random_legal(masks: Any, rng: np.random.Generator) -> Any:
    return (np.asarray(masks) * (1 + rng.random(np.shape(masks)))).argmax(axis=-1)


def _single(name: str) -> Replay:
    env, rng, actions = gymnasium.make(name), np.random.default_rng(0), []
    info = env.reset(seed=0)[1]
    for _ in range(_SINGLE_STEPS):
        actions.append(int(_random_legal(info["action_mask"], rng)))
        _, _, terminated, truncated, info = env.step(actions[-1])
        if terminated or truncated:
            info = env.reset()[1]

    def run() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return partial(_timed, run, partial(env.reset, seed=0))


def _recorded(num_envs: int, mode: AutoresetMode) -> list[np.ndarray]:
    envs = gymnasium.make_vec(GOLF, num_envs=num_envs, autoreset_mode=mode)
    info, rng, actions = envs.reset(seed=0)[1], np.random.default_rng(0), []
    for _ in range(_BATCH_STEPS):
        actions.append(_random_legal(info["action_mask"], rng))
        info = envs.step(actions[-1])[4]
    return actions


def _replay_of(envs: Any, reset: Callable[[], object], actions: list[np.ndarray]) -> Replay:
    def run() -> int:
        for batch in actions:
            envs.step(batch)
        return len(actions) * len(actions[0])

    return partial(_timed, run, reset)


def _golf_batch(
    num_envs: int, mode: AutoresetMode = AutoresetMode.NEXT_STEP, flat: bool = False
) -> Replay:
    envs: Any = gymnasium.make_vec(GOLF, num_envs=num_envs, autoreset_mode=mode)
    envs = MaskInObservation(envs) if flat else envs
    return _replay_of(envs, partial(envs.reset, seed=0), _recorded(num_envs, mode))


def _golf_for_sb3(num_envs: int) -> Replay:
    from golf_agents import GolfVecEnv

    envs, actions = GolfVecEnv(num_envs), _recorded(num_envs, AutoresetMode.SAME_STEP)
    return _replay_of(envs, lambda: (envs.seed(0), envs.reset()), actions)


def _in_scan(kind: str, *arguments: Any) -> Replay:
    return partial(
        _timed, getattr(importlib.import_module("golf_scripts.timing.scans"), kind)(*arguments)
    )


def _envpool(num_envs: int) -> Replay:
    import envpool

    envs = envpool.make_gymnasium("Blackjack-v1", num_envs=num_envs, num_threads=1)
    actions = np.random.default_rng(0).integers(2, size=(_BATCH_STEPS, num_envs), dtype=np.int32)
    return _replay_of(envs, envs.reset, list(actions))


def _open_spiel() -> Replay:
    """A step is a player's move with its observation and mask. Chance moves are timed but not counted."""
    import pyspiel

    game, rng, actions = pyspiel.load_game("solitaire"), np.random.default_rng(0), []
    state = game.new_initial_state()
    for _ in range(_SINGLE_STEPS // 10):
        actions.append(int(rng.choice(state.legal_actions())))
        state.apply_action(actions[-1])
        if state.is_terminal():
            state = game.new_initial_state()

    def run() -> int:
        state, steps = game.new_initial_state(), 0
        for action in actions:
            if not state.is_chance_node():
                state.observation_tensor(0)
                state.legal_actions_mask()
                steps += 1
            state.apply_action(action)
            if state.is_terminal():
                state = game.new_initial_state()
        return steps

    return partial(_timed, run)


def _median_paces(
    replays: list[Replay], seconds: float, progress: Callable[[float], None]
) -> list[float]:
    paces: list[list[float]] = [[] for _ in replays]
    began, allowed = time.perf_counter(), seconds * len(replays)
    while (spent := time.perf_counter() - began) < allowed or len(paces[0]) < _MIN_TURNS:
        for replay, seen in zip(replays, paces, strict=True):
            steps, took = replay()
            seen.append(steps / took)
        progress(min(spent / allowed, 1))
    return [statistics.median(seen) for seen in paces]


def time_model(num_envs: int, seconds: float) -> list[ModelPace]:
    """Time the model beside a planner's other route, on positions that random legal moves have led to."""
    envs, rng = gymnasium.make_vec(GOLF, num_envs, count_cards=True), np.random.default_rng(0)
    obs, info = envs.reset(seed=0)
    for _ in range(_MID_GAME):
        obs, _, _, _, info = envs.step(_random_legal(info["action_mask"], rng))
    actions = _random_legal(info["action_mask"], rng)
    calls: dict[str, Callable[[], Any]] = {
        "reset and step": lambda: (envs.reset(options={"observation": obs}), envs.step(actions))[1][
            1
        ],
        "successors": lambda: successors(obs, actions, rules="standard").parent,
        "afterstates": lambda: afterstates(obs, rules="standard").parent,
    }

    def timed(call: Callable[[], Any]) -> tuple[int, float]:
        return _timed(lambda: sum(len(call()) for _ in range(_MODEL_CALLS)))

    paces = _median_paces(
        [partial(timed, call) for call in calls.values()], seconds, lambda share: None
    )
    return [
        ModelPace(name, num_envs, pace, pace / paces[0])
        for name, pace in zip(calls, paces, strict=True)
    ]


def time_envs(
    num_envs: int, seconds: float, progress: Callable[[float], None]
) -> tuple[list[EnvPace], list[str]]:
    """Return the paces, and the names of the peers that are not installed."""
    taxi = max(name for name in gymnasium.registry if name.startswith("Taxi-v"))
    same_step = AutoresetMode.SAME_STEP
    rivals: list[tuple[str, int, str, Callable[[], Replay]]] = [
        (GOLF, 1, "golf_env", partial(_single, GOLF)),
        (GOLF, num_envs, "golf_env", partial(_golf_batch, num_envs)),
        (f"Gymnasium {taxi}", 1, "gymnasium", partial(_single, taxi)),
        (
            f"{GOLF}, same-step autoreset",
            num_envs,
            "golf_env",
            partial(_golf_batch, num_envs, same_step),
        ),
        (
            f"{GOLF}, MaskInObservation",
            num_envs,
            "golf_env",
            partial(_golf_batch, num_envs, flat=True),
        ),
        (f"{GOLF}, SB3's GolfVecEnv", num_envs, "sb3_contrib", partial(_golf_for_sb3, num_envs)),
        (FUNCTIONAL, num_envs, "jax", partial(_in_scan, "functional", num_envs)),
        (f"{GOLF}, gymnax", num_envs, "gymnax", partial(_in_scan, "of_gymnax", num_envs, GOLF)),
        (
            "Pgx Leduc hold'em",
            num_envs,
            "pgx",
            partial(_in_scan, "of_pgx", num_envs, "leduc_holdem"),
        ),
        (
            "Pgx Breakout",
            num_envs,
            "pgx",
            partial(_in_scan, "of_pgx", num_envs, "minatar-breakout"),
        ),
        ("Pgx 2048", num_envs, "pgx", partial(_in_scan, "of_pgx", num_envs, "2048")),
        (
            "gymnax Breakout",
            num_envs,
            "gymnax",
            partial(_in_scan, "of_gymnax", num_envs, "Breakout-MinAtar"),
        ),
        ("EnvPool Blackjack", num_envs, "envpool", partial(_envpool, num_envs)),
        ("OpenSpiel solitaire", 1, "pyspiel", _open_spiel),
    ]
    absent = [name for name, _, module, _ in rivals if not importlib.util.find_spec(module)]
    replays = [(name, games, make()) for name, games, _, make in rivals if name not in absent]
    medians = _median_paces([replay for _, _, replay in replays], seconds, progress)
    taxi_pace = medians[[name for name, _, _ in replays].index(f"Gymnasium {taxi}")]
    timed = zip(replays, medians, strict=True)
    return [
        EnvPace(name, games, pace, pace / taxi_pace) for (name, games, _), pace in timed
    ], absent
