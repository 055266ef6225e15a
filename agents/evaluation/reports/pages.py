"""Figures as a self-contained HTML page, and as a notebook shows them: HTML tables or a pandas frame."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2

import golf_env
from golf_agents.storage.files import export
from golf_env.errors import printable, require_extra

_loader = jinja2.FileSystemLoader(Path(__file__).parent)
_templates = jinja2.Environment(loader=_loader, autoescape=True, undefined=jinja2.StrictUndefined)


def write_page(path: Path, template: str, title: str, command: str, **parts: Any) -> None:
    facts = {"title": title, "command": printable(command), "version": golf_env.__version__}
    export(path, _templates.get_template(template).render(parts | facts))


def as_frame(rows: list[dict[str, Any]]) -> Any:
    """An interval becomes two columns of numbers. A column that no row has a value for is left out."""
    require_extra("frames", "to_frame()")
    import pandas

    flat: list[dict[str, Any]] = [{} for _ in rows]
    for row, own in zip(rows, flat, strict=True):
        for name, value in row.items():
            if name.endswith("_interval"):
                stem = name.removesuffix("_interval")
                own[f"{stem}_low"], own[f"{stem}_high"] = value or (None, None)
            else:
                own[name] = "; ".join(value) if name == "warnings" else value
    return pandas.DataFrame(flat).dropna(axis="columns", how="all")


def as_html(caption: str, shown: Iterable[list[list[str]]], notes: Iterable[str]) -> str:
    return _templates.get_template("notebook.html").render(
        caption=caption, tables=shown, notes=notes
    )
