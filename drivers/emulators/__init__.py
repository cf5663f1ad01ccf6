"""Pads in software, which speak the same bytes as real ones."""
