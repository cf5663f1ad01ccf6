"""Turns a view into pixels. `painter.py` is the way in."""
