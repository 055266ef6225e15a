"""What the window keeps on disk: the record, and unfinished games."""
