"""The training loop of both learners: rounds until the run is done, with curves and checkpoints."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.utils.tensorboard import SummaryWriter

from golf_agents.learning.expert import ExpertLearner
from golf_agents.learning.held_out import judged, logged_figures
from golf_agents.learning.learner import Learner, has_diverged
from golf_agents.learning.ppo import PPOLearner
from golf_agents.players.loading.names import maker
from golf_agents.storage.run_folder import WEIGHTS, History, Run
from golf_env.errors import InputError

CHECKPOINT_SECONDS = 30
_CURVE_POINTS, _HELD_OUT_POINTS = 100, 10
_STEPS_A_DEAL = 25  # a short run is judged less often, so that judging stays a small part of it
_LEARNERS: dict[str, Callable[..., Learner]] = {"ppo": PPOLearner, "expert": ExpertLearner}

Watcher = Callable[[float, History], None]  # hears the share of the run that is used, after each round


def train_run(run: Run, watch: Watcher | None = None) -> History:
    """Train a run that has been begun, until it is done. Ctrl-C or SIGTERM saves, then raises."""
    with _threads(run.config.threads):
        learner = _LEARNERS[run.config.learner](run.config)
        learner.warm_up()
        with run.locked(), _stop_requests() as stop:
            history = History()
            if run.is_new:
                run.check_unused()  # again, now that no other process can get in
            elif checkpoint := run.read_checkpoint():
                learner.restore(checkpoint[0])
                history = checkpoint[1]
            run.write_config()
            _train_rounds(run, learner, history, stop, watch)
            learner.export(run.folder)
    if stop.is_set():
        raise KeyboardInterrupt
    return history


def _train_rounds(
    run: Run, learner: Learner, history: History, stop: threading.Event, watch: Watcher | None
) -> None:
    used = charted = judged_at = run.duration.share_used(history.steps, history.seconds)
    saved_at = -np.inf
    uncharted: list[np.ndarray] = []
    # `purge_step` hides whatever a killed process logged after its last checkpoint.
    with SummaryWriter(str(run.folder / "tensorboard"), purge_step=history.steps + 1, flush_secs=10) as board:
        while used < 1 and not stop.is_set():
            strokes, losses = _advance(run, learner, history, 1 - used)
            used = run.duration.share_used(history.steps, history.seconds)
            uncharted.append(strokes)
            if used - charted >= 1 / _CURVE_POINTS or used >= 1:
                _chart(history, np.concatenate(uncharted), losses, board)
                charted, uncharted = used, []
            since = history.steps - (history.held_out[-1]["steps"] if history.held_out else 0)
            is_due = int(used * _HELD_OUT_POINTS) > int(judged_at * _HELD_OUT_POINTS)
            if run.config.eval_deals and (
                used >= 1 or (is_due and since >= _STEPS_A_DEAL * run.config.eval_deals)
            ):
                _judge(run, learner, history, board)
                judged_at = used
            if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                run.save(learner.state(), learner.weights(), history)
                saved_at = time.monotonic()
            if watch:
                watch(min(used, 1), history)
    run.save(learner.state(), learner.weights(), history)


def _advance(
    run: Run, learner: Learner, history: History, share_left: float
) -> tuple[np.ndarray, dict[str, float]]:
    """Train for one round. Only this counts toward the run's minutes."""
    began, cpu_began = time.perf_counter(), time.process_time()
    seed = int(np.random.SeedSequence([run.config.seed, history.steps]).generate_state(1)[0])
    steps, strokes, losses = learner.advance(seed, share_left)
    if has_diverged(learner.weights()):
        kept = "its last good checkpoint is kept" if (run.folder / WEIGHTS).exists() else "it has no weights"
        raise InputError(
            f"training diverged by step {history.steps + steps:,}, so {run.folder} was stopped and {kept}; "
            "try a lower learning_rate"
        )
    history.steps += steps
    history.games += len(strokes)
    history.seconds += time.perf_counter() - began
    history.cpu_seconds += time.process_time() - cpu_began
    return strokes, losses


def _judge(run: Run, learner: Learner, history: History, board: SummaryWriter) -> None:
    """An expert plays by its network alone, which is quick and is all that training changes."""
    config = run.config
    agent = maker(learner.weights(), config, config.variant, budget=0)()
    figures = logged_figures(judged(agent, range(1, config.eval_deals + 1), config.variant))
    history.held_out.append(
        {"steps": history.steps} | {name: round(value, 5) for name, value in figures.items()}
    )
    for name, value in figures.items():
        board.add_scalar(f"eval/{name}", value, history.steps)


def _chart(history: History, strokes: np.ndarray, losses: dict[str, float], board: SummaryWriter) -> None:
    if not len(strokes):
        return
    rates = {
        "win_rate": round(float(np.mean(strokes == 0)), 5),
        "mean_strokes": round(float(strokes.mean()), 4),
    }
    history.curve.append(
        {"steps": history.steps, "seconds": round(history.seconds, 1), "games": len(strokes)} | rates
    )
    for name, value in ({f"golf/{name}": rate for name, rate in rates.items()} | losses).items():
        board.add_scalar(name, value, history.steps)


@contextlib.contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    torch.set_flush_denormal(True)  # Adam's moments for rare features decay into slow subnormal floats
    try:
        with threadpool_limits(count, "blas"):
            yield
    finally:
        torch.set_num_threads(before)
        torch.set_flush_denormal(False)


@contextlib.contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a flag, so that a round is never saved half done."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
