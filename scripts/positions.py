"""`golf positions`: how often agents pick a best move in a size's test set of positions."""

import argparse
import functools
import json
from collections.abc import Iterator
from dataclasses import asdict

from golf_agents.evaluation.positions.scores import Score
from golf_agents.evaluation.positions.suite import positions
from golf_agents.evaluation.reports.tables import footnotes, marked, with_interval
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
    shared.add_number(parser, "--seed", 0, "the agents' seed")
    shared.add_number(parser, "--jobs", 1, "how many cores to use")
    shared.add_switch(parser, "--json", "print one JSON object for each agent")


def run(arguments: argparse.Namespace) -> None:
    names = arguments.agents or built_in(FAST_AGENTS if arguments.count_cards else BASELINES)
    seed = check_whole("seed", arguments.seed, 0)
    everyone = dict.fromkeys([*names, *filter(None, [arguments.baseline])])
    terms = {"count_cards": arguments.count_cards, "seed": seed, "jobs": arguments.jobs}
    with reserved_stdout() as results:
        # All are made first, since a wrong name must not cost the work of those before it.
        game = Variant(size=arguments.size).as_keywords() if arguments.size else {}
        variant, made = settle(list(everyone), game, functools.partial(resolve, seed=seed))
        if variant != Variant(size=variant.size):
            raise InputError(
                f"no test set is for {variant}; for a standard one, give --size {variant.size}"
            )
        suite, recipes = positions(variant.size), dict(zip(everyone, made, strict=True))
        if arguments.first is not None:
            suite = suite[: check_whole("--first", arguments.first, 1, len(suite))]
        score_of = functools.cache(lambda name: suite.score(recipes.get(name, name), **terms))
        baseline = arguments.baseline and score_of(arguments.baseline)
        for score in map(score_of, names):
            if arguments.json:
                gain = {"vs_baseline": asdict(score.versus(baseline))} if baseline else {}
                print(json.dumps(score.as_dict() | gain), file=results, flush=True)
        if any(score_of(name).prompt_version for name in everyone):
            everyone |= {} if "greedy" in everyone else {f"{BUILT_IN}greedy": None}
        scores = list(map(score_of, everyone))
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
    headings = ["agent", "best move %", "points given away", "illegal %"]
    return [headings] + [
        [marked(score.agent, score), *_both(vars(score)), f"{100 * score.illegal:.1f}"]
        for score in scores
    ]


def _of_models(scores: list[Score]) -> Table:
    return [["language model", "unreadable %", "best move %, read leniently"]] + [
        [
            score.agent,
            f"{100 * score.unreadable:.1f}",
            _percent(vars(score), "lenient_accuracy", ".1f"),
        ]
        for score in scores
        if score.replies
    ]


def _gains(scores: list[Score], baseline: Score | None) -> Table:
    if not baseline:
        return []
    return [[f"minus {printable(baseline.agent)}", "best move %", "points given away"]] + [
        [score.agent, *_both(vars(score.versus(baseline)), "+")]
        for score in scores
        if score is not baseline
    ]


def _splits(scores: list[Score]) -> Iterator[Table]:
    for split in ("by_decision", "by_stage"):
        parts = [
            "{}: stock {}-{}".format(part, *own["stock"]) if "stock" in own else part
            for part, own in getattr(scores[0], split).items()
        ]
        for place, title in enumerate(("best move %", "given away")):
            yield [[title, *parts]] + [
                [score.agent, *(_both(own)[place] for own in getattr(score, split).values())]
                for score in scores
            ]


def _print(scores: list[Score], baseline: Score | None) -> None:
    first = scores[0]
    blind = "" if first.count_cards else ", without unseen"
    print(
        f"{first.positions:,} positions on {first.layouts:,} {first.size} layouts, {first.source}{blind}"
    )
    print_tables(_overall(scores), _of_models(scores), _gains(scores, baseline), *_splits(scores))
    scored = "".join(
        printable(f"; {each.agent} {each.checksum[:12]}") for each in scores if each.checksum
    )
    if version := next((score.prompt_version for score in scores if score.prompt_version), None):
        scored += f"; prompt version {version}"
    print(
        "",
        "A point is one percent of win chance. Brackets hold 95% intervals.",
        'In "any card", every playable card is a best move; in "which card", only some',
        'are; and in "draw", none is.',
        *(
            ["greedy copies the first legal move and reads no card: a model must beat it."]
            if version
            else []
        ),
        *footnotes(scores),
        f"golf-solitaire-env {first.version}; positions {first.positions_checksum[:12]}{scored}",
        sep="\n",
    )


if __name__ == "__main__":
    run_as_script("positions")
