"""Make labelled positions: a mix of agents plays seeded layouts, and each layout gives a few."""

import base64
import itertools
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import safetensors.numpy
from threadpoolctl import threadpool_limits

import golf_env
from golf_agents.agent import Agent
from golf_agents.data import shipped_weights
from golf_agents.evaluation.positions.labelled import Labelled
from golf_agents.evaluation.values.moves import Moves
from golf_agents.jobs.schedule import Item, do_job
from golf_agents.jobs.workers import PROCESS_BYTES, Workers
from golf_agents.players.loading.meanings import BUILT_IN
from golf_agents.players.loading.names import load, trained_agent
from golf_agents.players.playing import play_games
from golf_agents.solvers.hidden.run import OnProgress, memory_bound
from golf_agents.solvers.hidden.solve import SCORES, TIE, as_value, score_groups
from golf_agents.storage.results_file import CachedResults, digest
from golf_agents.storage.run_folder import read_metadata
from golf_agents.storage.tensor_files import read_weights
from golf_env.batch import Batch
from golf_env.seeding import hashed
from golf_env.settings import Settings
from golf_env.variant import Variant

MIX = ("random", "greedy", "chain", "ppo", "expert@0")
MAX_PER_LAYOUT = 4
MIN_LOSS = 0.05  # of win chance, by some legal move
_MIN_GAP = 2e-4  # between a best move and any other: twice what the values may be off by
_GAMES_EACH = 2  # that each of the mix plays on a layout
_LAYOUTS_PER_TASK = {"tiny": 100, "small": 100, "medium": 25, "full": 1}


def make_positions(
    size: str,
    series: str,
    count: int,
    excluded: Collection[bytes],
    workers: Workers,
    progress: OnProgress,
) -> Labelled:
    """`series` names the layouts. The same arguments give the same positions, with any workers."""
    variant = Variant(size=size)
    job = {"positions": series, "version": golf_env.__version__} | variant.as_stored()
    file = CachedResults(f"positions-{digest(job)}.jsonl", job) if size == "full" else None
    taken = set(excluded)
    by_stock = np.zeros(variant.shape.stock + 1, int)
    parts: list[Labelled] = []
    for text in do_job(_items(variant, series), workers, file):
        offered = Labelled.from_tensors(safetensors.numpy.load(base64.b64decode(text)))
        parts.append(offered.at(_picked(offered, taken, by_stock)))
        progress(min(by_stock.sum() / count, 1))
        if by_stock.sum() >= count:
            break

    # In a random order, the first so many are a fair sample of them all.
    order = _generator(variant, series, "order").permutation(count)
    return Labelled.concatenate(parts).at(order)


def _generator(variant: Variant, series: str, purpose: object) -> np.random.RandomState:
    """Numpy has frozen this generator's streams."""
    return np.random.RandomState(list(f"{variant.key} {series} {purpose}".encode()))


def _items(variant: Variant, series: str) -> Iterator[Item]:
    step = _LAYOUTS_PER_TASK[variant.size]
    for first in itertools.count(0, step):
        layouts = range(first, first + step)
        bound = int(memory_bound(_dealt(variant, series, layouts).seen()).max())
        work = partial(_offer, variant, series, layouts)
        yield Item(f"layouts from {first}", work, PROCESS_BYTES + bound)


def _dealt(variant: Variant, series: str, layouts: Collection[int]) -> Batch:
    """Deal the layouts from names that no seed of the env and no numbered deal has."""
    batch = Batch(len(layouts), Settings(variant))
    batch.generators[:] = hashed(f"{variant.key} positions {series} {n}".encode() for n in layouts)
    batch.deal(np.ones(len(layouts), bool))
    return batch


def _player(name: str, variant: Variant, seed: int) -> Agent:
    """Return an agent of the mix.

    The test sets never change, and their trained players had the features of each set's own size.
    """
    if name not in ("ppo", "expert@0"):
        return load(BUILT_IN + name, seed=seed, size=variant.size)
    path = shipped_weights(name.removesuffix("@0"), variant)
    config = replace(read_metadata(path)["config"], size=variant.size)
    return trained_agent(read_weights(path)[0], config, variant, budget=0)


def _offer(variant: Variant, series: str, layouts: range) -> str:
    """Return the telling positions of these layouts, as text.

    Each layout's positions are in a random order.
    """
    rng = _generator(variant, series, layouts.start)
    played = []
    for name in MIX:
        batch = _dealt(variant, series, np.repeat(layouts, _GAMES_EACH).tolist())
        stock_seed, agent_seed = rng.randint(2**31, size=2, dtype=np.int64).tolist()
        batch.shuffle_stock(np.ones(len(batch.games), bool), stock_seed)
        agent = _player(name, variant, agent_seed)
        with threadpool_limits(1):
            _, actions = play_games(agent, name, batch.games, Settings(variant, count_cards=True))
        played.append(Moves.replayed(batch.games, actions, variant))
    moves = Moves.concatenate(played)
    players = np.repeat(np.arange(len(MIX), dtype=np.int8), [len(own.actions) for own in played])

    rows = rng.permutation(np.flatnonzero(moves.masks.sum(axis=1) > 1))
    rows = rows[np.argsort(moves.games[rows] // _GAMES_EACH, kind="stable")]
    seen = moves.seen.at(rows)
    groups = moves.games[rows] // _GAMES_EACH

    starts = _dealt(variant, series, layouts).seen()
    scores = score_groups(starts, seen, groups, variant, SCORES["win"])
    values, is_telling = _settled(np.where(moves.masks[rows], as_value(scores, "win"), np.nan))
    offered = Labelled(seen, values, (layouts.start + groups).astype(np.int32), players[rows])
    tensors = offered.at(is_telling).as_tensors()
    return base64.b64encode(safetensors.numpy.save(tensors)).decode()


def _settled(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the values with their ties made exact, and whether each position is telling.

    A position is telling if it tells agents apart, and there is no doubt about what is best in it.
    """
    best = np.nanmax(values, axis=1, keepdims=True)
    values = np.where(values >= best * TIE, best, values).astype(np.float32)
    gaps = np.nanmax(values, axis=1, keepdims=True).astype(float) - values
    is_doubtful = ((gaps > 0) & (gaps < _MIN_GAP)).any(axis=1)
    return values, (gaps >= MIN_LOSS).any(axis=1) & ~is_doubtful


def _picked(offered: Labelled, taken: set[bytes], by_stock: np.ndarray) -> np.ndarray:
    """Pick each layout's new positions, at the sizes of stock that have had the fewest so far.

    The picked positions are added to `taken`, and counted in `by_stock`.
    """
    keys = offered.keys()
    stocks = offered.seen.stock.tolist()
    picked = []
    for _, rows in itertools.groupby(range(len(keys)), offered.layouts.__getitem__):
        one_each = {stocks[row]: row for row in rows if keys[row] not in taken}
        for stock in sorted(one_each, key=by_stock.__getitem__)[:MAX_PER_LAYOUT]:
            picked.append(one_each[stock])
            taken.add(keys[one_each[stock]])
            by_stock[stock] += 1
    return np.array(picked, int)
