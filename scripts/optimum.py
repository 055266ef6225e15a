"""`golf optimum`: estimate a variant's optimum over all deals, as the shipped figures were."""

import argparse
from typing import Any

from golf_agents.evaluation.estimates.all_deals import MIN_EXACT_DEALS, measure
from golf_agents.evaluation.estimates.optimum import (
    ExactDeals,
    Optimum,
    shipped_deals,
    solve_missing,
)
from golf_agents.evaluation.games import Games, checked_deals
from golf_agents.evaluation.reports.tables import with_interval
from golf_agents.jobs.progress import progress_bar
from golf_agents.jobs.schedule import open_workers
from golf_agents.jobs.workers import usable_cores
from golf_agents.solvers.solve_job import SolveJob
from golf_agents.storage.tensor_files import write_document
from golf_env.errors import InputError, check_whole
from golf_env.variant import Variant
from golf_scripts import arguments as shared
from golf_scripts.cli import run_as_script
from golf_scripts.terminal import reserved_stdout

_SAMPLES = 5000
_MAX_SAMPLES = 200_000
# For each smaller size, the last deal to solve for wins, and the last deal to solve for strokes.
# The deals for wins are enough to give the win rate to 0.3 points either way.
_LAST_DEALS = {"tiny": (50_000, 50_000), "small": (50_000, 50_000), "medium": (44_000, 5000)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_rules(parser, "standard")
    shared.add_size(parser, "full")
    parser.add_argument(
        "--deals", help="the deals to solve exactly (default: those of the shipped figures)"
    )
    shared.add_number(
        parser, "--samples", _SAMPLES, "how many more deals the expert's network estimates"
    )
    shared.add_path(parser, "--out", "FILE.json", "write the figures to this file")
    shared.add_number(parser, "--jobs", usable_cores(), "how many cores to use")


def run(arguments: argparse.Namespace) -> None:
    variant = shared.chosen_variant(arguments)
    job = SolveJob(variant, "win")
    samples = check_whole("--samples", arguments.samples, 100, _MAX_SAMPLES)
    last_for_wins, last_for_strokes = _LAST_DEALS.get(variant.size, (0, 0))
    usual = range(1, last_for_wins + 1) if last_for_wins else shipped_deals(job)
    games = Games(checked_deals(arguments.deals or usual, variant.shape), 0, variant.shape)
    if not games.are_consecutive or len(games) < MIN_EXACT_DEALS:
        raise InputError(f"a fair estimate needs at least {MIN_EXACT_DEALS} consecutive deals")
    shared.check_outputs(arguments.out)

    win = ExactDeals(job, games.deals)
    for_strokes = games.deals[:last_for_strokes]
    strokes = ExactDeals(SolveJob(variant, "strokes"), for_strokes)
    with progress_bar("estimating") as update, reserved_stdout():
        jobs = arguments.jobs if win.missing() or strokes.missing() else 1
        with open_workers(jobs) as workers:
            solve_missing([win, strokes], workers, update)
        exact = Optimum(win.values(), strokes.values() if for_strokes else None)
        figures = measure(variant, games, exact, samples, update)

    _print(variant, figures)
    if arguments.out:
        write_document(arguments.out, figures | {"command": arguments.command})


def _print(variant: Variant, figures: dict[str, Any]) -> None:
    wins = with_interval(figures["optimum"].value, figures["optimum"][1:], ".2f", 100)
    print(f"Under {variant}, perfect play with the stock hidden wins {wins} % of games.")
    searched = f" and {figures['searched_deals']:,} searched" if "searched_deals" in figures else ""
    print(f"The interval is 95%, from {figures['exact_deals']:,} exact{searched} deals.")
    if strokes := figures.get("optimal_strokes"):
        average = with_interval(strokes.value, strokes[1:], ".3f")
        count = figures["exact_deals_for_strokes"]
        print(f"Playing for strokes, it averages {average}, from {count:,} deals.")


if __name__ == "__main__":
    run_as_script("optimum")
