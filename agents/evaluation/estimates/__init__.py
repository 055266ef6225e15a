"""Statistics: intervals, luck, and what perfect play achieves."""
