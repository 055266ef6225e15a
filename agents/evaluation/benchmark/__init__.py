"""The benchmark: agents play the same deals, and are scored."""
