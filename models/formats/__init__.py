"""Signature files: one module per format, chosen by extension in `files`."""
