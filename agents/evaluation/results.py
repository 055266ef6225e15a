"""What `benchmark` and `skills` return: lists that print, and make frames and figures."""

import os
from pathlib import Path
from typing import Any

from golf_agents.evaluation.benchmark.job import Standings
from golf_agents.evaluation.reports import skills, tables
from golf_agents.evaluation.reports.pages import as_frame, as_html
from golf_agents.evaluation.skills.scores import Skills
from golf_env.errors import InputError, require_extra


class Results(Standings):
    """A benchmark's `Result`s, in the order of its agents."""

    def _checked(self) -> "Results":
        if not self.is_one_benchmark():
            raise InputError(
                "this list is empty or mixes benchmarks; judge all the agents in one benchmark"
            )
        return self

    def __repr__(self) -> str:
        return tables.as_text(self) if self.is_one_benchmark() else super().__repr__()

    def _repr_html_(self) -> str:
        return as_html(tables.caption(self._checked()), tables.tables(self), tables.notes(self))

    def to_frame(self) -> Any:
        """Return a pandas frame with a row for each result.

        Its `.to_latex()` or `.to_markdown()` makes a table.
        """
        rows = [result.as_dict() | {"runs": len(result.runs) or 1} for result in self]
        return as_frame(rows)

    def ladder(self) -> Any:
        """Return a matplotlib `Figure` with a bar for each agent."""
        require_extra("report", "Drawing the ladder")
        from golf_agents.evaluation.reports.benchmark_report import titled_ladder

        return titled_ladder(self._checked())

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        require_extra("report", "Drawing the report")
        from golf_agents.evaluation.reports.benchmark_report import write_report

        write_report(self._checked(), Path(path), "golf_agents.benchmark")


class SkillRows(list[Skills]):
    """The `Skills` of some agents in the same games, in the order of the agents."""

    def _checked(self) -> "SkillRows":
        if len({skills.caption([row]) for row in self}) != 1:
            raise InputError("this list is empty or mixes games; give all the agents to one call")
        return self

    def __repr__(self) -> str:
        try:
            return skills.as_text(self._checked())
        except InputError:
            return super().__repr__()

    def _repr_html_(self) -> str:
        notes = [*skills.findings(self._checked()), *skills.notes(self)]
        return as_html(skills.caption(self), [skills.skills_table(self)], notes)

    def to_frame(self) -> Any:
        """Return a pandas frame with a row for each agent or group."""
        rows = []
        for row in self:
            absent = "; ".join(f"{skill}: {reason}" for skill, reason in row.absent.items())
            rows.append(row.as_dict() | {"runs": len(row.runs) or 1, "absent": absent or None})
        return as_frame(rows)

    def figure(self) -> Any:
        """Return a matplotlib `Figure` with the agents side by side on each skill."""
        require_extra("report", "Drawing the skills")
        from golf_agents.evaluation.reports.skills_chart import skills_chart

        return skills_chart(self._checked())
