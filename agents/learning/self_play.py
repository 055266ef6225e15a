"""The expert's self-play: the network plays dealt games in step, and the chain ends get labels.

A label is the TD(lambda) return, which stops at an exploring move. The first time that a game is
small enough, the exact solver labels its chain ends instead, and the returns before them build on
those values.
"""

from typing import NamedTuple

import numpy as np

from golf_agents.networks.end_net import strokes_of
from golf_agents.networks.value_net import ValueNet
from golf_agents.solvers.hidden.solve import score_ends
from golf_agents.solvers.position import future_size
from golf_agents.storage.config import ExpertConfig
from golf_env.model.chain_ends import ChainEnds
from golf_env.observations import Observations

EXACT_LABELS = 4  # the chain ends that one exact solve labels, the best-looking first


class Samples(NamedTuple):
    tableau: np.ndarray  # int8 (n, 7, 5)
    unseen: np.ndarray  # int8 (n, 13)
    target: np.ndarray  # float32 (n, 2): the win chance and the strokes score


def returns(best: np.ndarray, lambdas: np.ndarray) -> np.ndarray:
    """Label each turn but the last with G[t + 1].

    G[t] = best[t] + lambda[t] (G[t + 1] - best[t])
    """
    labels = np.empty_like(best[1:])
    ahead = best[-1]
    for turn in reversed(range(len(labels))):
        labels[turn] = ahead
        ahead = best[turn] + lambdas[turn][..., None] * (ahead - best[turn])
    return labels


def _choose(luck: np.ndarray, explore: float, counts: np.ndarray) -> np.ndarray:
    """Return a place among each game's ranked ends.

    Squaring favours the few best ends, which are those that a search compares.
    """
    depth = (luck / max(explore, 1e-9)).clip(max=1) ** 2
    other = 1 + (depth * (counts - 1)).astype(int)
    return np.where(luck < explore, np.minimum(other, counts - 1), 0)


def _label_exactly(
    net: ValueNet, seen: Observations, ends: ChainEnds, ranked: np.ndarray
) -> tuple[Samples, np.ndarray]:
    """Return one game's first ends with their exact targets, and each target's best at any end."""
    nodes = ends.nodes[ranked]
    kept = ranked[:EXACT_LABELS]
    exact = np.column_stack(
        [score_ends(seen, net.variant, scores.copy(), nodes) for scores in net.final.T]
    )
    samples = Samples(ends.tableau[kept], np.tile(seen.unseen, (len(kept), 1)), exact[: len(kept)])
    return samples, exact.max(axis=0)


def self_play(
    net: ValueNet,
    seen: Observations,
    stocks: np.ndarray,
    config: ExpertConfig,
    rng: np.random.Generator,
) -> tuple[Samples, np.ndarray, int]:
    """Play out new deals, whose stocks come last rank first.

    Return the samples, each game's strokes, and the number of moves.
    """
    games = np.arange(len(stocks))
    draws = stocks.shape[1]
    best = np.zeros((draws + 1, len(games), 2))
    lambdas = np.zeros((draws, len(games)))
    solved_at = np.full(len(games), -1)
    chosen: list[tuple[np.ndarray, np.ndarray]] = []  # each turn's tableaus and unseen cards
    samples: list[Samples] = []

    for turn, drawn in enumerate(stocks.T[::-1]):
        ends = ChainEnds.find(seen.tableau, seen.waste, net.variant)
        outputs = net.of_ends(ends.tableau, seen.unseen[ends.position])
        starts = ends.starts()
        ranked = np.lexsort((-outputs @ net.blend, ends.position))
        counts = np.bincount(ends.position)
        choice = _choose(rng.random(len(games)), config.explore, counts)
        best[turn] = outputs[ranked[starts]]
        lambdas[turn] = np.where(choice, 0, config.td_lambda)

        if config.exact_size:
            for game in games[solved_at < 0]:
                if future_size(seen.tableau[game], seen.unseen[game]) <= config.exact_size:
                    own = ranked[starts[game] : starts[game] + counts[game]]
                    labelled, best[turn, game] = _label_exactly(net, seen.at(game), ends, own)
                    solved_at[game] = turn
                    lambdas[turn, game] = 0
                    samples.append(labelled)

        tableau = ends.tableau[ranked[starts + choice]]
        chosen.append((tableau, seen.unseen))
        seen = Observations(tableau, drawn.copy(), seen.stock - 1, seen.unseen.copy())
        seen.unseen[games, drawn - 1] -= 1

    ends = ChainEnds.find(seen.tableau, seen.waste, net.variant)
    strokes = np.minimum.reduceat(strokes_of(ends.tableau), ends.starts())
    best[-1] = net.final[strokes]
    labels = returns(best, lambdas)
    for turn, (tableau, unseen) in enumerate(chosen):
        needs_label = solved_at != turn
        target = labels[turn][needs_label]
        samples.append(Samples(tableau[needs_label], unseen[needs_label], target))

    turned = sum(np.count_nonzero(tableaus.any(axis=(1, 2))) for tableaus, _ in chosen)
    moves = int(turned + (config.variant.shape.cards - strokes).sum())
    return Samples(*map(np.concatenate, zip(*samples, strict=True))), strokes, moves
