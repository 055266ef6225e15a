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
    """Do what `golf train LEARNER` does, with its flags as keywords.

    Return the run's folder as a `Path`. With `seeds`, return a list of folders, `OUT-SEED` for each
    seed. `jobs` of those runs train at once.

        folder = golf_agents.train("ppo", size="small", steps=200_000, out="runs/mine")
    """
    flags = {"out": out, "resume": resume, "config": config, "seeds": seeds, "jobs": jobs}
    given = {name: value for name, value in (flags | settings).items() if value is not None}
    shown = [f"{name}={value!r:.200}" for name, value in given.items()]
    command = f"golf_agents.train({', '.join([repr(learner), *shown])})"
    given.pop("config", None)

    plan = plan_runs(learner, given, command, config)
    histories = train_runs(plan.runs, plan.jobs)
    folders = [run.folder for run, _ in zip(plan.runs, histories, strict=True)]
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
    """Yield each run's history as it ends.

    If the runs train in this process, `watch` hears the share of the work that is done.
    """
    jobs = min(jobs, len(runs))
    require_extra("train", "Training")
    from golf_agents.learning.learner import usable_device

    if len(runs) > 1:
        # Every folder gets its config now, so that all the runs can be resumed if this is stopped.
        usable_device(runs[0].config.device)
        new_runs = [run for run in runs if run.is_new]
        for run in new_runs:
            with run.locked():
                run.check_unused()
                run.write_config()
        runs = [replace(run, is_new=False) for run in runs]

    def watcher(done: int) -> Callable[[float, History], None] | None:
        if not watch or jobs != 1:
            return None
        return lambda share, history: watch((done + share) / len(runs), history)

    def as_item(run: Run, done: int, stop: Stop) -> Item:
        work = partial(_train_unless_stopped, run, stop, watcher(done))
        return Item(str(run.folder), work, _RUN_BYTES)

    # Workers must be left to save, so after a signal this process waits for them. With no workers,
    # it can stop at once.
    with (
        shared_stop() as stop,
        open_workers(jobs) as workers,
        stop.on_signals() if jobs > 1 else nullcontext(),
    ):
        items = (as_item(run, done, stop) for done, run in enumerate(runs))
        errors = []
        for ending in do_job(items, workers):
            if isinstance(ending, InputError):
                errors.append(ending)
            elif not stop.is_requested():
                yield ending
        if stop.is_requested():
            raise errors[0] if errors else KeyboardInterrupt
