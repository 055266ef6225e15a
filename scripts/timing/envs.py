"""Time the env beside its peers, and its model.

Every env is timed alike, through its public API. Random legal actions are recorded first and then
replayed, resets included, so that choosing them costs nothing. The envs take turns, and each keeps
its median pace.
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
from golf_env.cards import FULL, SIZES

GOLF = "Golf-v0"
FUNCTIONAL = "Golf-v0, functional in JAX"
_SINGLE_STEPS = 10_000
_BATCH_STEPS = 200
_MIN_TURNS = 3
_MID_GAME = 15  # no game ends before its 16th draw
_MODEL_CALLS = 10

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


class _Rival(NamedTuple):
    name: str
    games: int
    module: str  # The rival is timed only if this module is installed.
    make: Callable[[], Replay]


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Pin this thread to one core, with any threads that a peer starts. Only Linux can do so."""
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
    steps = run()
    return steps, time.perf_counter() - began


def _random_legal(masks: Any, rng: np.random.Generator) -> Any:
    preferences = 1 + rng.random(np.shape(masks))
    return (np.asarray(masks) * preferences).argmax(axis=-1)


def _single(name: str) -> Replay:
    env = gymnasium.make(name)
    rng = np.random.default_rng(0)
    actions: list[int] = []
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
    info = envs.reset(seed=0)[1]
    rng = np.random.default_rng(0)
    actions: list[np.ndarray] = []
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
    if flat:
        envs = MaskInObservation(envs)
    return _replay_of(envs, partial(envs.reset, seed=0), _recorded(num_envs, mode))


def _golf_for_sb3(num_envs: int) -> Replay:
    from golf_agents import GolfVecEnv

    envs = GolfVecEnv(num_envs)

    def reset() -> None:
        envs.seed(0)
        envs.reset()

    return _replay_of(envs, reset, _recorded(num_envs, AutoresetMode.SAME_STEP))


def _in_scan(kind: str, *arguments: Any) -> Replay:
    scans = importlib.import_module("golf_scripts.timing.scans")
    run = getattr(scans, kind)(*arguments)
    return partial(_timed, run)


def _envpool(num_envs: int) -> Replay:
    import envpool

    envs = envpool.make_gymnasium("Blackjack-v1", num_envs=num_envs, num_threads=1)
    actions = np.random.default_rng(0).integers(2, size=(_BATCH_STEPS, num_envs), dtype=np.int32)
    return _replay_of(envs, envs.reset, list(actions))


def _open_spiel() -> Replay:
    """A step is a player's move with its observation and mask.

    Chance moves are timed but not counted.
    """
    import pyspiel

    game = pyspiel.load_game("solitaire")
    rng = np.random.default_rng(0)
    actions: list[int] = []
    state = game.new_initial_state()
    for _ in range(_SINGLE_STEPS // 10):
        actions.append(int(rng.choice(state.legal_actions())))
        state.apply_action(actions[-1])
        if state.is_terminal():
            state = game.new_initial_state()

    def run() -> int:
        state = game.new_initial_state()
        steps = 0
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
    began = time.perf_counter()
    allowed = seconds * len(replays)
    spent = 0.0
    while spent < allowed or len(paces[0]) < _MIN_TURNS:
        for replay, seen in zip(replays, paces, strict=True):
            steps, took = replay()
            seen.append(steps / took)
        progress(min(spent / allowed, 1))
        spent = time.perf_counter() - began
    return [statistics.median(seen) for seen in paces]


def time_model(num_envs: int, seconds: float) -> list[ModelPace]:
    """Time the model beside a planner's other route, which is to reset the env and step it.

    The positions are those that random legal moves have led to.
    """
    envs = gymnasium.make_vec(GOLF, num_envs, count_cards=True)
    rng = np.random.default_rng(0)
    obs, info = envs.reset(seed=0)
    for _ in range(_MID_GAME):
        obs, _, _, _, info = envs.step(_random_legal(info["action_mask"], rng))
    actions = _random_legal(info["action_mask"], rng)

    def reset_and_step() -> Any:
        envs.reset(options={"observation": obs})
        return envs.step(actions)[1]

    # Each call returns an array that has an item for each row of its result.
    calls: dict[str, Callable[[], Any]] = {
        "reset and step": reset_and_step,
        "successors": lambda: successors(obs, actions, rules="standard").parent,
        "afterstates": lambda: afterstates(obs, rules="standard").parent,
    }

    def timed(call: Callable[[], Any]) -> tuple[int, float]:
        return _timed(lambda: sum(len(call()) for _ in range(_MODEL_CALLS)))

    replays: list[Replay] = [partial(timed, call) for call in calls.values()]
    paces = _median_paces(replays, seconds, lambda share: None)
    return [
        ModelPace(name, num_envs, pace, pace / paces[0])
        for name, pace in zip(calls, paces, strict=True)
    ]


def _rivals(num_envs: int, taxi: str) -> list[_Rival]:
    def batch(name: str, module: str, make: Callable[..., Replay], *more: Any) -> _Rival:
        return _Rival(name, num_envs, module, partial(make, num_envs, *more))

    smaller_sizes = [name for name in SIZES if name != FULL.name]
    in_rounds = partial(_in_scan, "functional")
    of_pgx = partial(_in_scan, "of_pgx")
    of_gymnax = partial(_in_scan, "of_gymnax")
    return [
        _Rival(GOLF, 1, "golf_env", partial(_single, GOLF)),
        batch(GOLF, "golf_env", _golf_batch),
        _Rival(f"Gymnasium {taxi}", 1, "gymnasium", partial(_single, taxi)),
        batch(f"{GOLF}, same-step autoreset", "golf_env", _golf_batch, AutoresetMode.SAME_STEP),
        batch(f"{GOLF}, MaskInObservation", "golf_env", partial(_golf_batch, flat=True)),
        batch(f"{GOLF}, SB3's GolfVecEnv", "sb3_contrib", _golf_for_sb3),
        batch(FUNCTIONAL, "jax", in_rounds, FULL.name),
        *(batch(f"{FUNCTIONAL}, {size}", "jax", in_rounds, size) for size in smaller_sizes),
        batch(f"{GOLF}, gymnax", "gymnax", of_gymnax, GOLF),
        batch("Pgx Leduc hold'em", "pgx", of_pgx, "leduc_holdem"),
        batch("Pgx Breakout", "pgx", of_pgx, "minatar-breakout"),
        batch("Pgx 2048", "pgx", of_pgx, "2048"),
        batch("gymnax Breakout", "gymnax", of_gymnax, "Breakout-MinAtar"),
        batch("EnvPool Blackjack", "envpool", _envpool),
        _Rival("OpenSpiel solitaire", 1, "pyspiel", _open_spiel),
    ]


def time_envs(
    num_envs: int, seconds: float, progress: Callable[[float], None]
) -> tuple[list[EnvPace], list[str]]:
    """Return the paces, and the names of the peers that are not installed."""
    taxi = max(name for name in gymnasium.registry if name.startswith("Taxi-v"))
    rivals = _rivals(num_envs, taxi)
    absent = [rival.name for rival in rivals if not importlib.util.find_spec(rival.module)]
    present = [rival for rival in rivals if rival.name not in absent]

    medians = _median_paces([rival.make() for rival in present], seconds, progress)
    names = [rival.name for rival in present]
    taxi_pace = medians[names.index(f"Gymnasium {taxi}")]
    paces = [
        EnvPace(rival.name, rival.games, pace, pace / taxi_pace)
        for rival, pace in zip(present, medians, strict=True)
    ]
    return paces, absent
