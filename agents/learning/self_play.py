"""The expert's self-play: play dealt games by the network, in step, and label the chain ends that it met.

A label is the TD(lambda) return, which stops at an exploring move. The first time that a game is small
enough, the exact solver labels its chain ends instead, and the returns before them build on those values.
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
    """Label each turn but the last with G[t + 1], where G[t] = best[t] + lambda[t] (G[t + 1] - best[t])."""
    labels, ahead = np.empty_like(best[1:]), best[-1]
    for turn in reversed(range(len(labels))):
        labels[turn] = ahead
        ahead = best[turn] + lambdas[turn][..., None] * (ahead - best[turn])
    return labels


def _choose(luck: np.ndarray, explore: float, counts: np.ndarray) -> np.ndarray:
    """Return a place among each game's ranked ends. Squaring favours the few that a search compares."""
    other = 1 + ((luck / max(explore, 1e-9)).clip(max=1) ** 2 * (counts - 1)).astype(int)
    return np.where(luck < explore, np.minimum(other, counts - 1), 0)


def _label_exactly(
    net: ValueNet, seen: Observations, ends: ChainEnds, ranked: np.ndarray
) -> tuple[Samples, np.ndarray]:
    """Return one game's first ends with their exact targets, and the best that any end has of each."""
    nodes, kept = ends.nodes[ranked], ranked[:EXACT_LABELS]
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
    """Play out new deals, whose stocks come last rank first. Return the samples, strokes and move count."""
    games, draws = np.arange(len(stocks)), stocks.shape[1]
    best, lambdas = np.zeros((draws + 1, len(games), 2)), np.zeros((draws, len(games)))
    solved_at, chosen, samples = np.full(len(games), -1), [], []
    for turn, drawn in enumerate(stocks.T[::-1]):
        ends = ChainEnds.find(seen.tableau, seen.waste, net.variant)
        outputs, starts = net.of_ends(ends.tableau, seen.unseen[ends.position]), ends.starts()
        ranked, counts = (
            np.lexsort((-outputs @ net.blend, ends.position)),
            np.bincount(ends.position),
        )
        choice = _choose(rng.random(len(games)), config.explore, counts)
        best[turn], lambdas[turn] = outputs[ranked[starts]], np.where(choice, 0, config.td_lambda)
        for game in games[solved_at < 0] if config.exact_size else ():
            if future_size(seen.tableau[game], seen.unseen[game]) <= config.exact_size:
                own = ranked[starts[game] : starts[game] + counts[game]]
                labelled, best[turn, game] = _label_exactly(net, seen.at(game), ends, own)
                solved_at[game], lambdas[turn, game] = turn, 0
                samples.append(labelled)
        chosen.append((ends.tableau[ranked[starts + choice]], seen.unseen))
        seen = Observations(chosen[-1][0], drawn.copy(), seen.stock - 1, seen.unseen.copy())
        seen.unseen[games, drawn - 1] -= 1
    ends = ChainEnds.find(seen.tableau, seen.waste, net.variant)
    strokes = np.minimum.reduceat(strokes_of(ends.tableau), ends.starts())
    best[-1] = net.final[strokes]
    for turn, (cards, labels) in enumerate(zip(chosen, returns(best, lambdas), strict=True)):
        samples.append(Samples(*(part[solved_at != turn] for part in (*cards, labels))))
    turned = sum(np.count_nonzero(tableaus.any(axis=(1, 2))) for tableaus, _ in chosen)
    moves = int(turned + (config.variant.shape.cards - strokes).sum())
    return Samples(*map(np.concatenate, zip(*samples, strict=True))), strokes, moves
