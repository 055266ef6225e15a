"""What the deal and the draws were worth in each game, beyond their expectation.

The shipped expert's network judges a position's win chance before and after each card is shown.
Whatever the agent does, and however wrong the network is, each such change has mean zero. So a
result less its luck is an unbiased estimate of the win rate, with less variance. This is the
advantage sum, which corrects only for chance: White and Bowling, "Learning a Value Analysis Tool
for Agent Evaluation" (MIVAT), IJCAI 2009.
"""

import functools
from dataclasses import replace

import numpy as np

from golf_agents.data import shipped_weights
from golf_agents.networks.value_net import WIN, Draws, ValueNet
from golf_agents.storage.run_folder import read_metadata
from golf_agents.storage.tensor_files import read_weights
from golf_env.batch import Batch
from golf_env.cards import DRAW
from golf_env.settings import Settings
from golf_env.variant import Variant

# The mean opening value has not yet been taken off "opening".
LUCK = np.dtype([("opening", "<f4"), ("draws", "<f4")])


@functools.cache
def judge(variant: Variant) -> tuple[ValueNet, str]:
    """Return the network that judges luck, and its weights' checksum.

    The network supposes that draws are free.
    """
    path = shipped_weights("expert", variant)
    weights, checksum = read_weights(path)
    # The network is set to the variant's size, as it was for the shipped mean opening.
    config = replace(read_metadata(path)["config"], size=variant.size)
    return ValueNet(weights, config, replace(variant, forced_play=False)), checksum


def opening_values(batch: Batch) -> np.ndarray:
    """The network's win chance for each game as it stands."""
    seen = batch.seen()
    net, _ = judge(batch.settings.variant)
    return net.of_positions(seen.tableau, seen.waste, seen.unseen)[:, WIN]


def luck_of(rows: np.ndarray, actions: np.ndarray, variant: Variant) -> np.ndarray:
    """Return each game's LUCK.

    `rows` has the games' starts, and `actions` is the (moves, games) array that `play_games` gave.
    """
    batch = Batch.from_rows(rows, Settings(variant))
    net, _ = judge(variant)
    luck = np.zeros(len(rows), LUCK)
    luck["opening"] = opening_values(batch)
    for moves in actions:
        drawing = np.flatnonzero((moves == DRAW) & batch.masks()[:, DRAW])
        before = batch.seen(drawing)
        batch.move(moves.clip(0), idle=moves < 0)
        if len(drawing):
            draws = Draws.from_unseen(before.unseen)
            values = net.of_positions(before.tableau[draws.end], draws.rank, draws.unseen)
            happened = draws.rank == batch.seen(drawing).waste[draws.end]
            luck["draws"][drawing] += (values[happened] - draws.average(values))[:, WIN]
    return luck
