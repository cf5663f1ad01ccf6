"""One file for each kind of pad: its greeting, and its bytes as pen samples."""
