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
from golf_env.boards.deal_lists import MAX_DEALS, looks_like_deals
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
    if looks_like_deals(word):
        return sources.read_source(word, size)
    return sources.read_source(Path(word), size)


def _results_file(path: Path | None, job: SolveJob, total: int) -> ResultsFile | None:
    """Return the user's file, or else the cache if the job takes more than one task."""
    if path:
        return ResultsFile(path, job.as_job())
    if total > job.per_task:
        return job.cache()
    return None


def run(arguments: argparse.Namespace) -> None:
    variant = shared.chosen_variant(arguments)
    given = [(word, _read(word, variant.shape)) for word in arguments.positions]
    total = sum(sources.count_boards(parts) for _, parts in given)
    if total > MAX_DEALS:
        raise InputError(f"those are {total:,} positions, and the most is {MAX_DEALS:,}")

    job = SolveJob(variant, arguments.objective if arguments.hidden else None)
    jobs = shared.chosen_jobs(arguments, default=usable_cores() if arguments.hidden else 1)
    # A few positions are solved one at a time, with the cores as threads.
    # Many positions are solved side by side, with a process on each core.
    are_few = total < 2 * jobs
    threads = jobs if are_few else 1
    processes = 1 if are_few else jobs
    file = _results_file(arguments.results, job, total)
    if file:
        file.announce()
    facts = job.variant.as_keywords() | {"sees_stock": not arguments.hidden}
    if arguments.hidden:
        facts |= {"objective": job.objective}

    scores: list[float] = []
    with (
        progress_bar("solving") as update,
        reserved_stdout() as out,
        open_workers(processes, arguments.ray) as workers,
    ):

        def within_a_position(share: float) -> None:
            update((len(scores) + share) / total)

        progress = within_a_position if workers.slots == 1 else None
        positions = ((word, each) for word, parts in given for each in sources.each_board(parts))
        to_print, to_solve = tee(positions)
        items = (job.item(each, threads, progress) for _, each in to_solve)
        results = do_job(items, workers, file, job.per_task)
        for result, (word, source) in zip(results, to_print, strict=True):
            scores.append(result["value" if arguments.hidden else "min_strokes"])
            update(len(scores) / total)
            is_file = isinstance(source, Board)
            if arguments.json:
                origin: dict[str, Any] = {"file": word} if is_file else {"deal": source}
                line = json.dumps(origin | facts | result)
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
        if result["winnable"]:
            return "seeing the stock: winnable"
        return f"seeing the stock: not winnable; fewest strokes {result['min_strokes']}"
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
        f"{line}\n\n"
        "Each line is a card on the waste, then the cards to play on it, with their columns."
    )


def _overall(job: SolveJob, scores: np.ndarray) -> str:
    highest_score = 1 if job.objective == "win" else job.variant.shape.cards
    mean, low, high = mean_interval(scores, 0, highest_score)
    if job.objective is None:
        rate, rate_low, rate_high = rate_interval(int((scores == 0).sum()), len(scores))
        return (
            f"seeing the stock, {rate:.2%} are winnable ({rate_low:.2%} to {rate_high:.2%}), "
            f"and the fewest strokes average {mean:.3f} ({low:.3f} to {high:.3f})"
        )
    return f"the mean is {_amount(job, mean)} ({_amount(job, low)} to {_amount(job, high)})"


if __name__ == "__main__":
    run_as_script("solve")
