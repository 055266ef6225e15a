"""`golf positions`: how often agents pick a best move in a size's test set of positions."""

import argparse
import functools
import json
from collections.abc import Iterator
from dataclasses import asdict

from golf_agents.evaluation.positions.scores import Score
from golf_agents.evaluation.positions.suite import positions
from golf_agents.evaluation.reports.tables import footnotes, marked, with_interval
from golf_agents.evaluation.reports.text import wrapped
from golf_agents.players.loading.meanings import BASELINES, BUILT_IN, FAST_AGENTS, built_in
from golf_agents.players.loading.names import resolve, settle
from golf_env.errors import InputError, check_whole, printable
from golf_env.variant import Variant
from golf_scripts import arguments as shared
from golf_scripts.cli import run_as_script
from golf_scripts.terminal import print_tables, reserved_stdout

Table = list[list[str]]  # the headings, and then the rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_agents(parser, "The default is every built-in agent but optimal")
    parser.add_argument(
        "--baseline", metavar="AGENT", help="compare with this agent, position by position"
    )
    shared.add_size(parser, f"{shared.AS_TRAINED}full")
    parser.add_argument(
        "--first", type=int, metavar="N", help="score on only the set's first N positions"
    )
    shared.add_count_cards(parser)
    shared.add_illegal(parser)
    shared.add_number(parser, "--seed", 0, "the agents' seed")
    shared.add_number(parser, "--jobs", 1, "how many cores to use")
    shared.add_switch(parser, "--json", "print one JSON object for each agent")


def run(arguments: argparse.Namespace) -> None:
    names = arguments.agents or built_in(FAST_AGENTS if arguments.count_cards else BASELINES)
    seed = check_whole("seed", arguments.seed, 0)
    everyone = dict.fromkeys(names)  # an ordered set
    if arguments.baseline:
        everyone[arguments.baseline] = None
    terms = {name: getattr(arguments, name) for name in ("count_cards", "illegal", "seed", "jobs")}

    with reserved_stdout() as results:
        # Make every agent before scoring any, so that a wrong name does not waste finished work.
        game = Variant(size=arguments.size).as_keywords() if arguments.size else {}
        variant, made = settle(list(everyone), game, functools.partial(resolve, seed=seed))
        if variant != Variant(size=variant.size):
            raise InputError(
                f"no test set is for {variant}; for a standard one, give --size {variant.size}"
            )
        suite = positions(variant.size)
        recipes = dict(zip(everyone, made, strict=True))
        if arguments.first is not None:
            first = check_whole("--first", arguments.first, 1, len(suite))
            suite = suite[:first]

        @functools.cache
        def score_of(name: str) -> Score:
            return suite.score(recipes.get(name, name), **terms)

        baseline = score_of(arguments.baseline) if arguments.baseline else None
        for name in names:
            score = score_of(name)
            if arguments.json:
                gain = {"vs_baseline": asdict(score.versus(baseline))} if baseline else {}
                print(json.dumps(score.as_dict() | gain), file=results, flush=True)

        has_language_model = any(score_of(name).prompt_version for name in everyone)
        if has_language_model and "greedy" not in everyone:
            everyone[f"{BUILT_IN}greedy"] = None
        scores = [score_of(name) for name in everyone]

    if not arguments.json:
        _print(scores, baseline)


def _percent(figures: dict, name: str, form: str) -> str:
    return with_interval(figures[name], figures[f"{name}_interval"], form, 100)


def _both(figures: dict, sign: str = "") -> list[str]:
    return [
        _percent(figures, "accuracy", f"{sign}.1f"),
        _percent(figures, "given_away", f"{sign}.2f"),
    ]


def _overall(scores: list[Score]) -> Table:
    table = [["agent", "best move %", "points given away", "illegal %"]]
    for score in scores:
        illegal = f"{100 * score.illegal:.1f}"
        table.append([marked(score.agent, score), *_both(vars(score)), illegal])
    return table


def _of_models(scores: list[Score]) -> Table:
    table = [["language model", "unreadable %", "best move %, read leniently"]]
    for score in scores:
        if score.replies:
            unreadable = f"{100 * score.unreadable:.1f}"
            lenient = _percent(vars(score), "lenient_accuracy", ".1f")
            table.append([score.agent, unreadable, lenient])
    return table


def _gains(scores: list[Score], baseline: Score | None) -> Table:
    if not baseline:
        return []
    table = [[f"minus {printable(baseline.agent)}", "best move %", "points given away"]]
    for score in scores:
        if score is not baseline:
            gain = score.versus(baseline)
            table.append([score.agent, *_both(vars(gain), "+")])
    return table


def _part_heading(part: str, figures: dict) -> str:
    if "stock" in figures:
        return "{}: stock {}-{}".format(part, *figures["stock"])
    return part


def _splits(scores: list[Score]) -> Iterator[Table]:
    for split in ("by_decision", "by_stage"):
        parts = getattr(scores[0], split)
        headings = [_part_heading(part, figures) for part, figures in parts.items()]
        for place, title in enumerate(("best move %", "given away")):
            table = [[title, *headings]]
            for score in scores:
                cells = [_both(figures)[place] for figures in getattr(score, split).values()]
                table.append([score.agent, *cells])
            yield table


def _print(scores: list[Score], baseline: Score | None) -> None:
    first = scores[0]
    blind = "" if first.count_cards else ", without unseen"
    print(
        f"{first.positions:,} positions on {first.layouts:,} {first.size} layouts, "
        f"{first.source}{blind}"
    )
    print_tables(_overall(scores), _of_models(scores), _gains(scores, baseline), *_splits(scores))

    notes = [
        "A point is one percent of win chance. Brackets hold 95% intervals.",
        'In "any card", every playable card is a best move; in "which card", only some',
        'are; and in "draw", none is.',
    ]
    origin = f"golf-solitaire-env {first.version}; positions {first.positions_checksum[:12]}"
    for score in scores:
        if score.checksum:
            origin += printable(f"; {score.agent} {score.checksum[:12]}")
    prompt_versions = [score.prompt_version for score in scores if score.prompt_version]
    if prompt_versions:
        notes.append("greedy copies the first legal move and reads no card: a model must beat it.")
        origin += f"; prompt version {prompt_versions[0]}"
    print("", *notes, *map(wrapped, footnotes(scores)), origin, sep="\n")


if __name__ == "__main__":
    run_as_script("positions")
