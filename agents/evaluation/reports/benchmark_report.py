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
    """The shares of games in which the first leaves fewer strokes, and more, over each pair of runs."""
    fewer, more = np.mean(
        [((one < two).mean(), (one > two).mean()) for one in own for two in other], axis=0
    )
    return fewer, more


def _head_to_head(standings: Standings) -> list[tuple[str, list[tuple[float, float] | None]]]:
    strokes = [
        result.outcomes["strokes"].reshape(-1, len(standings.games)) for result in standings.results
    ]
    cells = [[None if other is own else _duel(own, other) for other in strokes] for own in strokes]
    return [
        (printable(result.agent), row) for result, row in zip(standings.results, cells, strict=True)
    ]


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
    if (figure := charts.learning_curves(standings)) is None:
        raise InputError(f"cannot draw {path}: no agent is a run with a learning curve")
    figure.write(path)
