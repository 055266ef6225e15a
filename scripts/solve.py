"""`golf solve`: the exact result of deals and board files, with the stock known or hidden."""

import argparse
import json
from itertools import tee
from pathlib import Path
from typing import Any

import numpy as np

from golf_agents.evaluation.estimates.intervals import mean_interval, rate_interval
from golf_agents.jobs.progress import progress_bar
from golf_agents.jobs.schedule import do_job, open_workers
from golf_agents.jobs.workers import usable_cores
from golf_agents.players.playing import describe_move, replay
from golf_agents.solvers.solve_job import SolveJob
from golf_agents.storage.results_file import ResultsFile
from golf_env.boards import sources
from golf_env.boards.board import Board
from golf_env.cards import DRAW, Size, card_name
from golf_env.drawing.renderer import as_text
from golf_env.errors import InputError, printable
from golf_scripts import arguments as shared
from golf_scripts.cli import run_as_script
from golf_scripts.terminal import reserved_stdout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "positions", nargs="+", metavar="DEAL|RANGE|FILE|-", help="such as 7, 1-500 or a.txt"
    )
    shared.add_variant(parser)
    shared.add_switch(
        parser, "--hidden", "solve without seeing the stock's order, as an agent must"
    )
    shared.add_objective(parser, "with --hidden, what to play for")
    shared.add_switch(parser, "--json", "print one JSON object for each deal or board")
    shared.add_workers(parser, default="all with --hidden, else 1")


def _read(word: str, size: Size) -> list[range] | list[Board]:
    if word == "-":
        return [shared.board_named(word, size)]
    return sources.read_source(word if sources.looks_like_deals(word) else Path(word), size)


def run(arguments: argparse.Namespace) -> None:
    variant = shared.chosen_variant(arguments)
    given = [(word, _read(word, variant.shape)) for word in arguments.positions]
    total = sum(sources.count_boards(parts) for _, parts in given)
    if total > sources.MAX_DEALS:
        raise InputError(f"those are {total:,} positions, and the most is {sources.MAX_DEALS:,}")
    job = SolveJob(variant, arguments.objective if arguments.hidden else None)
    jobs = shared.chosen_jobs(arguments, default=usable_cores() if arguments.hidden else 1)
    # A few positions share the cores as threads, one position at a time; many take a process each.
    threads, processes = (jobs, 1) if total < 2 * jobs else (1, jobs)
    file = ResultsFile(arguments.results, job.as_job()) if arguments.results else None
    if file := file or (job.cache() if total > job.per_task else None):
        file.announce()
    facts = job.variant.as_keywords() | {"sees_stock": not arguments.hidden}
    facts |= {"objective": job.objective} if arguments.hidden else {}
    scores: list[float] = []
    with (
        progress_bar("solving") as update,
        reserved_stdout() as out,
        open_workers(processes, arguments.ray) as workers,
    ):
        within = (
            (lambda share: update((len(scores) + share) / total)) if workers.slots == 1 else None
        )
        asked, again = tee(
            (word, source) for word, parts in given for source in sources.each_board(parts)
        )
        results = do_job(
            (job.item(each, threads, within) for _, each in again), workers, file, job.per_task
        )
        for result, (word, source) in zip(results, asked, strict=True):
            scores.append(result["value" if arguments.hidden else "min_strokes"])
            update(len(scores) / total)
            is_file = isinstance(source, Board)
            if arguments.json:
                line = json.dumps(
                    ({"file": word} if is_file else {"deal": source}) | facts | result
                )
            else:
                title = printable(word) if is_file else f"deal {source}"
                line = f"{title}, {variant}, {_verdict(job, result)}"
            print(line, file=out, flush=arguments.hidden)
    if arguments.json:
        return
    if total == 1:
        _print_details(job, sources.to_board(source, variant.shape), result)
    else:
        print(f"\n{total:,} positions, with 95% intervals: {_overall(job, np.array(scores))}")


def _amount(job: SolveJob, value: float) -> str:
    return f"{value:.3%}" if job.objective == "win" else f"{value:.4f}"


def _verdict(job: SolveJob, result: dict[str, Any]) -> str:
    if job.objective is None:
        best = (
            "winnable"
            if result["winnable"]
            else f"not winnable; fewest strokes {result['min_strokes']}"
        )
        return f"seeing the stock: {best}"
    what = "win chance" if job.objective == "win" else "expected strokes"
    return f"stock hidden: {what} {_amount(job, result['value'])} with the best play"


def _print_details(job: SolveJob, board: Board, result: dict[str, Any]) -> None:
    print(f"\n{as_text(board, job.variant.shape)}")
    if job.objective is not None:
        for action, value in enumerate(result["action_values"]):
            if value is not None:
                best = "  best" if value == result["value"] else ""
                print(f"  {describe_move(board, action):<22}{_amount(job, value):>9}{best}")
        return
    line = f"on {card_name(board.waste)}"
    actions = result["actions"]
    for action, before in zip(actions, replay(board, actions, job.variant), strict=False):
        if action == DRAW:
            print(line.rstrip())
            line = f"draw {card_name(before.stock[0])}"
        else:
            line = f"{line:<8}  {card_name(before.columns[action][-1])} ({action})"
    print(
        f"{line}\n\nEach line is a card on the waste, then the cards to play on it, with their columns."
    )


def _overall(job: SolveJob, scores: np.ndarray) -> str:
    mean, low, high = mean_interval(
        scores, 0, 1 if job.objective == "win" else job.variant.shape.cards
    )
    if job.objective is None:
        rate, rate_low, rate_high = rate_interval(int((scores == 0).sum()), len(scores))
        return (
            f"seeing the stock, {rate:.2%} are winnable ({rate_low:.2%} to {rate_high:.2%}), "
            f"and the fewest strokes average {mean:.3f} ({low:.3f} to {high:.3f})"
        )
    return f"the mean is {_amount(job, mean)} ({_amount(job, low)} to {_amount(job, high)})"


if __name__ == "__main__":
    run_as_script("solve")
