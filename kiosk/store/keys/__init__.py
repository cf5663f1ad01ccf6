"""The keys: the master key, one key for each subject, and the terminal's signing key."""
