"""Which skill an agent lacks: choosing the card, knowing when to stop, or remembering."""
