"""The learned encoder: pen motion as a run of vectors, to be compared by time warping."""
