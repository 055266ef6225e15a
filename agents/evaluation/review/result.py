"""What `review` returns: the figures with their tables, their page and their dataset file."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import golf_env
from golf_agents.evaluation.reports.pages import as_frame, as_html
from golf_agents.evaluation.reports.tables import footnotes
from golf_agents.evaluation.review import report
from golf_agents.evaluation.review.figures import Reviewed
from golf_agents.evaluation.skills.scores import SKILLS
from golf_agents.storage.files import exporting
from golf_env.boards.board import Board
from golf_env.observations import Observations
from golf_env.system.memory import check_memory

FORMAT = 1
_ARRAYS = ("masks", "actions", "action_values", "given_away", "games")
_BYTES_A_ROW = 600  # in the dataset, whose numbers are far wider than a review's own


class Review(Reviewed):
    """One agent's figures, and a row for each move.

    Values are win chances or strokes, as `objective` says.
    """

    def _repr_html_(self) -> str:
        return Reviews([self])._repr_html_()

    def to_frame(self) -> Any:
        """Return its figures as a pandas frame of one row."""
        return Reviews([self]).to_frame()

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page, which pictures the costliest moves."""
        Reviews([self]).report(path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rows as a NumPy `.npz` file."""
        save_rows([self], Path(path))


class Reviews(list[Review]):
    """The reviews of several agents on the same games."""

    def _repr_html_(self) -> str:
        tables = [report.skills(self), report.figures(self), report.shares(self)]
        notes = [*report.findings(self), report.note(self[0]), *footnotes(self)]
        return as_html(report.caption(self[0]), tables, notes)

    def to_frame(self) -> Any:
        """Return a pandas frame with a row for each agent, with its skills and kinds of loss."""
        rows = [review.as_dict() for review in self]
        for row in rows:
            for kind, loss in row.pop("given_away_by_kind").items():
                row[kind.replace(" ", "_") + "_given_away"] = loss
            del row["given_away_by_stock"]
            skills = row.pop("skills")
            row |= {name: value for name, value in skills.items() if name.startswith(SKILLS)}
        return as_frame(rows)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page for them all."""
        report.write_report(self, Path(path), "golf_agents.review")


def save_rows(reviews: Sequence[Review], path: Path) -> None:
    """Write the rows of agents that played the same games, one agent after another."""
    first = reviews[0]
    metadata = first.variant.as_stored()
    metadata |= {"objective": first.objective, "shuffles": first.shuffles, "seed": first.seed}
    if not first.count_cards:
        metadata["count_cards"] = False
    metadata["agents"] = [review.agent for review in reviews]
    metadata["deals"] = [
        deal.to_text() if isinstance(deal, Board) else deal for deal in first.deals
    ]
    metadata["version"] = golf_env.__version__
    if any(review.warnings for review in reviews):
        metadata["warnings"] = [review.warnings for review in reviews]

    check_memory(_BYTES_A_ROW * sum(map(len, reviews)), f"the dataset {path}")
    arrays = Observations.concatenate(review._scored.moves.seen for review in reviews).as_dict()
    for name in _ARRAYS:
        arrays[name] = np.concatenate([getattr(review, name) for review in reviews])
    arrays["agents"] = np.repeat(np.arange(len(reviews), dtype=np.int64), list(map(len, reviews)))
    with exporting(path) as file:
        np.savez_compressed(file, format=FORMAT, metadata=json.dumps(metadata), **arrays)  # type: ignore[arg-type]
