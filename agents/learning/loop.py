"""The training loop of both learners: rounds until the run is done, with curves and checkpoints."""

import contextlib
import os
import time
import warnings
from collections.abc import Callable, Iterator

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from golf_agents.evaluation.benchmark.scoring import as_point
from golf_agents.evaluation.curves.curve import judge
from golf_agents.evaluation.curves.runs import curve_so_far, decisions_at, origin_in_training
from golf_agents.evaluation.games import Games, checked_deals
from golf_agents.evaluation.played import Setup
from golf_agents.jobs.stopping import Stop
from golf_agents.learning.event_log import EventLog
from golf_agents.learning.expert import ExpertLearner
from golf_agents.learning.learner import Learner, has_diverged
from golf_agents.learning.ppo import PPOLearner
from golf_agents.players.loading.names import trained_agent
from golf_agents.players.loading.recipe import Recipe
from golf_agents.players.origin import terms_of
from golf_agents.storage.curve_file import CurveData
from golf_agents.storage.files import WriteError, write_atomically
from golf_agents.storage.run_folder import CURVE, WEIGHTS, History, Run
from golf_env.errors import InputError

CHECKPOINT_SECONDS = 30
_CURVE_POINTS = 100
_HELD_OUT_POINTS = 10
_STEPS_A_DEAL = 25  # a short run is judged less often, so that judging stays a small part of it
_LEARNERS: dict[str, Callable[..., Learner]] = {"ppo": PPOLearner, "expert": ExpertLearner}

# After each round, a watcher hears the share of the run that is used.
Watcher = Callable[[float, History], None]


def train_run(run: Run, stop: Stop, watch: Watcher | None = None) -> History:
    """Train a run until it is done.

    Ctrl-C, SIGTERM or `stop` asks it to save and return early.
    """
    with _torch_settings(run.config.threads, run.config.device):
        learner = _LEARNERS[run.config.learner](run.config)
        learner.warm_up()
        with run.locked(), stop.on_signals():  # so that a round is never saved half done
            history = History()
            if run.is_new:
                run.check_unused()  # again, now that no other process can get in
            elif checkpoint := run.read_checkpoint():
                state, history = checkpoint
                learner.restore(state)
            run.write_config()

            next_step = run.duration.count(vars(history)) + 1
            log = EventLog(run.folder / "tensorboard", next_step)
            _train_rounds(run, learner, history, log, stop, watch)
            learner.export(run.folder, terms_of(run.config, run.duration, vars(history)))
    return history


def _train_rounds(
    run: Run,
    learner: Learner,
    history: History,
    log: EventLog,
    stop: Stop,
    watch: Watcher | None,
) -> None:
    used = charted = judged_at = run.duration.share_used(vars(history))
    saved_at = -np.inf
    uncharted: list[np.ndarray] = []
    curve = curve_so_far(run, history) if run.config.eval_deals else None
    while used < 1 and not stop.is_requested():
        strokes, losses = _advance(run, learner, history, 1 - used)
        used = run.duration.share_used(vars(history))

        uncharted.append(strokes)
        if used - charted >= 1 / _CURVE_POINTS or used >= 1:
            _log(log, run, history, _chart(history, np.concatenate(uncharted)) | losses)
            charted = used
            uncharted = []

        last_judged = decisions_at(curve.points[-1]) if curve and curve.points else 0
        since = history.steps - last_judged
        is_next_tenth = int(used * _HELD_OUT_POINTS) > int(judged_at * _HELD_OUT_POINTS)
        is_due = is_next_tenth and since >= _STEPS_A_DEAL * run.config.eval_deals
        if curve and (used >= 1 or is_due):
            _judge(run, learner, history, curve, log)
            judged_at = used

        if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            try:
                _save(run, learner, history, curve)
            except WriteError as error:
                warnings.warn(f"{error}; training goes on, and will try again", stacklevel=2)
            saved_at = time.monotonic()

        if watch:
            watch(min(used, 1), history)
    _save(run, learner, history, curve)


def _save(run: Run, learner: Learner, history: History, curve: CurveData | None) -> None:
    if curve:
        write_atomically(run.folder / CURVE, curve.as_text())
    run.save(learner.state(), learner.weights(), history)


def _advance(
    run: Run, learner: Learner, history: History, share_left: float
) -> tuple[np.ndarray, dict[str, float]]:
    """Train for one round. Only this counts toward the run's minutes."""
    began = time.perf_counter()
    cpu_began = time.process_time()
    seed = int(np.random.SeedSequence([run.config.seed, history.steps]).generate_state(1)[0])
    steps, env_steps, strokes, losses = learner.advance(seed, share_left)
    if has_diverged(learner.weights()):
        has_weights = (run.folder / WEIGHTS).exists()
        kept = "its last good checkpoint is kept" if has_weights else "it has no weights"
        raise InputError(
            f"training diverged by step {history.steps + steps:,}, "
            f"so {run.folder} was stopped and {kept}; try a lower learning_rate"
        )

    history.steps += steps
    if history.env_steps is not None:
        history.env_steps += env_steps
    history.games += len(strokes)
    history.seconds += time.perf_counter() - began
    history.cpu_seconds += time.process_time() - cpu_began
    return strokes, losses


def _judge(run: Run, learner: Learner, history: History, curve: CurveData, log: EventLog) -> None:
    """An expert plays by its network alone, which is quick and is all that training changes."""
    config = run.config
    size = config.variant.shape
    agent = trained_agent(learner.weights(), config, config.variant, 0)
    recipe = Recipe.of(str(run.folder), agent, origin_in_training(config))
    games = Games(checked_deals(curve.deals, size), 0, size)
    result = judge(recipe, Setup(curve.settings, games))

    curve.points += (as_point(result, history.curve_steps, {"decisions": history.steps}),)
    _log(log, run, history, {f"eval/{name}": value for name, value in result.metrics().items()})


def _chart(history: History, strokes: np.ndarray) -> dict[str, float]:
    if not len(strokes):
        return {}
    wins = float(np.mean(strokes == 0))
    rates = {"win_rate": round(wins, 5), "mean_strokes": round(float(strokes.mean()), 4)}
    effort = {"seconds": round(history.seconds, 1), "games": len(strokes)}
    history.curve.append(history.where() | effort | rates)
    return {f"golf/{name}": rate for name, rate in rates.items()}


def _log(log: EventLog, run: Run, history: History, scalars: dict[str, float]) -> None:
    log.add(run.duration.count(vars(history)), scalars)


@contextlib.contextmanager
def _torch_settings(threads: int, device: str) -> Iterator[None]:
    threads_before = torch.get_num_threads()
    mode_before = torch.get_deterministic_debug_mode()
    torch.set_num_threads(threads)
    # Adam's moments for rare features decay into slow subnormal floats.
    torch.set_flush_denormal(True)
    # By default, a GPU adds up `index_add` and `index_select`'s gradient in any order.
    if device != "cpu":
        # Older versions of torch ask for this setting.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.set_deterministic_debug_mode(mode_before or "warn")

    try:
        with threadpool_limits(threads, "blas"):
            yield
    finally:
        torch.set_num_threads(threads_before)
        torch.set_flush_denormal(False)
        torch.set_deterministic_debug_mode(mode_before)
