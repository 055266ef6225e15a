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
        length, folder = (
            learner.add_mutually_exclusive_group(),
            learner.add_mutually_exclusive_group(),
        )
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
    name, default = setting.name, "random deals" if setting.default == () else str(setting.default)
    default += "".join(f"; {own[name]} for {where}" for where, own in others.items() if name in own)
    usual = {"type": BY_SHOWN_NAME.get(name, setting.type), "choices": setting.metadata["choices"]}
    about = f"{setting.metadata['about']} (default: {default})"
    parser.add_argument(
        f"--{name.replace('_', '-')}", help=about, **_KINDS.get(setting.type, usual)
    )


def _in_brief(seeds: list[int]) -> str:
    is_range = seeds == list(range(seeds[0], seeds[-1] + 1)[: len(seeds) + 1])
    return f"{seeds[0]}-{seeds[-1]}" if is_range else ",".join(map(str, seeds))


def _summary(history: History) -> str:
    is_counted = history.env_steps is not None
    steps = f"{history.env_steps:,} env steps" if is_counted else f"{history.steps:,} decisions"
    if not (recent := history.curve[-5:]):
        return steps
    games = sum(point["games"] for point in recent)
    wins, strokes = (
        sum(p[key] * p["games"] for p in recent) / games for key in ("win_rate", "mean_strokes")
    )
    return f"{steps}; last {games:,} games: {wins:.1%} won, {strokes:.2f} strokes"


def _quoted(folder: object) -> str:
    is_built_ins_name = str(folder) in (*NAMES, *REFERENCES)
    return printable(as_typed([f"./{folder}" if is_built_ins_name else str(folder)]))


def _report(folder: Path, history: History) -> None:
    print(f"Trained {_quoted(folder)} for {_summary(history)}.")
    curve = read_run_curve(folder / WEIGHTS)
    if curve.deals and decisions_at(last := curve.points[-1]) == history.steps:
        wins = f"{last['win_rate']:.1%} ({last['win_rate_low']:.1%} to {last['win_rate_high']:.1%})"
        print(f"On deals {curve.deals_label} it wins {wins}, with a 95% interval.", flush=True)


def run(arguments: argparse.Namespace) -> None:
    names = [*FLAGS, *(setting.name for setting in fields(CONFIGS[arguments.learner]))]
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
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
        which = _quoted(str(runs[0].folder).rpartition("-")[0] if seeds else runs[0].folder)
        if seeds:
            which += f" --seeds {_in_brief(seeds)}"
        raise KeyboardInterrupt(
            f"go on with: golf train {arguments.learner} --resume {which}"
        ) from None
    curve, folders = (
        read_run_curve(runs[0].folder / WEIGHTS),
        " ".join(_quoted(each.folder) for each in runs),
    )
    deals = (
        f" --deals {curve.deals_label}"
        if curve.deals and not curve.deals[0].startswith("1-")
        else ""
    )
    print(f"Judge it with: golf benchmark greedy chain {folders}{deals}")


if __name__ == "__main__":
    run_as_script("train")
