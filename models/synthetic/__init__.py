"""Made-up signers, for the demo, the tests and training the encoder."""
