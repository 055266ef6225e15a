"""Check a Stable-Baselines3 model against its own record of its last training games.

A zip does not say which wrappers its model trained under. But without a wrapper that matters, the
model plays far worse than its record says. The record is `ep_success_buffer`, which says which
games were won. Under a `Monitor`, `ep_info_buffer` also says how long each game was.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from golf_agents.players.loading.sb3_inputs import OWN_ACT
from golf_agents.players.origin import Origin
from golf_agents.players.playing import play_games
from golf_env.batch import Batch
from golf_env.boards.deal_lists import looks_like_deals
from golf_env.cards import ACTIONS, FULL
from golf_env.errors import InputError
from golf_env.rules import RULES
from golf_env.settings import Settings
from golf_env.variant import Variant

_FEWEST_GAMES = 10
_TRIAL_GAMES = 200
# A model wins far less if it has under this share of its wins, and chance seldom does that.
_SHARE_OF_WINS = 1 / 3
_BY_CHANCE = 3e-4
# Its games are far shorter if they are so by both this many standard errors and this many cards.
_ERRORS = 4
_SHARE_OF_CARDS = 0.08


class _Exploring:
    """Plays as DQN does in training, which now and then takes any action."""

    def __init__(self, agent: Any, rate: float) -> None:
        self._agent = agent
        self._rate = rate
        self._rng = np.random.default_rng(0)

    def act(self, obs: Mapping[str, Any], mask: np.ndarray) -> np.ndarray:
        explores = self._rng.random(len(mask)) < self._rate
        any_actions = self._rng.integers(ACTIONS, size=len(mask))
        return np.where(explores, any_actions, self._agent.act(obs, mask))


def check_record(agent: Any, name: str, facts: Mapping[str, Any], sizes: Sequence[str]) -> None:
    """Refuse a model that cannot play as well as its record in any game that it may be from.

    `sizes` are those that could have shown the model its last observation. If it plays as recorded
    only on another size than its label's, that size joins its origin.
    """
    origin: Origin = agent.golf_origin
    wins = np.array(facts.get("ep_success_buffer") or (), bool)
    # With masks, each step draws or plays a card. So a shorter game has played fewer cards.
    episodes = (facts.get("ep_info_buffer") or ()) if agent.takes_masks else ()
    lengths = np.array([episode["l"] for episode in episodes])
    has_record = len(lengths) >= _FEWEST_GAMES or (len(wins) >= _FEWEST_GAMES and wins.any())
    # The label has only the names of starts that are boards, so they cannot be played again.
    if not (has_record and origin.variants and all(map(looks_like_deals, origin.starts))):
        return

    faults = []
    for variant, starts in _possible_games(origin, sizes):
        outcomes = _trial(agent, name, variant, starts, facts.get("exploration_rate"))
        fault = _wins_far_less(wins, outcomes) or _plays_far_fewer_cards(lengths, outcomes, variant)
        if not fault:
            agent.also_trained_on(variant)
            return
        faults.append(fault)
    raise InputError(
        f"{name} {faults[0]} at the end of its training, so a wrapper must have changed its mask, "
        f"actions or observations; {OWN_ACT}"
    )


def _possible_games(origin: Origin, sizes: Sequence[str]) -> Iterator[tuple[Variant, list[str]]]:
    """Yield each game with its starts, the likeliest first.

    A model keeps the label of its first env, and may have been given another env since.
    """
    labelled = sorted((each for each in origin.variants if each.size in sizes), key=str)
    if origin.starts:
        yield from ((variant, sorted(origin.starts)) for variant in labelled)
    forced_play = all(variant.forced_play for variant in origin.variants)
    others = [Variant(size=size, forced_play=forced_play) for size in sizes]
    others += [Variant(rules, forced_play) for rules in RULES if FULL.name in sizes]
    yield from ((variant, []) for variant in dict.fromkeys([*labelled, *others]))


def _trial(
    agent: Any, name: str, variant: Variant, starts: list[str], exploration_rate: float | None
) -> np.ndarray:
    """Play as in training, and return each game's OUTCOME."""
    settings = Settings(variant, count_cards=True, illegal=agent.golf_origin.illegal)
    batch = Batch(_TRIAL_GAMES, settings, starts or None)
    everyone = np.ones(_TRIAL_GAMES, bool)
    batch.seed(range(_TRIAL_GAMES), everyone)
    batch.deal(everyone)
    player = agent.under(variant)
    player = player.sampling() if exploration_rate is None else _Exploring(player, exploration_rate)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)  # `torch.manual_seed` would seed every device too
        outcomes, _ = play_games(player, name, batch.games, settings)
    return outcomes


def _wins_far_less(recorded: np.ndarray, outcomes: np.ndarray) -> str | None:
    wins = outcomes["strokes"] == 0
    if len(recorded) < _FEWEST_GAMES or wins.mean() >= _SHARE_OF_WINS * recorded.mean():
        return None
    # Fisher's exact test: the chance that the trial gets so few of all the wins.
    all_wins = int(recorded.sum() + wins.sum())
    ways = sum(
        math.comb(len(wins), own) * math.comb(len(recorded), all_wins - own)
        for own in range(int(wins.sum()) + 1)
    )
    if ways / math.comb(len(wins) + len(recorded), all_wins) > _BY_CHANCE:
        return None
    return f"wins {wins.mean():.0%} of games here, but won {recorded.mean():.0%}"


def _plays_far_fewer_cards(
    recorded: np.ndarray, outcomes: np.ndarray, variant: Variant
) -> str | None:
    """On the full size, a model seldom wins often enough for its wins to show anything."""
    size = variant.shape
    if len(recorded) < _FEWEST_GAMES or recorded.max() > FULL.cards + FULL.stock:
        return None
    lengths = size.cards - outcomes["strokes"].astype(int) + outcomes["draws"]
    variance = max(recorded.var(ddof=1), lengths.var())
    error = math.sqrt(variance / len(recorded) + lengths.var() / len(lengths))
    if recorded.mean() - lengths.mean() <= max(_ERRORS * error, _SHARE_OF_CARDS * size.cards):
        return None
    return f"makes {lengths.mean():.0f} moves a game here, but made {recorded.mean():.0f}"
