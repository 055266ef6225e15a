"""`golf benchmark`: compare agents on the same numbered deals."""

import argparse
import json
import warnings
from pathlib import Path

from golf_agents.evaluation.benchmark.job import Standings
from golf_agents.evaluation.benchmark.request import plan_games, prepare
from golf_agents.evaluation.player import named_agents
from golf_agents.evaluation.reports.tables import caption, checksums, each_run, notes, tables, write_csv
from golf_agents.jobs.schedule import open_workers
from golf_agents.jobs.workers import usable_cores
from golf_agents.players.loading.names import BASELINES, FAST_AGENTS
from golf_agents.storage.results_file import ResultsFile
from golf_env.errors import InputError, require_extra
from golf_env.settings import Settings
from golf_scripts import arguments as shared
from golf_scripts.cli import run_as_script
from golf_scripts.terminal import print_table, progress_bar, reserved_stdout

_MAX_DEFAULT_JOBS = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "agents", nargs="*", metavar="AGENT", help=f"{shared.AGENT_HELP} (default: the fast ones)"
    )
    parser.add_argument(
        "--group",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "AGENT"),
        help="judge several runs as one, with intervals that count their seeds; may be repeated",
    )
    parser.add_argument(
        "--baseline", metavar="NAME", help="the group or agent to compare with (default: greedy)"
    )
    jobs = f"1, or up to {_MAX_DEFAULT_JOBS} when no agent is named"
    shared.add_judging(parser, "default: 1-10000, or 1-200 with --vs-optimal", deals_at_once=1, jobs=jobs)
    parser.add_argument(
        "--count-cards",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="show agents the unseen ranks (default)",
    )
    parser.add_argument("--adjust-luck", action="store_true", help="add the win rate less each game's luck")
    parser.add_argument("--vs-optimal", action="store_true", help="compare with these layouts' exact values")
    parser.add_argument(
        "--solve-strokes",
        action="store_true",
        help="for --vs-optimal, solve for strokes however long it takes",
    )
    parser.add_argument(
        "--ladder", type=Path, metavar="FILE.png", help="write the ladder, as PNG, SVG or PDF"
    )
    parser.add_argument("--curves", type=Path, metavar="FILE.pdf", help="write the learning curves, likewise")
    parser.add_argument("--csv", type=Path, metavar="FILE.csv", help="write a row for each game")
    parser.add_argument("--json", action="store_true", help="print one JSON object an agent")


def _check_outputs(arguments: argparse.Namespace) -> None:
    pictures = [path for path in (arguments.ladder, arguments.curves) if path]
    shared.check_outputs(arguments.report, *pictures, arguments.csv, arguments.results)
    if arguments.report or pictures:
        require_extra("report", "Drawing the report")
    for path in pictures:
        if path.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise InputError(f"--ladder and --curves write .png, .svg or .pdf, not {path.name}")


def _play(arguments: argparse.Namespace) -> Standings:
    settings = Settings(shared.chosen_variant(arguments), count_cards=arguments.count_cards)
    games = plan_games(
        arguments.deals and shared.chosen_deals(arguments.deals), arguments.vs_optimal, arguments.shuffles
    )
    agents = [*named_agents(arguments.agents), *((name, members) for name, *members in arguments.group)]
    if len({name for name, *_ in arguments.group}) < len(arguments.group):
        raise InputError("two groups have the same name")
    usual = named_agents(FAST_AGENTS if arguments.count_cards else BASELINES)
    job = prepare(
        agents or usual,
        settings,
        games,
        arguments.seed,
        arguments.baseline,
        arguments.adjust_luck,
        arguments.solve_strokes,
    )
    if arguments.curves and not any(player.recipe.metadata for player in job.players()):
        raise InputError("--curves needs a run among the agents")
    file = ResultsFile(arguments.results, job.as_job()) if arguments.results else job.file_until_done()
    jobs = shared.chosen_jobs(arguments, default=1 if agents else min(usable_cores(), _MAX_DEFAULT_JOBS))
    with open_workers(jobs, arguments.ray) as workers, progress_bar("benchmark") as update:
        return job.play(workers, file, update)


def run(arguments: argparse.Namespace) -> None:
    _check_outputs(arguments)
    with reserved_stdout():
        standings = _play(arguments)
    _print(standings, arguments.json)
    if arguments.csv:
        write_csv(standings, arguments.csv)
    if arguments.report or arguments.ladder or arguments.curves:
        from golf_agents.evaluation.reports.benchmark_report import write_curves, write_ladder, write_report

        if arguments.report:
            write_report(standings, arguments.report, arguments.command)
        if arguments.ladder:
            write_ladder(standings, arguments.ladder)
        if arguments.curves:
            write_curves(standings, arguments.curves)


def _print(standings: Standings, as_json: bool) -> None:
    for _, run in each_run(standings):
        if run.illegal_moves:
            warnings.warn(f"{run.agent} made {run.illegal_moves:,} illegal moves", stacklevel=1)
    if as_json:
        for result in standings.results:
            print(json.dumps(result.as_dict()))
        return
    print(caption(standings))
    for headings, *rows in tables(standings):
        print()
        print_table(headings, rows)
    played = "".join(f"; {name} {checksum[:12]}" for name, checksum in checksums(standings))
    print("", *notes(standings), f"golf-solitaire-env {standings.results[0].version}{played}", sep="\n")


if __name__ == "__main__":
    run_as_script("benchmark")
