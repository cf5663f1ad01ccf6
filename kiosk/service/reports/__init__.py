"""A period's figures, worked out from the log alone. docs/audit.md says what counts as what."""
