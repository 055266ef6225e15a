"""`positions`: the test sets and fresh positions, and one call to score an agent or a critic."""

import math
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

import golf_env
from golf_agents.evaluation.play import play
from golf_agents.evaluation.played import Setup
from golf_agents.evaluation.positions.critics import (
    checked_values,
    exact_values,
    value_figures,
)
from golf_agents.evaluation.positions.labelled import (
    TEST_SET_VERSION,
    Labelled,
    PositionGames,
    read_test_set,
)
from golf_agents.evaluation.positions.making import make_positions
from golf_agents.evaluation.positions.scores import Score, ValueScore, move_figures, reply_figures
from golf_agents.jobs.progress import LIBRARY_DELAY, progress_bar
from golf_agents.jobs.schedule import open_workers
from golf_agents.players.loading.names import is_one, resolve, settle
from golf_agents.players.origin import announce
from golf_agents.solvers.hidden.solve import SCORES
from golf_env.drawing.prompt import PROMPT_VERSION, prompts_for
from golf_env.errors import InputError, check_choice, check_whole
from golf_env.settings import Settings, stated
from golf_env.variant import Variant

MAX_COUNTS = {"tiny": 1_000_000, "small": 1_000_000, "medium": 1_000_000, "full": 100_000}


def positions(
    size: str | None = None, count: int | None = None, seed: int | None = None, *, jobs: int = 1
) -> "Positions":
    """Return the fixed test set of that size.

    It holds positions in which some legal move loses, with their exact values. With `count`, return
    that many fresh positions to train on, made in the same way from `seed` by `jobs` processes.
    None of the fresh positions is in the test set.

        golf_agents.positions("small").score("ppo").accuracy
    """
    is_named = size is not None
    variant = Variant(size=size or "full")
    size = variant.size
    if count is None:
        if seed is not None:
            raise InputError("the test set has no seed; for fresh positions, give a count too")
        return Positions(variant, f"test set v{TEST_SET_VERSION}", read_test_set(size), is_named)

    count = check_whole("count", count, 1, MAX_COUNTS[size])
    series = f"seed {check_whole('seed', 0 if seed is None else seed, 0)}"
    with open_workers(jobs) as workers, progress_bar("labelling", LIBRARY_DELAY) as update:
        labelled = make_positions(size, series, count, read_test_set(size).keys(), workers, update)
    return Positions(variant, series, labelled, is_named)


