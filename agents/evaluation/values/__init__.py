"""The exact value of each move that agents made, which reviews and skills are worked out from."""
