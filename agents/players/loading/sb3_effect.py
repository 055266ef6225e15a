"""Check a model by its effect: it must play here about as well as at the end of its training.

A zip does not record its wrappers. But a wrapper that matters makes the model play far worse
without it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from golf_agents.players.playing import play_games
from golf_env.batch import Batch
from golf_env.errors import InputError
from golf_env.settings import Settings
from golf_env.variant import Variant

_FEWEST_GAMES = 10
_TRIAL_GAMES = 200
# A model plays "far worse" if its strokes rise by both this many standard errors and this share of
# the cards.
_ERRORS = 4
_SHARE_OF_CARDS = 0.08
_WINS_MISSED = 0.3


def check_effect(
    sampler: Any, name: str, label: Mapping[str, Any], facts: Mapping[str, Any]
) -> None:
    """Raise an error if the model plays far worse here than in the last games of its training.

    `sampler` plays as in training, by drawing each action from the policy. `label` is the label of
    the env that it trained on.
    """
    then = np.array(label.get("endings", ()))
    own_wins = list(facts.get("ep_success_buffer") or ())
    if len(then) < _FEWEST_GAMES or not own_wins:
        return
    # If the model's own record is far worse than the env's, then the env's games are older, or are
    # another player's.
    if np.mean(own_wins) < np.mean(then == 0) - _WINS_MISSED:
        return

    settings = Settings(Variant(**label["variant"]), count_cards=True)
    batch = Batch(_TRIAL_GAMES, settings)
    everyone = np.ones(_TRIAL_GAMES, bool)
    batch.seed(range(_TRIAL_GAMES), everyone)
    batch.deal(everyone)
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)  # `torch.manual_seed` would seed every device too
        outcomes, _ = play_games(sampler.under(settings.variant), name, batch.games, settings)

    now = outcomes["strokes"]
    error = np.sqrt(max(then.var(ddof=1), now.var()) / len(then) + now.var() / len(now))
    allowed_rise = max(_ERRORS * error, _SHARE_OF_CARDS * settings.variant.shape.cards)
    if now.mean() - then.mean() > allowed_rise:
        raise InputError(
            f"{name} leaves {now.mean():.1f} strokes here, but left {then.mean():.1f} at the end "
            "of its training, so a wrapper must have changed its mask, actions or observations. "
            "Give it an act(obs, mask) that makes the same change"
        )
