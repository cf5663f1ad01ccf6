"""Bytes from a pad become pen samples."""
