"""The pen's movement as time functions, and their alignment."""