class Positions:
    """Labelled positions under standard rules.

    They are in a random order, so `suite[:200]` is a fair sample.
    """

    def __init__(self, variant: Variant, source: str, labelled: Labelled, is_named: bool) -> None:
        self._variant = variant
        self._labelled = labelled
        self._is_named = is_named
        self.size = variant.size
        self.source = source

    def __repr__(self) -> str:
        return f"<{len(self):,} {self.size} positions: {self.source}>"

    def __len__(self) -> int:
        return len(self._labelled.values)

    def __getitem__(self, rows: slice) -> "Positions":
        if not isinstance(rows, slice):
            raise TypeError(
                "positions take a slice, such as [:200]; for one of them, index their arrays"
            )
        kept = range(len(self))[rows]
        if not kept:
            raise InputError(f"that slice holds none of the {len(self):,} positions")
        source = self.source
        if len(kept) != len(self):
            source = f"part of {source.removeprefix('part of ')}"
        return Positions(self._variant, source, self._labelled.at(rows), self._is_named)

    # The arrays are copies, so that nothing done to them can change a score.

    @cached_property
    def observations(self) -> dict[str, np.ndarray]:
        return self._labelled.seen.as_dict()

    @cached_property
    def masks(self) -> np.ndarray:
        return ~np.isnan(self._labelled.values)

    @cached_property
    def action_values(self) -> np.ndarray:
        """(n, 8): the win chance after each action, or NaN if it is illegal.

        Best moves tie exactly.
        """
        return self._labelled.values.astype(float)

    @cached_property
    def layouts(self) -> np.ndarray:
        """(n,): a number for each position's layout.

        Positions that share a layout are not independent.
        """
        return self._labelled.layouts.astype(np.int64)

    @cached_property
    def checksum(self) -> str:
        return self._labelled.checksum()

    def score(
        self,
        agent: Any,
        *,
        count_cards: bool = True,
        illegal: str | None = None,
        seed: int = 0,
        jobs: int = 1,
    ) -> Score:
        """Say how often an agent picks a best move, and what it gives away.

        `agent` is any agent that `benchmark` takes, and `count_cards=False` withholds `unseen`. An
        illegal move gives away the position's whole value, and so does a reply that cannot be read.
        Under `illegal="first"`, stated or as the agent trained, the first legal move is scored.
        """
        if not is_one(agent):
            raise InputError(f"score takes one agent, not a {type(agent).__name__} of them")
        settings = Settings(self._variant, count_cards=count_cards)
        shape = self._variant.shape
        games = PositionGames(range(len(self)), 0, shape, self._labelled.seen)
        setup = Setup(settings, games, seed, asks_once=True, with_moves=True)
        game = self._variant.as_keywords() if self._is_named else {}
        game |= stated(None, illegal=illegal)
        variant, (recipe,) = settle([agent], game, partial(resolve, seed=setup.seed))
        if variant != self._variant:
            raise InputError(
                f"{recipe.name} trained under {variant}; "
                "name the size of the positions that you want"
            )

        with open_workers(jobs) as workers, progress_bar("scoring", LIBRARY_DELAY) as update:
            (played,) = play([recipe], setup, workers, progress=update)
        without_deals = replace(setup, games=replace(games, deals=()))
        warnings = played.warnings(without_deals)
        announce(played.name, warnings)

        actions = np.concatenate([moves[0] for moves in played.actions], dtype=np.int64)
        return Score(
            **self._facts(),
            **move_figures(self._labelled, actions, shape),
            **reply_figures(self._labelled, actions, played.replies),
            agent=played.name,
            illegal=played.illegal_moves / len(self),
            replaced_moves=played.replaced_moves,
            count_cards=played.count_cards,
            prompt_version=played.prompt_version,
            checksum=played.origin.checksum,
            warnings=warnings,
            actions=actions,
            _labelled=self._labelled,
        )

    def score_values(self, values: Any, objective: str, *, jobs: int = 1) -> ValueScore:
        """Give a critic's error. `values` is (n, 8), where only the legal actions count, or (n,).

        `objective` names the reward that the critic learned, as for `action_values`. Any objective
        but "win" is solved on first use.
        """
        check_choice("objective", objective, SCORES)
        labelled = self._labelled
        size = self._variant.shape
        given, warnings = checked_values(values, labelled, objective, size)
        announce("the critic", warnings)

        with open_workers(jobs) as workers, progress_bar("solving", LIBRARY_DELAY) as update:
            exact = exact_values(labelled, objective, size, workers, update)
        figures = value_figures(given, exact, labelled.layouts, objective)
        return ValueScore(**self._facts(), **figures, objective=objective, warnings=tuple(warnings))

    def to_records(self, *, chat: bool = False) -> list[dict[str, Any]]:
        """Return a dict of plain values for each position, for `datasets.Dataset.from_list`.

        An illegal action's value is None. With `chat`, each prompt is a list that holds one message
        from the user.
        """
        seen = self._labelled.seen
        values = self._labelled.values
        prompts = prompts_for(seen, ~np.isnan(values), self._variant)
        columns = (prompts, values.tolist(), self._labelled.layouts.tolist(), seen.stock.tolist())
        return [
            {
                "prompt": [{"role": "user", "content": prompt}] if chat else prompt,
                "action_values": [None if math.isnan(value) else value for value in by_action],
                "layout": layout,
                "stock": stock,
                "size": self.size,
                "prompt_version": PROMPT_VERSION,
            }
            for prompt, by_action, layout, stock in zip(*columns, strict=True)
        ]

    def _facts(self) -> dict[str, Any]:
        return {
            "size": self.size,
            "source": self.source,
            "positions": len(self),
            "layouts": len(np.unique(self._labelled.layouts)),
            "positions_checksum": self.checksum,
            "version": golf_env.__version__,
        }
