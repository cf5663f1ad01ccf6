"""A signature becomes a score. No device, screen or database."""
