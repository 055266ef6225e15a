"""`golf optimum`: estimate a rule set's optimum over all deals, as the shipped figures were."""

import argparse
from pathlib import Path

from golf_agents.evaluation.estimates.all_deals import MIN_EXACT_DEALS, measure
from golf_agents.evaluation.estimates.optimum import ExactDeals, shipped_deals, solve_missing
from golf_agents.evaluation.games import Games, checked_deals
from golf_agents.evaluation.reports.tables import with_interval
from golf_agents.jobs.schedule import open_workers
from golf_agents.jobs.workers import usable_cores
from golf_agents.solvers.solve_job import SolveJob
from golf_agents.storage.tensor_files import write_document
from golf_env.errors import InputError, check_whole
from golf_env.rules import RULES
from golf_env.variant import Variant
from golf_scripts import arguments as shared
from golf_scripts.cli import run_as_script
from golf_scripts.terminal import progress_bar, reserved_stdout

_SAMPLES, _MAX_SAMPLES = 5000, 200_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rules", choices=RULES, default="standard", help="the rule set (default: standard)")
    parser.add_argument(
        "--deals", help="the deals to solve exactly, such as 1-2000 (default: those that ship)"
    )
    parser.add_argument(
        "--samples", type=int, default=_SAMPLES, help=f"deals for the network to search (default: {_SAMPLES})"
    )
    parser.add_argument(
        "--out", type=Path, metavar="FILE.json", help="write the figures, in the form that ships"
    )
    parser.add_argument("--jobs", type=int, default=usable_cores(), help="cores for solving (default: all)")


def run(arguments: argparse.Namespace) -> None:
    job = SolveJob(Variant(arguments.rules), "win")
    samples = check_whole("--samples", arguments.samples, 100, _MAX_SAMPLES)
    games = Games(checked_deals(arguments.deals or shipped_deals(job)), 0)
    if not games.are_consecutive or len(games) < MIN_EXACT_DEALS:
        raise InputError(f"a fair estimate needs at least {MIN_EXACT_DEALS} consecutive deals")
    shared.check_outputs(arguments.out)
    exact = ExactDeals(job, games.deals)
    with progress_bar("estimating") as update, reserved_stdout():
        with open_workers(arguments.jobs if exact.missing() else 1) as workers:
            solve_missing([exact], workers, update)
        figures = measure(job.variant, games, exact.values(), samples, update)
    if arguments.out:
        write_document(arguments.out, figures | {"command": arguments.command})
    wins = with_interval(figures["optimum"].value, figures["optimum"][1:], ".2f", 100)
    print(f"Under {job.variant}, perfect play with the stock hidden wins {wins} % of games.")
    print(f"The interval is 95%, from {len(games):,} exact and {samples:,} searched deals.")


if __name__ == "__main__":
    run_as_script("optimum")
