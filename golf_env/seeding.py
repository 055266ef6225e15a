"""Seeds, and an `np_random` whose state holds what the kernel deals from."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from golf_env.errors import InputError, check_whole

_SEED_GAP = 2**128


def hashed(names: Iterable[bytes]) -> np.ndarray:
    """Return the uint64 from which the kernel deals, for each name."""
    digests = b"".join([hashlib.blake2b(name, digest_size=8).digest() for name in names])
    return np.frombuffer(digests, "<u8").astype(np.uint64)


def _seed_states(seeds: Iterable[int]) -> np.ndarray:
    return hashed([b"%d" % seed for seed in seeds])


def game_seeds(seed: int, count: int) -> range:
    """Return a seed for each game of a batch. Game 0 has the seed itself.

    The other games' seeds lie so far apart that no other batch's seed comes near them.
    """
    return range(seed, seed + count * _SEED_GAP, _SEED_GAP)


def generator_state(seed: int) -> int:
    return int(_seed_states([check_whole("seed", seed, 0)])[0])


class PCG64(np.random.PCG64):
    """numpy's generator, whose `state` has one more key, `deals`.

    That key holds the kernel's generator for each game. numpy requires a state to bear its class's
    name, so this class keeps the name of numpy's class.
    """

    deals: np.ndarray | None = None

    @property
    def state(self) -> Any:
        return super().state | ({} if self.deals is None else {"deals": self.deals.tolist()})

    @state.setter
    def state(self, state: Any) -> None:
        deals = np.array(state["deals"], np.uint64, ndmin=1) if "deals" in state else None
        np.random.PCG64.state.__set__(self, state)  # type: ignore[attr-defined]
        self.deals = deals

    def __reduce__(self) -> Any:
        return PCG64, (self.seed_seq,), self.state

    def __setstate__(self, state: Any) -> None:
        self.state = state


class Seeded:
    """Gymnasium's `np_random` and `np_random_seed`, for an env of `_game_count` games.

    The games' deals follow these two properties.
    """

    _game_count = 1
    _np_random: np.random.Generator | None
    _np_random_seed: int | None

    def _seed(self, seed: int | None) -> None:
        sequence = np.random.SeedSequence(None if seed is None else check_whole("seed", seed, 0))
        first: Any = sequence.entropy
        bits = PCG64(sequence)
        bits.deals = _seed_states(game_seeds(first, self._game_count))
        self._np_random = np.random.Generator(bits)
        self._np_random_seed = first

    def _seed_each(self, states: dict[int, int]) -> None:
        """Give some games a `generator_state`, and leave the other games' states as they are."""
        deals = self._generators()
        bits = PCG64()
        if isinstance(self.np_random.bit_generator, np.random.PCG64):
            bits.state = self.np_random.bit_generator.state
        deals[list(states)] = list(states.values())
        bits.deals = deals
        self.np_random = np.random.Generator(bits)

    def _generators(self) -> np.ndarray:
        """Return the uint64 states to deal from.

        If the user has set a generator of their own, each call draws new states from it.
        """
        rng = self._np_random or self.np_random
        deals = getattr(rng.bit_generator, "deals", None)
        if deals is None:
            return rng.integers(2**64, size=self._game_count, dtype=np.uint64)
        if deals.shape != (self._game_count,):
            raise InputError(
                f"np_random has the state of {deals.size} games, not of {self._game_count}"
            )
        return deals

    @property
    def np_random(self) -> np.random.Generator:
        if self._np_random is None:
            self._seed(None)
        assert self._np_random is not None
        return self._np_random

    @np_random.setter
    def np_random(self, value: np.random.Generator) -> None:
        self._np_random = value
        self._np_random_seed = -1

    @property
    def np_random_seed(self) -> int:
        if self._np_random_seed is None:
            self._seed(None)
        assert self._np_random_seed is not None
        return self._np_random_seed
