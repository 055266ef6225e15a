"""Write the frame of `table`, with its notes, as LaTeX, Markdown or CSV."""

import textwrap
from collections.abc import Callable
from typing import Any

from golf_agents.evaluation.reports.text import as_cell, as_markdown, as_tex

_SHORTEST_NOTE_LINE = 50  # letters


def _lines(frame: Any) -> list[list[str]]:
    return [["", *frame.columns], *map(list, frame.itertuples())]


def _latex(frame: Any) -> str:
    """The notes are rows of the tabular, so they go wherever it goes, as into a box or a float."""
    lines = _lines(frame)
    columns = len(lines[0])
    headings, *rows = (" & ".join([as_tex(name), *cells]) + r" \\" for name, *cells in lines)

    letters = sum(max(map(len, column)) + 2 for column in zip(*lines, strict=True))
    width = max(letters, _SHORTEST_NOTE_LINE)
    notes = [
        rf"\multicolumn{{{columns}}}{{l}}{{\footnotesize {as_tex(line)}}} \\"
        for note in frame.attrs["notes"]
        for line in textwrap.wrap(note, width, break_on_hyphens=False)
    ]

    opening = [rf"\begin{{tabular}}{{l{'r' * (columns - 1)}}}", r"\toprule", headings, r"\midrule"]
    return "\n".join([*opening, *rows, r"\bottomrule", *notes, r"\end{tabular}", ""])


def _markdown(frame: Any) -> str:
    headings, *rows = ([as_markdown(name), *cells] for name, *cells in _lines(frame))
    rule = ["---"] * len(headings)
    table = "\n".join(f"| {' | '.join(line)} |" for line in (headings, rule, *rows))
    return "\n\n".join([table, *map(as_markdown, frame.attrs["notes"])]) + "\n"


def _csv(frame: Any) -> str:
    """Every row has the notes, so that they stay with a row that is copied."""
    with_notes = frame.rename(index=as_cell).assign(notes=" ".join(frame.attrs["notes"]))
    return with_notes.to_csv(index_label="learner")


FRAME_WRITERS: dict[str, Callable[[Any], str]] = {".tex": _latex, ".md": _markdown, ".csv": _csv}
