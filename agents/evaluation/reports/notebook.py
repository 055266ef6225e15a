"""What `benchmark` and `review` return: their figures as a table, a frame, a ladder or a report."""

import os
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from markupsafe import Markup

from golf_agents.evaluation.benchmark.job import Standings
from golf_agents.evaluation.benchmark.scoring import Result
from golf_agents.evaluation.reports import review_report, tables
from golf_agents.evaluation.review.result import ReviewRows
from golf_env.errors import InputError, require_extra


def _frame(rows: list[dict[str, Any]]) -> Any:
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


def _html(caption: str, shown: list[list[list[str]]], notes: Iterable[str]) -> str:
    def cells(tag: str, row: list[str]) -> Markup:
        return Markup("<tr>{}</tr>").format(
            Markup().join(Markup(f"<{tag}>{{}}</{tag}>").format(cell) for cell in row)
        )

    parts = [Markup("<p>{}</p>").format(caption)]
    for headings, *rows in shown:
        body = Markup().join(cells("td", row) for row in rows)
        parts.append(
            Markup("<table><thead>{}</thead><tbody>{}</tbody></table>").format(cells("th", headings), body)
        )
    return "".join([*parts, *(Markup("<p>{}</p>").format(note) for note in notes)])


class Results(list[Result]):
    """A benchmark's `Result`s, in the order of its agents."""

    def __init__(self, standings: Standings) -> None:
        super().__init__(standings.results)
        self._whole = standings

    @property
    def _standings(self) -> Standings:
        """Of what the list now holds, which may have been sorted or cut."""
        origins = dict(zip(map(id, self._whole.results), self._whole.origins, strict=True))
        if not self or any(id(result) not in origins for result in self):
            raise InputError("these are not the results of one benchmark; run one with all the agents")
        return replace(self._whole, results=list(self), origins=[origins[id(result)] for result in self])

    def _repr_html_(self) -> str:
        standings = self._standings
        return _html(tables.caption(standings), tables.tables(standings), tables.notes(standings))

    def to_frame(self) -> Any:
        """Return a pandas frame with a row for each result, as for `.to_latex()` or `.to_markdown()`."""
        rows = [result.as_dict() | {"runs": len(result.runs) or 1, "across_seeds": None} for result in self]
        return _frame(rows)

    def ladder(self) -> Any:
        """Return a matplotlib `Figure` with a bar for each agent."""
        require_extra("report", "Drawing the ladder")
        from golf_agents.evaluation.reports.benchmark_report import titled_ladder

        return titled_ladder(self._standings)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        require_extra("report", "Drawing the report")
        from golf_agents.evaluation.reports.benchmark_report import write_report

        write_report(self._standings, Path(path), "golf_agents.benchmark")


class Review(ReviewRows):
    """One agent's review: its figures, and a row for each move that it played."""

    @classmethod
    def from_rows(cls, rows: ReviewRows) -> "Review":
        return cls(**{part.name: getattr(rows, part.name) for part in fields(rows)})

    def _repr_html_(self) -> str:
        return Reviews([self])._repr_html_()

    def to_frame(self) -> Any:
        """Return its figures as a pandas frame of one row."""
        return Reviews([self]).to_frame()

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page, which pictures the costliest moves."""
        Reviews([self]).report(path)


class Reviews(list[Review]):
    """The reviews of several agents on the same games."""

    def _repr_html_(self) -> str:
        notes = [review_report.note(self[0]), *tables.footnotes(self)]
        return _html(
            review_report.caption(self[0]), [review_report.figures(self), review_report.shares(self)], notes
        )

    def to_frame(self) -> Any:
        """Return a pandas frame with a row for each agent, and a column for each kind of loss."""
        rows = [review.as_dict() for review in self]
        for row in rows:
            row |= {
                kind.replace(" ", "_") + "_given_away": loss
                for kind, loss in row.pop("given_away_by_kind").items()
            }
            del row["given_away_by_stock"]
        return _frame(rows)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page for them all."""
        review_report.write_report(self, Path(path), "golf_agents.review")
