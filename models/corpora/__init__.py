"""Corpora of signatures, the protocols that draw on them, and error rates."""
