"""The 512 x 256 picture of a signature, and the blobs in it."""
