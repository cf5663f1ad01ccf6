"""The replay check: whether a signature is a copy of an earlier one."""
