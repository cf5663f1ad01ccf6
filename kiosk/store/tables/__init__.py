"""The tables beside the log: the subjects, and what belongs to this terminal alone."""
