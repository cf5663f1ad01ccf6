"""Draws views with pygame, and turns touches, keys and pen taps into events."""
