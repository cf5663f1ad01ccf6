"""Backups and restores, and the withdrawals that a restore must not undo."""
