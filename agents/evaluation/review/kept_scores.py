"""Score a review's moves on the workers, and keep the scores in a results file.

Only the scores are stored, under a digest of the moves. The games are always played afresh, so an
agent that has changed can never be given another agent's scores.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from golf_agents.evaluation.values.blocks import Block
from golf_agents.evaluation.values.moves import ScoredMoves
from golf_agents.jobs.workers import Workers
from golf_agents.players.playing import OVER
from golf_agents.solvers.hidden.many import Sweeps, do_sweeps
from golf_agents.solvers.hidden.run import OnProgress
from golf_agents.solvers.solve_job import result_key
from golf_agents.storage.results_file import ResultsFile, as_array, digest

_STORED = np.dtype("<f4")

_Keys = list[list[str]]  # for each agent of a block, a key for each layout


def score_blocks(
    blocks: list[Block], workers: Workers, file: ResultsFile | None, progress: OnProgress
) -> list[list[ScoredMoves]]:
    """Return each block's moves for each agent. Earlier reviews may have had other agents."""
    kept: dict[str, Any] = {}
    if file:
        for result in file.earlier.values():
            kept |= result

    keys = [_keys(block) for block in blocks]
    sweeps = []
    for block, own_keys in zip(blocks, keys, strict=True):
        if any(key not in kept for agents_keys in own_keys for key in agents_keys):
            work = partial(_score_for_keeping, block, own_keys)
            sweeps.append(Sweeps(f"sweep {digest(own_keys)}", work, block.memory_bound()))

    for result in do_sweeps(sweeps, workers, file, progress):
        kept |= result
    return [list(_read(block, own, kept)) for block, own in zip(blocks, keys, strict=True)]


def _keys(block: Block) -> _Keys:
    """Results files hold these keys, so they cannot change."""
    deals = block.games.deals
    rows = np.split(block.games.rows(), len(deals))

    def key_of(layout: int, record: np.ndarray) -> str:
        turns = record[(record != OVER).any(axis=1)]
        moves = rows[layout].tobytes() + np.maximum(turns, -1).tobytes()
        return f"{result_key(deals[layout])}, moves {digest(moves)}"

    keys = []
    for record in block.records:
        by_layout = np.hsplit(record, len(deals))
        keys.append([key_of(layout, own) for layout, own in enumerate(by_layout)])
    return keys


def _score_for_keeping(
    block: Block, keys: _Keys, threads: int, progress: OnProgress | None
) -> dict[str, np.ndarray]:
    """Return the scores of the legal actions, for each agent and layout."""
    kept: dict[str, np.ndarray] = {}
    for scored, own_keys in zip(block.score(block.replay(), threads, progress), keys, strict=True):
        rows, _ = np.nonzero(scored.moves.masks)
        edges = np.searchsorted(scored.layouts[rows], np.arange(1, len(own_keys)))
        legal_scores = scored.scores[scored.moves.masks].astype(_STORED)
        kept.update(zip(own_keys, np.split(legal_scores, edges), strict=True))
    return kept


def _read(block: Block, keys: _Keys, kept: dict[str, Any]) -> Iterator[ScoredMoves]:
    for moves, own_keys in zip(block.replay(), keys, strict=True):
        scores = np.full(moves.masks.shape, np.nan)
        scores[moves.masks] = np.concatenate([as_array(kept[key], _STORED) for key in own_keys])
        yield ScoredMoves(block.games, moves, scores, block.objective)
