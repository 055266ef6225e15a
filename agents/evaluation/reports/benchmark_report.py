"""The benchmark as one self-contained HTML page."""

from pathlib import Path

import numpy as np
from markupsafe import Markup

from golf_agents.evaluation.benchmark.job import Standings
from golf_agents.evaluation.reports import charts
from golf_agents.evaluation.reports.figure import Chart
from golf_agents.evaluation.reports.pages import write_page
from golf_agents.evaluation.reports.tables import caption, checksums, notes, tables
from golf_env.errors import InputError, printable


def _inline(figure: Chart | None) -> Markup | None:
    if figure is None:
        return None
    svg = figure.to_bytes().decode()  # matplotlib has escaped the text in it
    return Markup(svg[svg.index("<svg") :])


def _duel(own: np.ndarray, other: np.ndarray) -> tuple[float, float]:
    """Return the shares of games in which `own` leaves fewer strokes than `other`, and more.

    Each share is a mean over all the pairs of runs.
    """
    by_pair = [((one < two).mean(), (one > two).mean()) for one in own for two in other]
    fewer, more = np.mean(by_pair, axis=0)
    return fewer, more


def _head_to_head(standings: Standings) -> list[tuple[str, list[tuple[float, float] | None]]]:
    games = len(standings.games)
    strokes = [result.outcomes["strokes"].reshape(-1, games) for result in standings]
    rows = []
    for result, own in zip(standings, strokes, strict=True):
        duels = [None if other is own else _duel(own, other) for other in strokes]
        rows.append((printable(result.agent), duels))
    return rows


def write_report(standings: Standings, path: Path, command: str) -> None:
    write_page(
        path,
        "report.html",
        f"{standings.variant.shape.env_id} benchmark",
        command,
        caption=caption(standings),
        games=len(standings.games),
        tables=tables(standings),
        notes=notes(standings),
        checksums=checksums(standings),
        ladder=_inline(charts.ladder(standings)),
        histograms=_inline(charts.histograms(standings)),
        head_to_head=_head_to_head(standings),
        curves=_inline(charts.learning_curves(standings)),
    )


def titled_ladder(standings: Standings) -> Chart:
    return charts.ladder(standings, caption(standings).replace("in brackets", "as whiskers"))


def write_curves(standings: Standings, path: Path) -> None:
    figure = charts.learning_curves(standings)
    if figure is None:
        raise InputError(f"cannot draw {path}: no agent is a run with a learning curve")
    figure.write(path)
