"""`train`: start or resume a run, or one for each of several seeds."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from golf_agents.jobs.schedule import Item, do_job, open_workers
from golf_agents.jobs.workers import MAX_JOBS
from golf_agents.learning.planning import Place, plan_runs
from golf_agents.storage.run_folder import History, Run
from golf_agents.storage.starts import count_shared
from golf_env.errors import check_whole, require_extra

_RUN_BYTES = 1_000_000_000  # torch, and a usual rollout


def train(
    learner: str = "ppo",
    *,
    out: Place | None = None,
    resume: Place | None = None,
    config: Place | None = None,
    seeds: Iterable[int] | None = None,
    jobs: int = 1,
    **settings: Any,
) -> Any:
    """Do what `golf train LEARNER` does, with its flags as keywords, and return the run's folder as a `Path`.

    With `seeds`, return a list of folders, `OUT-SEED` for each, of which `jobs` train at once.
    """
    flags = {"out": out, "resume": resume, "config": config, "seeds": seeds} | settings
    shown = [repr(learner), *(f"{name}={value!r:.200}" for name, value in flags.items() if value is not None)]
    given = {name: value for name, value in settings.items() if value is not None}
    runs = plan_runs(learner, given, f"golf_agents.train({', '.join(shown)})", out, resume, config, seeds)
    folders: list[Path] = [run.folder for run, _ in zip(runs, train_runs(runs, jobs), strict=True)]
    return folders[0] if seeds is None else folders


def train_runs(
    runs: list[Run], jobs: int, watch: Callable[[float, History], None] | None = None
) -> Iterator[History]:
    """Yield each run's history as it ends. `watch` hears the share that is done, of runs in this process."""
    jobs = min(check_whole("jobs", jobs, 1, MAX_JOBS), len(runs))
    require_extra("train", "Training")
    from golf_agents.learning.learner import usable_device
    from golf_agents.learning.loop import train_run

    config = runs[0].config
    if shared := count_shared(getattr(config, "starts", ()), range(1, config.eval_deals + 1)):
        warnings.warn(f"{shared:,} of the deals that judge this run are among its starts", stacklevel=2)
    if len(runs) > 1:  # every folder gets its config now, so that all can be resumed if this is stopped
        usable_device(config.device)
        for run in filter(lambda run: run.is_new, runs):
            with run.locked():
                run.check_unused()
                run.write_config()
        runs = [replace(run, is_new=False) for run in runs]

    def watcher(done: int) -> Callable[[float, History], None] | None:
        return (lambda share, now: watch((done + share) / len(runs), now)) if watch and jobs == 1 else None

    items = (
        Item(str(run.folder), partial(train_run, run, watcher(done)), _RUN_BYTES)
        for done, run in enumerate(runs)
    )
    with open_workers(jobs) as workers:
        yield from do_job(items, workers)
