"""`golf benchmark`: compare agents on the same numbered deals."""

import argparse
import json

from golf_agents import benchmark
from golf_agents.data import REFERENCES
from golf_agents.evaluation.benchmark.job import Standings
from golf_agents.evaluation.reports.tables import write_csv
from golf_agents.jobs.workers import usable_cores
from golf_agents.players.loading.names import Named, named_agents
from golf_env.errors import require_extra
from golf_scripts import arguments as shared
from golf_scripts.cli import run_as_script
from golf_scripts.terminal import reserved_stdout

_KEYWORDS = (
    "rules",
    "forced_play",
    "size",
    "count_cards",
    "illegal",
    "seed",
    "baseline",
    "shuffles",
    "ray",
    "results",
)
_FLAGS = ("vs_optimal", "solve_strokes", "adjust_luck")
_MAX_DEFAULT_JOBS = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    references = (
        f"It may also be a finished curve's folder, or a reference ({', '.join(REFERENCES)})"
    )
    shared.add_agents(parser, f"{references}. The default is every built-in agent but optimal")
    shared.add_groups(
        parser, "AGENT", "judge several runs as one, with intervals that count their seeds"
    )
    about = "the group, agent or reference to compare with (default: greedy)"
    parser.add_argument("--baseline", metavar="NAME", help=about)
    jobs = f"1, or up to {_MAX_DEFAULT_JOBS} when no agent is named"
    shared.add_judging(
        parser, "default: 1-10000, or 1-200 with shuffles", deals_at_once=1, jobs=jobs
    )
    parser.add_argument(
        "--deal", type=int, action="append", default=[], metavar="N", help="play one deal"
    )
    shared.add_count_cards(parser)
    shared.add_switch(
        parser, "--adjust-luck", "also give the win rate without luck, in a narrower interval"
    )
    shared.add_switch(
        parser, "--vs-optimal", "solve these very deals, and compare with perfect play on them"
    )
    shared.add_switch(
        parser, "--solve-strokes", "with --vs-optimal, always solve for the fewest strokes too"
    )
    shared.add_path(parser, "--ladder", "FILE.png", "draw a bar for each agent, as PNG, SVG or PDF")
    shared.add_path(parser, "--curves", "FILE.pdf", "draw the learning curves, as PNG, SVG or PDF")
    shared.add_path(parser, "--csv", "FILE.csv", "write a row for each game")
    shared.add_switch(parser, "--json", "print one JSON object for each agent")


def _check_outputs(arguments: argparse.Namespace) -> None:
    pictures = [path for path in (arguments.ladder, arguments.curves) if path]
    shared.check_outputs(arguments.report, *pictures, arguments.csv, arguments.results)
    if arguments.report:
        require_extra("report", "Drawing the report")
    for path in pictures:
        shared.check_picture(path)


def run(arguments: argparse.Namespace) -> None:
    _check_outputs(arguments)
    agents = Named([*named_agents(arguments.agents), *shared.chosen_groups(arguments.group)])
    default_jobs = 1 if agents else min(usable_cores(), _MAX_DEFAULT_JOBS)
    jobs = shared.chosen_jobs(arguments, default=default_jobs)
    deals = [*shared.chosen_deals(arguments.deals or []), *arguments.deal]
    keywords = {name: getattr(arguments, name) for name in (*_KEYWORDS, *_FLAGS)}

    with reserved_stdout():
        results = benchmark(agents or None, deals=deals or None, jobs=jobs, **keywords)

    if arguments.json:
        lines = [json.dumps(result.as_dict()) for result in results]
    else:
        lines = [str(results)]
    print(*lines, sep="\n", flush=True)
    _write(results, arguments)


def _write(standings: Standings, arguments: argparse.Namespace) -> None:
    if arguments.csv:
        write_csv(standings, arguments.csv)
    if arguments.report or arguments.ladder or arguments.curves:
        from golf_agents.evaluation.reports.benchmark_report import (
            titled_ladder,
            write_curves,
            write_report,
        )

        if arguments.report:
            write_report(standings, arguments.report, arguments.command)
        if arguments.ladder:
            titled_ladder(standings).write(arguments.ladder)
        if arguments.curves:
            write_curves(standings, arguments.curves)


if __name__ == "__main__":
    run_as_script("benchmark")
