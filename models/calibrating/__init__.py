"""Fits the fusion and its thresholds on signatures with known answers."""
