"""Pen strokes as data, and their time base."""
