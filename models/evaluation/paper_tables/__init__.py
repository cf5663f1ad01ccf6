"""The two papers' experiments, run again on a pen corpus."""
