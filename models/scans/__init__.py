"""A picture of a signature becomes ink: the centre lines of its strokes."""
