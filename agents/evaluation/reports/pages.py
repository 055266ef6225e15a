"""Figures as a self-contained HTML page, and as HTML tables or a pandas frame for a notebook."""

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
    """An interval becomes two columns of numbers.

    A column that no row has a value for is left out.
    """
    require_extra("frames", "to_frame()")
    import pandas

    return pandas.DataFrame(list(map(_flat, rows))).dropna(axis="columns", how="all")


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in row.items():
        if name.endswith("_interval"):
            stem = name.removesuffix("_interval")
            low, high = value or (None, None)
            flat[f"{stem}_low"] = low
            flat[f"{stem}_high"] = high
        elif name == "warnings":
            flat[name] = "; ".join(value)
        else:
            flat[name] = value
    return flat


def as_html(caption: str, shown: Iterable[list[list[str]]], notes: Iterable[str]) -> str:
    template = _templates.get_template("notebook.html")
    return template.render(caption=caption, tables=shown, notes=notes)
