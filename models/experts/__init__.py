"""Each expert compares one aspect of a signature with a signer's references."""
