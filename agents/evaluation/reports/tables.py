"""The benchmark's figures as text: the terminal's and the report's tables, and the CSV of games."""

import csv
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from golf_agents.evaluation.benchmark.job import Standings
from golf_agents.evaluation.benchmark.scoring import Interval, Result, activity
from golf_agents.evaluation.estimates.all_deals import MIN_FAIR_DEALS, optimum_of
from golf_agents.evaluation.estimates.intervals import mean_interval
from golf_agents.evaluation.games import Games
from golf_agents.evaluation.reports.terms import (
    OF_GROUPS,
    budget_notes,
    help_note,
    helped,
    training_note,
)
from golf_agents.evaluation.reports.text import as_cell, table_text, wrapped
from golf_agents.storage.files import exporting
from golf_env.boards.board import Board
from golf_env.errors import printable

_CSV_BLOCK = 10_000

# A heading, and what gives each cell. A column whose cells are all None is left out.
Column = tuple[str, Callable[[Result, bool], str | None]]


def with_interval(value: float, interval: Interval, form: str, scale: float = 1) -> str:
    return f"{scale * value:{form}} ({scale * interval[0]:{form}}, {scale * interval[1]:{form}})"


def marked(name: str, judged: Any) -> str:
    """A star leads to `footnotes`. `judged` is anything with `warnings`."""
    return printable(name) + (" *" if judged.warnings else "")


def footnotes(judged: Sequence[Any]) -> list[str]:
    """What must stand beneath these agents' figures: any help that they had, and their warnings."""
    warnings = [f"* {each.agent} {warning}." for each in judged for warning in each.warnings]
    return [*help_note(helped(judged)), *map(printable, warnings)]


def _figure(heading: str, name: str, form: str, scale: float = 1, lead: str = "") -> Column:
    """`lead` names the figure's difference from the baseline, which goes in the row beneath."""

    def cell(result: Result, is_lead: bool) -> str | None:
        figure = lead if is_lead else name
        value = getattr(result, figure, None)
        if value is None:
            return None
        sign = "+" if is_lead else ""
        return with_interval(value, getattr(result, f"{figure}_interval"), sign + form, scale)

    return heading, cell


def _plain(heading: str, text: Callable[[Result], str | None]) -> Column:
    def cell(result: Result, is_lead: bool) -> str | None:
        return None if is_lead else text(result)

    return heading, cell


def _count(heading: str, name: str) -> Column:
    def text(result: Result) -> str | None:
        count = getattr(result, name)
        return None if count is None else f"{count:,}"

    return _plain(heading, text)


def _illegal_moves(result: Result) -> str | None:
    return f"{result.illegal_moves:,}" if result.illegal_moves else None


def _wins_on_these_layouts(result: Result) -> str | None:
    """The optimum of these layouts holds the luck of the deal.

    So a share of that optimum must keep the luck of the deal too.
    """
    percent = result.adjusted_percent_of_optimal
    optimum = result.optimal_win_rate
    return None if percent is None or optimum is None else f"{percent * optimum:.2f}"


def caption(standings: Standings) -> str:
    games = standings.games
    rules = f"{standings.variant}{'' if standings.count_cards else ' without unseen'}"
    each = f" x {games.shuffles:,} stock orders" if games.shuffles else ""
    return f"{games.name}{each}, {rules}; 95% intervals in brackets"


def _columns(vs_optimal: bool) -> list[list[Column]]:
    """Return the columns of each table.

    The main claim comes first. The terminal leaves out the last table.
    """
    wins = [
        _figure("% of optimal", "percent_of_optimal", ".1f", lead="percent_of_optimal_vs_baseline"),
        _figure("wins %", "win_rate", ".2f", 100, "win_rate_vs_baseline"),
    ]
    strokes = [
        _figure("strokes", "mean_strokes", ".2f", lead="strokes_vs_baseline"),
        _figure("strokes above optimal", "strokes_above_optimal", ".2f"),
    ]
    counts = [
        _count("replies", "replies"),
        _count("unreadable", "unreadable_replies"),
        _plain("illegal moves", _illegal_moves),
        _count("forfeits", "forfeits"),
        _count("prompt version", "prompt_version"),
    ]
    less_luck = [
        _figure("% of optimal less luck", "adjusted_percent_of_optimal", ".1f"),
        _figure(
            "wins % less luck", "adjusted_win_rate", ".2f", 100, "adjusted_win_rate_vs_baseline"
        ),
    ]
    if vs_optimal:
        less_luck.append(_plain("wins % less the draws' luck", _wins_on_these_layouts))
    details = [
        _plain("activity", lambda result: f"{result.mean_activity:.1f}"),
        _plain("draws", lambda result: f"{result.mean_draws:.1f}"),
        _plain("ms/game", lambda result: f"{1000 * result.seconds_per_game:,.2f}"),
    ]
    return [wins, strokes, counts, less_luck, details]


