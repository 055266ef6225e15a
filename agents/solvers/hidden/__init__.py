"""The solver for a stock whose order is unknown."""
