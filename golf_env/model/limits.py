"""What the model refuses: observations that no game could show, and results too big for memory."""

import math
from typing import Any

from golf_env.masks import game_of
from golf_env.observations import Observations, batch_shape
from golf_env.system.memory import check_memory
from golf_env.variant import Variant

_BYTES_A_ROW = 700  # at the peak
# This many rows always fit. Making them takes little longer than asking the system for its memory.
_FEW_ROWS = 100_000


def check_rows(count: int) -> None:
    if count > _FEW_ROWS:
        check_memory(count * _BYTES_A_ROW, f"a result of at least {count:,} rows")


def checked_observations(
    obs: Any, game: dict[str, Any]
) -> tuple[Observations, Variant, tuple[int, ...]]:
    """Return the observations as a batch, their game, and their `batch_shape`."""
    batch = batch_shape(obs)
    check_rows(math.prod(batch))
    seen = Observations.checked(obs, batch, with_unseen="unseen" in obs)
    return seen, game_of(seen, game), batch
