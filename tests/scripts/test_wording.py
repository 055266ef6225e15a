"""What a newcomer types is understood, and what the command prints fits and is explained."""

import argparse
import importlib
import re
from pathlib import Path

import pytest

from golf_agents.evaluation.estimates.optimum import _duration
from golf_scripts.cli import SUBCOMMANDS, _parse


@pytest.mark.parametrize("command", ["benchmark", "review", "positions", "watch", "play"])
def test_help_lists_the_built_in_agents(command, capsys):
    with pytest.raises(SystemExit):
        _parse([command, "--help"])
    assert "(random, greedy, chain, ppo, expert, optimal)" in " ".join(
        capsys.readouterr().out.split()
    )


@pytest.mark.parametrize("command", SUBCOMMANDS)
def test_help_explains_every_argument(command):
    parsers = [argparse.ArgumentParser()]
    importlib.import_module(f"golf_scripts.{command}").add_arguments(parsers[0])
    for parser in parsers:
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                parsers += action.choices.values()
            else:
                assert action.help, action.dest


def test_a_bare_number_of_deals_gets_the_range(golf):
    assert "write 1-1000" in golf("benchmark greedy --deals 1000").err
    assert [
        golf(f"benchmark greedy --deals {deals}").err for deals in ("1", "7-7", "3 --deals 9")
    ] == [""] * 3


def test_a_reviews_agent_may_follow_its_deals(golf):
    Path("deals.txt").write_text("7")
    rows = golf(
        "review --size tiny --shuffles 2 --jobs 1 --json --deals 1-2 deals.txt 9 greedy chain"
    ).rows
    assert [(row["agent"], row["deals"]) for row in rows] == [("greedy", 4), ("chain", 4)]
    assert "name an agent" in golf("review --deals 1-2").complaint


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("play --against Expert", "against", "expert"),
        ("play --against beginner", "against", "greedy"),
        ("play --against Novice", "against", "Novice"),
        ("play --against My.zip", "against", "My.zip"),
        ("play --rules Strict", "rules", "microsoft"),
        ("solve 1 --rules wraparound", "rules", "wrap"),
        ("benchmark --size GolfSmall-v0", "size", "small"),
        ("curves --out a.png --size Golf-v0", "size", "full"),
        ("train ppo --size GolfTiny-v0", "size", "tiny"),
    ],
)
def test_the_names_that_are_shown_are_taken(line, name, value):
    Path("Novice").mkdir()
    assert getattr(_parse(line.split())[1], name) == value


def test_messages_name_the_way_out(golf):
    assert "must end in .gif" in golf("watch greedy --gif x.mp4").complaint
    assert "--references" in golf("curves --out a.png").complaint
    assert [_duration(seconds) for seconds in (0.2, 1.2, 2)] == [
        "a second",
        "a second",
        "2 seconds",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "benchmark random chain --group runs/ppo-20261229-031000 greedy chain --deals 1-1000",
        "review random greedy --size small --deals 991-1000 --shuffles 5 --jobs 1",
        "review random --size small --objective strokes --jobs 1",
        "positions random greedy --baseline chain",
    ],
)
def test_tables_fit_in_80_columns(golf, line):
    shown = golf(line).out
    assert 40 < max(map(len, re.findall("-+", shown))) <= 80
