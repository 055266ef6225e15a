"""The window's dialogs, and the parts that they are made of."""
