"""Who may act on the terminal: staff with their PINs, and programs with their tokens."""
