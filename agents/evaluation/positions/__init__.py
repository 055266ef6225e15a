"""Labelled positions: making them, the sets that ship, and scoring on them."""
