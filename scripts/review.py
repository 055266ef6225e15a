"""`golf review`: what an agent's moves gave away.

A review goes move by move through one game, or sums up many games.
"""

import argparse
import json
import os
import sys

from golf_agents.evaluation.games import DEFAULT_SHUFFLES
from golf_agents.evaluation.play import play_one_game
from golf_agents.evaluation.reports.skills import table_as_text
from golf_agents.evaluation.reports.tables import footnotes
from golf_agents.evaluation.reports.text import wrapped
from golf_agents.evaluation.review import report as review_report
from golf_agents.evaluation.review.job import ReviewJob
from golf_agents.evaluation.review.one_game import Verdict, review_game
from golf_agents.evaluation.review.result import Review, save_rows
from golf_agents.jobs.progress import progress_bar
from golf_agents.jobs.schedule import open_workers
from golf_agents.jobs.workers import usable_cores
from golf_agents.players.loading.meanings import names_a_file
from golf_agents.players.loading.names import named_agents
from golf_agents.players.playing import describe_move, replay
from golf_env.boards.deal_lists import looks_like_deals
from golf_env.cards import DRAW, card_name
from golf_env.drawing.renderer import as_text
from golf_env.errors import InputError, printable
from golf_env.settings import Settings
from golf_scripts import arguments as shared
from golf_scripts.cli import run_as_script
from golf_scripts.terminal import print_table, print_tables, reserved_stdout

_NEED_DEALS = ("shuffles", "out", "report", "ray", "results")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_agents(parser, "With --deals, you may name several")
    shared.add_deal(parser)
    shared.add_judging(parser, "without it, one game is reviewed", deals_at_once="+", jobs="all")
    shared.add_count_cards(parser)
    shared.add_objective(parser, "judge a move by its win chance, or by its expected strokes")
    shared.add_path(parser, "--out", "FILE.npz", "write a row for each move, as a dataset")
    shared.add_switch(
        parser, "--json", "print a JSON object for each move or, with --deals, for each agent"
    )


def _row(number: int, verdict: Verdict, form: str) -> list[str]:
    board = verdict.board
    action = verdict.action
    move = describe_move(board, action)
    if not verdict.legal:
        move = move.replace("play ", "illegal: ").replace("draw", "illegal: draw")
    elif action == DRAW:
        move += f" {card_name(board.stock[0])}"
    better = describe_move(board, verdict.best_action) if verdict.best_action != action else ""
    loss = format(verdict.given_away, form) if verdict.given_away else ""
    return [str(number), card_name(board.waste), move, better, format(verdict.value, form), loss]


def _is_an_agent(word: str) -> bool:
    if names_a_file(word):
        return True
    gives_deals = word == "-" or looks_like_deals(word) or os.path.isfile(word)
    return not gives_deals


def run(arguments: argparse.Namespace) -> None:
    if not arguments.agents and arguments.deals:  # `--deals` has taken all the words that follow it
        arguments.agents = list(filter(_is_an_agent, arguments.deals[1:]))
        arguments.deals = [word for word in arguments.deals if word not in arguments.agents]
    if not arguments.agents:
        raise InputError("name an agent to review, as in: golf review greedy")
    jobs = shared.chosen_jobs(arguments, default=usable_cores())

    if arguments.deals is not None:
        if arguments.deal is not None or arguments.board is not None:
            raise InputError("give --deals for many games, or --deal or --board for one, not both")
        return _review_many(arguments, jobs)

    misplaced = [flag for flag in _NEED_DEALS if getattr(arguments, flag) is not None]
    if misplaced:
        raise InputError(f"--{misplaced[0]} is for a review of many games; add --deals")
    if len(arguments.agents) > 1:
        raise InputError("one game has one agent; add --deals to review several")
    return _review_one(arguments, arguments.agents[0], jobs)


def _review_many(arguments: argparse.Namespace, jobs: int) -> None:
    shared.check_outputs(arguments.out, arguments.report, arguments.results)
    deals = shared.chosen_deals(arguments.deals)
    shuffles = DEFAULT_SHUFFLES if arguments.shuffles is None else arguments.shuffles
    game = shared.judged_game(arguments) | {"count_cards": arguments.count_cards}

    with (
        reserved_stdout(),
        open_workers(jobs, arguments.ray) as workers,
        progress_bar("reviewing") as update,
    ):
        agents = named_agents(arguments.agents)
        job = ReviewJob(agents, deals, shuffles, arguments.objective, game, arguments.seed)
        file = job.results_file(arguments.results)
        file.announce()
        reviews = job.run(workers, file, update)

    _print_many(reviews, arguments.json)
    sys.stdout.flush()
    if arguments.report:
        review_report.write_report(reviews, arguments.report, arguments.command)
    if arguments.out:
        save_rows(reviews, arguments.out)


def _print_many(reviews: list[Review], as_json: bool) -> None:
    if as_json:
        for review in reviews:
            print(json.dumps(review.as_dict()))
        return

    print(wrapped(review_report.caption(reviews[0])), end="\n\n")
    findings = map(wrapped, review_report.findings(reviews))
    print(table_as_text(review_report.skills(reviews)), *findings, sep="\n\n")

    losers = [review for review in reviews if review.mean_given_away]
    print_tables(review_report.figures(reviews), review_report.shares(reviews) if losers else [])
    for review in losers:
        print(f"\nThe costliest moves of {printable(review.agent)}:")
        headings, *rows = review_report.costliest(review)
        print_table(headings, rows, left=4)
    notes = [review_report.note(reviews[0]), *footnotes(reviews)]
    print("", *map(wrapped, notes), sep="\n")


def _review_one(arguments: argparse.Namespace, name: str, jobs: int) -> None:
    with reserved_stdout(), progress_bar("reviewing") as update:
        variant, recipe = shared.chosen_agent(arguments, name)
        title, board = shared.chosen_board(arguments, variant.shape)
        deal = board if arguments.board else (arguments.deal or 1)
        settings = Settings(variant, count_cards=arguments.count_cards)
        actions = play_one_game(recipe, deal, settings, arguments.seed)
        verdicts = review_game(board, actions, variant, arguments.objective, jobs, update)
    strokes = list(replay(board, actions, variant))[-1].strokes

    if arguments.json:
        for number, verdict in enumerate(verdicts, 1):
            facts = {key: value for key, value in verdict._asdict().items() if key != "board"}
            print(json.dumps({"move": number} | facts))
        return

    what = "win chance" if arguments.objective == "win" else "strokes"
    form = ".2%" if arguments.objective == "win" else ".3f"
    print(f"{printable(name)} on {printable(title)}, {variant}\n\n{as_text(board, variant.shape)}")
    rows = (_row(number, verdict, form) for number, verdict in enumerate(verdicts, 1))
    print_table(["", "waste", "move", "better", what, "loss"], rows, left=4)

    losses = [verdict.given_away for verdict in verdicts if verdict.given_away]
    print(
        f"\nStrokes: {strokes}. Mistakes: {len(losses)}, "
        f"which gave away {sum(losses):{form}} in all."
    )
    if arguments.objective == "win" and verdicts and not verdicts[0].value:
        print("No order of the stock lets this deal be won; try --objective strokes.")


if __name__ == "__main__":
    run_as_script("review")
