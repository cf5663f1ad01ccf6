"""What staff do with signers: enrol, import, suspend and erase them. It lies above `visits`."""
