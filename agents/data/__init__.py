"""The shipped weights, exact values and reference curves."""

from pathlib import Path

from golf_env.variant import Variant

DATA = Path(__file__).parent
MEMORY_RUNGS = ("ppo-graph-blind", "ppo-graph-gru")  # these references have a figure of their own
_PPO = ("ppo-mlp", *MEMORY_RUNGS, "ppo-graph", "ppo-ends")
REFERENCES = (*_PPO, "dqn-mlp", "td-mlp", "td-graph-blind", "td-graph")
# The env steps that the protocol allows on each size.
BUDGETS = {"tiny": 1_000_000, "small": 1_000_000, "medium": 3_000_000, "full": 10_000_000}


def shipped_weights(learner: str, variant: Variant) -> Path:
    """Each rule set has one network, which was trained on the full size with free draws."""
    return DATA / f"{learner}-{Variant(variant.rules).key}.safetensors"


def reference_files(name: str, variant: Variant) -> list[Path]:
    """Return a curve's file for each seed. They are for standard rules with free draws."""
    return sorted((DATA / "references" / variant.size).glob(f"{name}-[0-9]*.json"))
