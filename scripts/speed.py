"""`golf speed`: time the env beside its peers, its model, and both solvers, on one core."""

import argparse
import json
import math
from collections.abc import Iterable
from typing import Any

from golf_agents.jobs.progress import progress_bar
from golf_env.errors import InputError, check_whole
from golf_scripts import arguments as shared
from golf_scripts.cli import run_as_script
from golf_scripts.terminal import print_tables
from golf_scripts.timing import envs as timing
from golf_scripts.timing.solvers import time_solvers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_number(parser, "--seconds", 2.0, "how many seconds to time each env for")
    shared.add_number(parser, "--num-envs", 1024, "how many games a batch holds")
    shared.add_number(parser, "--known-deals", 1000, "how many deals to solve with the stock known")
    shared.add_number(parser, "--hidden-deals", 2, "how many deals to solve with the stock hidden")
    shared.add_switch(parser, "--json", "print one JSON object for each row")


def run(arguments: argparse.Namespace) -> None:
    if not 0 < arguments.seconds < math.inf:
        raise InputError(f"--seconds must be above 0, not {arguments.seconds}")
    num_envs = check_whole("--num-envs", arguments.num_envs, 1, 65_536)
    known = check_whole("--known-deals", arguments.known_deals, 0)
    hidden = check_whole("--hidden-deals", arguments.hidden_deals, 0)

    with timing.one_core(), progress_bar("timing") as update:
        envs, absent = timing.time_envs(
            num_envs, arguments.seconds, lambda share: update(share / 2, "envs")
        )
        model = timing.time_model(num_envs, arguments.seconds)
        solvers = time_solvers(known, hidden, lambda share: update((1 + share) / 2, "solvers"))

    if arguments.json:
        rows: list[Any] = [*envs, *model, *solvers]
        for row in rows:
            print(json.dumps(row._asdict()))
        return

    headings = ["env, on one core", "games at once", "steps a second", "times Taxi"]
    print_tables(_table(headings, envs))
    if num_envs > 1:
        _print_comparisons(envs, num_envs)
    if absent:
        print(f"Not installed, so not timed: {', '.join(absent)}.")

    headings = ["model, on one core", "positions", "rows a second", "times reset and step"]
    print_tables(_table(headings, model))

    in_ms = [each._replace(seconds_per_deal=1000 * each.seconds_per_deal) for each in solvers]
    print_tables(_table(["solver, on one core", "deals", "ms a deal", "peak MB"], in_ms))


def _print_comparisons(envs: list[timing.EnvPace], num_envs: int) -> None:
    """Compare Golf with each batched peer. A peer in JAX is compared with the functional env."""
    batched = {pace.env: pace.steps_per_second for pace in envs if pace.num_envs == num_envs}
    peers = [name for name in batched if not name.startswith(timing.GOLF)]
    for peer in peers:
        own = timing.FUNCTIONAL if peer.startswith(("Pgx", "gymnax")) else timing.GOLF
        subject = "The batch" if own == timing.GOLF else "The functional env"
        print(f"{subject} is {batched[own] / batched[peer]:.1f} times as fast as {peer}.")


def _table(headings: list[str], rows: Iterable[Any]) -> list[list[str]]:
    def cell(number: float) -> str:
        if isinstance(number, float) and number < 1000:
            return f"{number:,.2f}"
        return f"{number:,.0f}"

    body = [[name, *map(cell, numbers)] for name, *numbers in rows]
    return [headings, *body]


if __name__ == "__main__":
    run_as_script("speed")
