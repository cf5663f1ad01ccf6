"""Signers: the record, and all that compares ink with their references."""
