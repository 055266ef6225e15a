"""Tables as plain text of 80 columns, and words made safe for TeX, Markdown and spreadsheets."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from rich.box import Box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from golf_env.errors import printable

WIDTH = 80  # of a table
_GAP = 2  # between a table's columns
_RULED = Box("    \n" * 2 + " -- \n" + "    \n" * 5, ascii=True)  # which any encoding can print
_TEX = {sign: f"\\{sign}" for sign in "#$%&_{}"} | {sign: f"{{{sign}}}" for sign in "[*"}
_TEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_TEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}


def wrapped(note: str) -> str:
    """A warning, which begins with a star, stays on one line so that it can be searched for."""
    return note if note.startswith("*") else textwrap.fill(note, WIDTH, break_on_hyphens=False)


def table_text(
    headings: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1, name_width: int = 26
) -> str:
    """The first `left` columns are text.

    A table that is too wide comes in parts, and every part has those first columns. A name that is
    longer than `name_width` may be folded, to keep the figures together.
    """
    cells = [list(map(printable, row)) for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) + _GAP for column in zip(*cells, strict=True)]
    widths[0] = min(widths[0], name_width + _GAP)

    parts = [list(range(left + 1))]
    for column in range(left + 1, len(headings)):
        if sum(widths[each] for each in (*parts[-1], column)) - _GAP > WIDTH:
            parts.append(list(range(left)))
        parts[-1].append(column)

    console = Console(width=WIDTH, markup=False, emoji=False)
    lines: list[str] = []
    for part in parts:
        table = Table(box=_RULED, pad_edge=False, show_edge=False, collapse_padding=True)
        for column in part:
            side: Any = "left" if column < left else "right"
            table.add_column(
                cells[0][column], justify=side, overflow="fold", no_wrap=column >= left
            )
        for row in cells[1:]:
            table.add_row(*(row[column] for column in part))
        lines.append("")
        for segments in console.render_lines(table):
            lines.append("".join(segment.text for segment in segments).rstrip())
    return "\n".join(lines[1:])


def as_tex(text: str) -> str:
    return text.translate(str.maketrans(_TEX))


def as_markdown(text: str) -> str:
    return re.sub(r"[][\\`*_<>|&~$]", r"\\\g<0>", text)


def as_cell(text: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    text = printable(text)
    is_like_formula = text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if is_like_formula else text
