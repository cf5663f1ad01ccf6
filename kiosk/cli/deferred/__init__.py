"""The work of the commands whose libraries take up to a second to load.

Such a command declares its options one folder up, and imports its module here only once they
have been parsed. So its `--help` and its usage errors come at once.
"""