def _everyone(standings: Standings) -> list[Result]:
    baseline = standings.baseline
    has_row = any(each is baseline for each in standings)
    return standings if has_row else [*standings, baseline]


def _rows(standings: Standings, with_runs: bool) -> Iterator[tuple[str, Result, bool]]:
    for place, result in enumerate(_everyone(standings)):
        name = f"{result.agent} ({len(result.runs)} runs)" if result.runs else result.agent
        yield marked(name, result), result, False
        if result is not standings.baseline:
            yield printable(f"  vs {result.baseline}"), result, True
        if with_runs and place < len(standings):
            yield from ((marked(f"  - {run.agent}", run), run, False) for run in result.runs)


def tables(standings: Standings, is_brief: bool = False) -> Iterator[list[list[str]]]:
    """Yield some tables, each a row of headings and then the rows of the agents."""
    by_table = _columns(standings.optimum is not None)
    if is_brief:
        by_table.pop()
    for index, columns in enumerate(by_table):
        rows = list(_rows(standings, with_runs=index == 0))
        filled = []
        for heading, cell in columns:
            if any(cell(result, is_lead) for _, result, is_lead in rows):
                filled.append((heading, cell))
        if not filled:
            continue

        table = [["agent", *(heading for heading, _ in filled)]]
        for name, result, is_lead in rows:
            cells = [cell(result, is_lead) or "" for _, cell in filled]
            if any(cells):
                table.append([name, *cells])
        yield table


def as_text(standings: Standings) -> str:
    played = "".join(f"; {name} {checksum[:12]}" for name, checksum in checksums(standings))
    version = f"golf-solitaire-env {standings.baseline.version}{played}"
    rest = map(wrapped, notes(standings))
    shown = (table_text(headings, rows) for headings, *rows in tables(standings, is_brief=True))
    return "\n\n".join([wrapped(caption(standings)), *shown, "\n".join([*rest, wrapped(version)])])


def each_run(standings: Standings) -> Iterator[tuple[Result, Result]]:
    """Yield a pair for each agent that played: its group (or else the agent), and the agent."""
    return ((result, run) for result in standings for run in result.runs or [result])


def checksums(standings: Standings) -> list[list[str]]:
    return [[printable(run.agent), run.checksum] for _, run in each_run(standings) if run.checksum]


def notes(standings: Standings) -> Iterator[str]:
    first = standings[0]
    optimum = standings.optimum
    for result in _everyone(standings):
        if result.track or result.env_steps:
            yield training_note(result)
    yield from budget_notes(_everyone(standings))
    yield "Strokes are the cards left in the columns."

    if first.optimal_win_rate is not None and first.optimal_win_rate_interval:
        wins = with_interval(first.optimal_win_rate, first.optimal_win_rate_interval, ".1f", 100)
        which = "On these" if optimum else "Over all"
        note = f"{which} deals, perfect play with the stock hidden wins {wins} % of games"
        strokes = None if optimum else optimum_of(standings.variant, "strokes")
        if optimum and optimum.strokes is not None:
            strokes = mean_interval(optimum.strokes, 0, standings.games.size.cards)
        if strokes:
            note += f", or averages {with_interval(strokes.value, strokes[1:], '.3f')} strokes"
        yield f"{note}."
    else:
        deals = "" if first.forced_play else f", or {MIN_FAIR_DEALS:,} consecutive deals"
        yield f"The percent of optimal needs --vs-optimal{deals}."

    if any(result.runs for result in _everyone(standings)):
        yield OF_GROUPS
    baseline_with_no_row = _everyone(standings)[len(standings) :]
    yield from help_note(helped(baseline_with_no_row))
    yield from footnotes(standings)


def _game_rows(games: Games, outcomes: np.ndarray) -> Iterator[list[object]]:
    cards = games.cards()
    for start in range(0, len(games), _CSV_BLOCK):
        block = outcomes[start : start + _CSV_BLOCK]
        points = activity(block["strokes"], cards[start : start + _CSV_BLOCK]).tolist()
        for game, (strokes, draws, illegal) in enumerate(block.tolist(), start):
            place, shuffle = divmod(game, games.per_deal)
            deal = games.deals[place]
            label = f"board {place + 1}" if isinstance(deal, Board) else deal
            order = shuffle + 1 if games.shuffles else 0
            yield [label, order, int(not strokes), strokes, points[game - start], draws, illegal]


def write_csv(standings: Standings, path: Path) -> None:
    """The last column, `group`, is there only if the benchmark has groups."""
    has_groups = any(result.runs for result in standings)
    headings = ["agent", "deal", "shuffle", "won", "strokes", "activity", "draws", "illegal_moves"]
    if has_groups:
        headings.append("group")

    with exporting(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(headings)
        for result, run in each_run(standings):
            name = as_cell(run.agent)
            group = [as_cell(result.agent)] if has_groups else []
            games = _game_rows(standings.games, run.outcomes)
            writer.writerows([name, *row, *group] for row in games)
