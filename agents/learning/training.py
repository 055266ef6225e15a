"""`train`: start or resume a run, or one for each of several seeds."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from golf_agents.jobs.schedule import Item, do_job, open_workers
from golf_agents.jobs.stopping import Stop, shared_stop
from golf_agents.learning.planning import Place, plan_runs
from golf_agents.storage.run_folder import History, Run
from golf_env.errors import InputError, require_extra

_RUN_BYTES = 1_000_000_000  # torch, and a usual rollout


def train(
    learner: str = "ppo",
    *,
    out: Place | None = None,
    resume: Place | None = None,
    config: Place | None = None,
    seeds: Iterable[int] | str | None = None,
    jobs: int | None = None,
    **settings: Any,
) -> Any:
    """Do what `golf train LEARNER` does, with its flags as keywords, and return the run's folder as a `Path`.

    With `seeds`, return a list of folders, `OUT-SEED` for each, of which `jobs` train at once.

        folder = golf_agents.train("ppo", size="small", steps=200_000, out="runs/mine")
    """
    flags = {
        "out": out,
        "resume": resume,
        "config": config,
        "seeds": seeds,
        "jobs": jobs,
    } | settings
    shown = [
        repr(learner),
        *(f"{name}={value!r:.200}" for name, value in flags.items() if value is not None),
    ]
    given = {name: value for name, value in flags.items() if value is not None and name != "config"}
    plan = plan_runs(learner, given, f"golf_agents.train({', '.join(shown)})", config)
    folders = [
        run.folder for run, _ in zip(plan.runs, train_runs(plan.runs, plan.jobs), strict=True)
    ]
    return folders if plan.seeds else folders[0]


def _train_unless_stopped(run: Run, stop: Stop, watch: Any) -> History | InputError | None:
    """A run that fails stops the others, and lets them save: raising would kill their workers."""
    from golf_agents.learning.loop import train_run

    try:
        return None if stop.is_requested() else train_run(run, stop, watch)
    except InputError as error:
        stop.request()
        return error


def train_runs(
    runs: list[Run], jobs: int, watch: Callable[[float, History], None] | None = None
) -> Iterator[History]:
    """Yield each run's history as it ends. `watch` hears the share that is done, of runs in this process."""
    jobs = min(jobs, len(runs))
    require_extra("train", "Training")
    from golf_agents.learning.learner import usable_device

    if (
        len(runs) > 1
    ):  # every folder gets its config now, so that all can be resumed if this is stopped
        usable_device(runs[0].config.device)
        for run in filter(lambda run: run.is_new, runs):
            with run.locked():
                run.check_unused()
                run.write_config()
        runs = [replace(run, is_new=False) for run in runs]

    def watcher(done: int) -> Callable[[float, History], None] | None:
        return (
            (lambda share, now: watch((done + share) / len(runs), now))
            if watch and jobs == 1
            else None
        )

    # Workers must be left to save, so this process then waits for them. On its own, it can stop at once.
    with (
        shared_stop() as stop,
        open_workers(jobs) as workers,
        stop.on_signals() if jobs > 1 else nullcontext(),
    ):
        items = (
            Item(
                str(run.folder),
                partial(_train_unless_stopped, run, stop, watcher(done)),
                _RUN_BYTES,
            )
            for done, run in enumerate(runs)
        )
        errors = []
        for ending in do_job(items, workers):
            if isinstance(ending, InputError):
                errors.append(ending)
            elif not stop.is_requested():
                yield ending
        if stop.is_requested():
            raise errors[0] if errors else KeyboardInterrupt
