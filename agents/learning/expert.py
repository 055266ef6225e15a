"""The expert's learner: self-play fills a replay memory, and torch fits the value network to it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from golf_agents.learning.end_network import EndNetwork
from golf_agents.learning.learner import Progress, restore_torch_state, torch_state, usable_device
from golf_agents.learning.self_play import Samples, self_play
from golf_agents.networks.end_features import END_SIZE, EndFeatures
from golf_agents.networks.end_net import head_start, strokes_of
from golf_agents.networks.summary import SUMMARY_SIZE, summaries
from golf_agents.networks.value_net import ValueNet
from golf_agents.storage.config import ExpertConfig
from golf_agents.storage.tensor_files import Tensors
from golf_env.batch import Batch
from golf_env.cards import COLUMNS, DEPTH, RANKS
from golf_env.errors import InputError
from golf_env.settings import Settings
from golf_env.system.memory import check_memory
from golf_env.variant import Variant

_SECOND_WIDTH = 32
_SMALLEST_FUTURES = 1_000_000  # among any sixteen games, some game's future shrinks to this size
_BYTES_REMEMBERED = 200  # for each sample, with its copies in a checkpoint


def symmetries(variant: Variant) -> np.ndarray:
    """Return the turns and mirror images of the deck's ranks that the rules allow: int8 (k, 14)."""
    plays = (variant.adjacency[:, None] >> np.arange(RANKS + 1)) & 1
    count = variant.shape.ranks
    allowed = []
    for way in (1, -1):
        for turn in range(count):
            moved = (turn + way * np.arange(count)) % count + 1
            ranks = np.array([0, *moved, *range(count + 1, RANKS + 1)])
            if (plays[np.ix_(ranks, ranks)] == plays).all():
                allowed.append(ranks)
    return np.array(allowed, np.int8)


class ExpertLearner:
    def __init__(self, config: ExpertConfig) -> None:
        self._config = config
        batch_bytes = 16 * (config.width + 1000) * max(config.batch_size, 16 * config.games)
        need = _BYTES_REMEMBERED * config.memory + batch_bytes
        check_memory(need, "a run with this memory, batch_size and width")

        self._device = usable_device(config.device)
        torch.manual_seed(config.seed)
        self._adjacency = config.variant.adjacency
        self._features = EndFeatures(self._adjacency) if config.network == "matching" else None
        inputs = SUMMARY_SIZE + (END_SIZE if self._features else 0)
        self._network = EndNetwork(inputs, config.width, _SECOND_WIDTH, outputs=2)
        if self._features:
            self._network.whiten(config.variant)
        self._network.to(self._device)
        self._optimizer = torch.optim.AdamW(
            self._network.parameters(), weight_decay=config.weight_decay, fused=True
        )

        self._symmetries = symmetries(config.variant)
        self._dealer = Batch(config.games, Settings(config.variant))
        self._memory = Samples(
            np.zeros((config.memory, COLUMNS, DEPTH), np.int8),
            np.zeros((config.memory, RANKS), np.int8),
            np.zeros((config.memory, 2), np.float32),
        )
        self._remembered = 0

    def warm_up(self) -> None:
        exact_size = min(self._config.exact_size, 1) * _SMALLEST_FUTURES
        trial = replace(self._config, games=16, memory=100, exact_size=exact_size)
        ExpertLearner(trial).advance(0, 0.0)

    def advance(self, seed: int, share_left: float) -> Progress:
        config = self._config
        rng = np.random.default_rng(seed)
        self._dealer.generators[:] = rng.integers(2**64, size=config.games, dtype=np.uint64)
        self._dealer.deal(np.ones(config.games, bool))
        net = ValueNet(self.weights(), config, config.variant)
        samples, strokes, moves = self_play(
            net, self._dealer.seen(), self._dealer.stock_ranks(), config, rng
        )

        unfinished = samples.tableau.any(axis=(1, 2))
        steps = int(unfinished.sum())
        rows = (self._remembered + np.arange(steps)) % config.memory
        for kept, new in zip(self._memory, samples, strict=True):
            kept[rows] = new[unfinished]
        self._remembered += steps

        for group in self._optimizer.param_groups:
            group["lr"] = config.learning_rate * share_left
        batches = max(1, round(config.replays * steps / config.batch_size))
        losses = [self._fit(self._recall(rng)) for _ in range(batches)]
        return Progress(steps, moves, strokes, {"train/loss": float(np.mean(losses))})

    def _recall(self, rng: np.random.Generator) -> Samples:
        """Pick a minibatch, and relabel each position's ranks by one of the rules' symmetries."""
        filled = min(self._remembered, self._config.memory)
        rows = rng.integers(filled, size=self._config.batch_size)
        maps = self._symmetries[rng.integers(len(self._symmetries), size=len(rows))]
        tableau, unseen, target = (part[rows] for part in self._memory)
        games = np.arange(len(rows))[:, None]
        relabelled = np.empty_like(unseen)
        relabelled[games, maps[:, 1:] - 1] = unseen
        return Samples(maps[games[..., None], tableau], relabelled, target)

    def logits(self, batch: Samples) -> torch.Tensor:
        stocks = batch.unseen.sum(axis=1, dtype=np.int8)
        rows = summaries(batch.tableau, batch.unseen, self._adjacency)
        if self._features:
            rows = np.hstack([self._features(batch.tableau, batch.unseen, stocks), rows])
        start = torch.as_tensor(head_start(strokes_of(batch.tableau), stocks), device=self._device)
        return self._network(torch.as_tensor(rows, device=self._device)) + start

    def _fit(self, batch: Samples) -> float:
        logits = self.logits(batch)
        targets = torch.as_tensor(batch.target.clip(max=1), device=self._device)
        loss = nn.functional.binary_cross_entropy_with_logits(logits, targets)
        self._optimizer.zero_grad()
        loss.backward()
        self._optimizer.step()
        return loss.item()

    def weights(self) -> Tensors:
        return self._network.weights()

    def state(self) -> Tensors:
        memory = {
            f"memory/{name}": part[: self._remembered]
            for name, part in self._memory._asdict().items()
        }
        memory["remembered"] = np.array([self._remembered])
        return torch_state(self._network, self._optimizer) | memory

    def restore(self, state: Tensors) -> None:
        restore_torch_state(self._network, self._optimizer, state)
        self._remembered = int(state["remembered"][0])
        if len(state["memory/target"]) != min(self._remembered, self._config.memory):
            raise InputError("the checkpoint's replay memory does not match the run's config.json")
        for name, part in self._memory._asdict().items():
            part[: self._remembered] = state[f"memory/{name}"]

    def export(self, folder: Path, terms: dict) -> None:
        """No other library reads this network."""
