"""The review: the exact value of each move that an agent made."""
