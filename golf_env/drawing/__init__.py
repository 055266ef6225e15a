"""Every picture of the game: text, the env's frames, replays and the playable window."""
