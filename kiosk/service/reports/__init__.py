"""A period's figures, worked out from the log alone. docs/reports.md says what counts as what."""
