"""The solver that sees the stock's order."""
