"""Corpora, protocols, error rates and reports."""
