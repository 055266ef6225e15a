"""`golf skills`: say which skill each agent lacks."""

import argparse
import json

from golf_agents import skills
from golf_agents.players.loading.names import Named, named_agents
from golf_scripts import arguments as shared
from golf_scripts.cli import run_as_script
from golf_scripts.terminal import reserved_stdout

_KEYWORDS = ("rules", "forced_play", "size", "count_cards", "illegal", "shuffles", "seed", "ray")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_agents(parser, "It may also be a finished curve's folder, or a reference")
    shared.add_groups(
        parser, "AGENT", "judge several runs as one, with intervals that count their seeds"
    )
    shared.add_references(parser)
    shared.add_variant(parser, shared.AS_TRAINED)
    shared.add_illegal(parser)
    shared.add_deals(parser, "default: those of the finished curves, or else up to 1-1000, by size")
    about = "play each deal with this many stock orders (default: from 20 to 500, by size)"
    parser.add_argument("--shuffles", type=int, help=about)
    shared.add_count_cards(parser)
    shared.add_number(parser, "--seed", 0, "the agents' seed")
    shared.add_cores(parser, default="1")
    shared.add_path(parser, "--out", "FILE.png", "draw the skills, as PNG, SVG or PDF")
    shared.add_switch(parser, "--json", "print one JSON object for each agent")


def run(arguments: argparse.Namespace) -> None:
    shared.check_outputs(arguments.out)
    if arguments.out:
        shared.check_picture(arguments.out)
    agents = Named([*named_agents(arguments.agents), *shared.chosen_groups(arguments.group)])
    keywords = {name: getattr(arguments, name) for name in _KEYWORDS}

    with reserved_stdout():
        rows = skills(
            agents,
            shared.chosen_references(arguments),
            deals=shared.chosen_deals(arguments.deals or []) or None,
            jobs=shared.chosen_jobs(arguments, default=1),
            **keywords,
        )

    lines = [json.dumps(row.as_dict()) for row in rows] if arguments.json else [str(rows)]
    print(*lines, sep="\n", flush=True)
    if arguments.out:
        rows.figure().write(arguments.out)


if __name__ == "__main__":
    run_as_script("skills")
