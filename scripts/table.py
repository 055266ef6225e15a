"""`golf table`: learners' percent of optimal on each size, for a paper."""

import argparse

from golf_agents import table
from golf_agents.evaluation.reports.table_files import FRAME_WRITERS
from golf_agents.evaluation.reports.text import wrapped
from golf_agents.storage.files import export
from golf_env.errors import InputError, printable
from golf_scripts import arguments as shared
from golf_scripts.cli import run_as_script
from golf_scripts.terminal import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_study(parser)
    parser.add_argument(
        "--deals", nargs=1, help="the deals that the curves finished on (default: 1-10000)"
    )
    about = "add each learner's difference from this learner, reference or agent, paired by deal"
    parser.add_argument("--baseline", metavar="NAME", help=about)
    shared.add_path(parser, "--out", "FILE.tex", "write it as LaTeX, Markdown or CSV")


def run(arguments: argparse.Namespace) -> None:
    out = arguments.out
    shared.check_outputs(out)
    if out and out.suffix.lower() not in FRAME_WRITERS:
        raise InputError(f"a table is written as .tex, .md or .csv, not {out.name}")

    deals = shared.chosen_deals(arguments.deals or []) or None
    frame = table(*shared.chosen_study(arguments), deals=deals, baseline=arguments.baseline)
    print_table(["learner", *frame.columns], frame.itertuples())
    print("", *map(wrapped, frame.attrs["notes"]), sep="\n")
    if out:
        writer = FRAME_WRITERS[out.suffix.lower()]
        export(out, writer(frame.rename(index=printable)))


if __name__ == "__main__":
    run_as_script("table")
