"""The shipped weights and exact values."""

from pathlib import Path

from golf_env.variant import Variant

DATA = Path(__file__).parent


def shipped_weights(learner: str, variant: Variant) -> Path:
    """Each rule set has one network, which was trained on the full size with free draws."""
    return DATA / f"{learner}-{Variant(variant.rules).key}.safetensors"
