"""What ships about all the deals of a variant: their optimum, and their mean opening value.

The luck adjustment needs the mean opening value.

A smaller size solves in milliseconds, so its optimum is the plain mean of enough exact values.

On the full size, exact win chances vary too much between layouts for a mean of 1,000 to be precise.
But the expert's network predicts most of that variation. So the exact values are fitted to the
network's values two draws ahead, and that fit is averaged over many more deals. Those fitted values
are in turn fitted to the network's plain value, and that second fit is averaged over a great many
deals. This is the *regression estimator*: the network's errors cost precision, and cause no bias.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from golf_agents.data import DATA
from golf_agents.evaluation.estimates.intervals import (
    Estimate,
    Variance,
    interval,
    mean_interval,
    variance_of_mean,
)
from golf_agents.evaluation.estimates.luck import judge, opening_values
from golf_agents.evaluation.estimates.optimum import Optimum
from golf_agents.evaluation.games import Games
from golf_agents.networks.value_net import STROKES_SCORE, WIN
from golf_agents.storage.tensor_files import read_document
from golf_env.batch import Batch
from golf_env.cards import FULL
from golf_env.errors import InputError
from golf_env.settings import Settings
from golf_env.variant import Variant

MIN_FAIR_DEALS = 1000
MIN_EXACT_DEALS = 30
OPENINGS_A_SAMPLE = 50  # a plain value costs a hundredth of a search
_SEARCHED_AT_ONCE = 50
_FIELDS = {"win": "optimum", "strokes": "optimal_strokes"}


def shipped_path(variant: Variant) -> Path:
    return DATA / f"all-deals-{variant.key}.json"


@functools.cache
def optimum_of(variant: Variant, objective: str = "win") -> Estimate | None:
    """The best win rate, or the best mean strokes, over all deals.

    It is None where it does not ship, as for forced play.
    """
    if variant.forced_play:
        return None
    figures = read_document(shipped_path(variant), "optimum").get(_FIELDS[objective])
    return Estimate(*figures) if figures else None


def mean_opening(variant: Variant) -> tuple[float, Variance]:
    # The network that judges luck supposes that draws are free.
    path = shipped_path(replace(variant, forced_play=False))
    shipped = read_document(path, "weights_sha256", "mean_opening", "mean_opening_variance")
    if shipped["weights_sha256"] != judge(variant)[1]:
        raise InputError(
            f"the expert's weights have changed since {path} was made; "
            "remake it with: "
            f"golf optimum --rules {variant.rules} --size {variant.size} --out {path}"
        )
    return shipped["mean_opening"], Variance(*shipped["mean_opening_variance"])


def regression_estimate(exact: np.ndarray, *stages: tuple[np.ndarray, np.ndarray]) -> Estimate:
    """Estimate the population's mean of `exact`.

    Each stage is a pair: some (n, k) predictors for the sample before it, and the same predictors
    for a new and larger sample.
    """
    values = exact
    parts: list[Variance] = []
    for known, many in stages:
        solver = np.linalg.pinv(known)
        fit = solver @ values
        weights = many.mean(axis=0) @ solver
        # Each residual stands for its own variance (HC3), since hopeless layouts vary less than
        # other layouts.
        leverages = np.einsum("ij,ji->i", known, solver)
        residuals = (values - known @ fit) / (1 - leverages)
        parts.append(Variance(float(((weights * residuals) ** 2).sum()), len(known) - len(fit)))
        values = many @ fit
    return interval(float(values.mean()), [*parts, variance_of_mean(values)], exact, 0, 1)


def _predictors(
    rows: np.ndarray, settings: Settings, progress: Callable[[float], None]
) -> np.ndarray:
    """Return the network's predictors of each game's exact value.

    They are a quadratic in the win chance two draws ahead, the strokes score two draws ahead, the
    win chance one draw ahead, and the plain win chance.
    """
    net, _ = judge(settings.variant)
    blocks = []
    for first in range(0, len(rows), _SEARCHED_AT_ONCE):
        seen = Batch.from_rows(rows[first : first + _SEARCHED_AT_ONCE], settings).seen()
        far, near, now = (
            net.of_positions(seen.tableau, seen.waste, seen.unseen, draws) for draws in (2, 1, 0)
        )
        quadratic = np.vander(far[:, WIN], 3)
        predictors = [quadratic, far[:, STROKES_SCORE], near[:, WIN], now[:, WIN]]
        blocks.append(np.column_stack(predictors))
        progress(first / len(rows))
    return np.concatenate(blocks)


def measure(
    variant: Variant, games: Games, exact: Optimum, samples: int, progress: Callable[[float], None]
) -> dict[str, Any]:
    """Work out a variant's document from the exact values of some games' layouts."""
    settings = Settings(variant)
    everyone = np.ones(samples, bool)
    is_full = variant.shape == FULL
    batch = Batch(samples, settings)
    batch.seed(range(2**40, 2**40 + samples), everyone)
    batch.deal(everyone)
    if is_full:
        known = _predictors(games.rows(), settings, lambda share: progress(0.15 * share))
        searched = _predictors(batch.games, settings, lambda share: progress(0.15 + 0.6 * share))

    openings = []
    for block in range(OPENINGS_A_SAMPLE):
        batch.deal(everyone)
        openings.append(opening_values(batch))
        progress(0.75 + 0.25 * block / OPENINGS_A_SAMPLE)
    plain = np.concatenate(openings)

    figures: dict[str, Any] = {
        "optimum": mean_interval(exact.win, 0, 1),
        "exact_deals": len(exact.win),
    }
    if is_full:
        search_stage = (known, searched)
        plain_stage = (np.vander(searched[:, -1], 3), np.vander(plain, 3))
        figures["optimum"] = regression_estimate(exact.win, search_stage, plain_stage)
        figures["searched_deals"] = samples
    if exact.strokes is not None:
        figures["optimal_strokes"] = mean_interval(exact.strokes, 0, variant.shape.cards)
        figures["exact_deals_for_strokes"] = len(exact.strokes)
    figures |= {
        "valued_deals": len(plain),
        "mean_opening": float(plain.mean()),
        "mean_opening_variance": variance_of_mean(plain),
        "weights_sha256": judge(variant)[1],
    }
    return variant.as_stored() | figures
