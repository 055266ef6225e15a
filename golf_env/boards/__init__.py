"""Boards: what one is, its files, the numbered deals, and how a game starts from them."""
