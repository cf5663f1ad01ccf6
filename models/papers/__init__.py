"""The two published pipelines: blob perimeters with HMMs, and seven features with a GA."""
