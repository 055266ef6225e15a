"""`golf train`: start or resume a learner's run."""

import argparse
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

from golf_agents.data import REFERENCES
from golf_agents.evaluation.curves.runs import decisions_at, read_run_curve
from golf_agents.jobs.progress import progress_bar
from golf_agents.learning.planning import DEFAULT_MINUTES, FLAGS, plan_runs
from golf_agents.learning.training import train_runs
from golf_agents.players.loading.meanings import NAMES
from golf_agents.storage.config import CONFIGS, OTHER_POLICIES_DEFAULTS, SMALLER_MLP_DEFAULTS
from golf_agents.storage.run_folder import WEIGHTS, History
from golf_env.errors import printable
from golf_scripts.arguments import BY_SHOWN_NAME, add_path
from golf_scripts.cli import as_typed, run_as_script

_ABOUT = {
    "ppo": "MaskablePPO on Golf-v0's eight actions",
    "expert": "a network that learns by self-play where to stop playing cards",
}
_OTHER_DEFAULTS: dict[str, dict[str, Any]] = {
    "columns and mlp": OTHER_POLICIES_DEFAULTS,
    "mlp on a smaller size": SMALLER_MLP_DEFAULTS,
}
_KINDS: dict[Any, Any] = {
    bool: {"action": argparse.BooleanOptionalAction},
    tuple: {"nargs": "+", "action": "extend", "metavar": "DEALS|FILE"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    learners = parser.add_subparsers(dest="learner", required=True, title="learners")
    for name, config in CONFIGS.items():
        learner = learners.add_parser(
            name, help=_ABOUT[name], description=_ABOUT[name], allow_abbrev=False
        )
        length = learner.add_mutually_exclusive_group()
        folder = learner.add_mutually_exclusive_group()
        length.add_argument(
            "--minutes", type=float, help=f"minutes in all (default: {DEFAULT_MINUTES})"
        )
        length.add_argument(
            "--steps", type=int, help="env steps in all; unlike minutes, they repeat exactly"
        )
        add_path(folder, "--out", "DIR", "the run's folder (default: a new one under runs/)")
        add_path(folder, "--resume", "DIR", "go on with a stopped run, or make a run longer")
        add_path(learner, "--config", "FILE", "read flags from TOML, JSON or a run's config.json")
        learner.add_argument(
            "--seeds", help="train a run for each seed, such as 1-5, in DIR-1 to DIR-5"
        )
        learner.add_argument(
            "--jobs", type=int, help="how many seeds to train at once (default: 1)"
        )
        for setting in fields(config):
            _add_setting(learner, setting, _OTHER_DEFAULTS if name == "ppo" else {})


def _add_setting(
    parser: argparse.ArgumentParser, setting: Field[Any], others: dict[str, Any]
) -> None:
    name = setting.name
    default = "random deals" if setting.default == () else str(setting.default)
    for where, defaults in others.items():
        if name in defaults:
            default += f"; {defaults[name]} for {where}"
    about = f"{setting.metadata['about']} (default: {default})"

    flag = f"--{name.replace('_', '-')}"
    usual = {"type": BY_SHOWN_NAME.get(name, setting.type), "choices": setting.metadata["choices"]}
    parser.add_argument(flag, help=about, **_KINDS.get(setting.type, usual))


def _in_brief(seeds: list[int]) -> str:
    span = range(seeds[0], seeds[-1] + 1)
    is_range = seeds == list(span[: len(seeds) + 1])  # The whole span may be too long for a list.
    return f"{seeds[0]}-{seeds[-1]}" if is_range else ",".join(map(str, seeds))


def _summary(history: History) -> str:
    is_counted = history.env_steps is not None
    steps = f"{history.env_steps:,} env steps" if is_counted else f"{history.steps:,} decisions"
    recent = history.curve[-5:]
    if not recent:
        return steps
    games = sum(point["games"] for point in recent)
    wins = sum(point["win_rate"] * point["games"] for point in recent) / games
    strokes = sum(point["mean_strokes"] * point["games"] for point in recent) / games
    return f"{steps}; last {games:,} games: {wins:.1%} won, {strokes:.2f} strokes"


def _quoted(folder: object) -> str:
    is_built_ins_name = str(folder) in (*NAMES, *REFERENCES)
    word = f"./{folder}" if is_built_ins_name else str(folder)
    return printable(as_typed([word]))


def _report(folder: Path, history: History) -> None:
    print(f"Trained {_quoted(folder)} for {_summary(history)}.")
    curve = read_run_curve(folder / WEIGHTS)
    if not curve.deals:
        return
    last = curve.points[-1]
    if decisions_at(last) == history.steps:
        wins = f"{last['win_rate']:.1%} ({last['win_rate_low']:.1%} to {last['win_rate_high']:.1%})"
        print(f"On deals {curve.deals_label} it wins {wins}, with a 95% interval.", flush=True)


def run(arguments: argparse.Namespace) -> None:
    names = [*FLAGS, *(setting.name for setting in fields(CONFIGS[arguments.learner]))]
    flags = {name: getattr(arguments, name) for name in names}
    given = {name: value for name, value in flags.items() if value is not None}
    runs, seeds, jobs = plan_runs(arguments.learner, given, arguments.command, arguments.config)

    try:
        with progress_bar(f"training {arguments.learner}") as update:
            histories = train_runs(runs, jobs, lambda share, now: update(share, _summary(now)))
            for done, (each, history) in enumerate(zip(runs, histories, strict=True), 1):
                _report(each.folder, history)
                update(done / len(runs))
    except KeyboardInterrupt:
        if not runs[0].folder.is_dir():
            raise
        if seeds:
            without_seed = str(runs[0].folder).rpartition("-")[0]
            which = f"{_quoted(without_seed)} --seeds {_in_brief(seeds)}"
        else:
            which = _quoted(runs[0].folder)
        advice = f"go on with: golf train {arguments.learner} --resume {which}"
        raise KeyboardInterrupt(advice) from None

    curve = read_run_curve(runs[0].folder / WEIGHTS)
    folders = " ".join(_quoted(each.folder) for each in runs)
    command = f"golf benchmark greedy chain {folders}"
    if curve.deals and not curve.deals[0].startswith("1-"):
        command += f" --deals {curve.deals_label}"
    print(f"Judge it with: {command}")


if __name__ == "__main__":
    run_as_script("train")
