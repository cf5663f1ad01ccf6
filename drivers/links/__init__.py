"""How bytes travel between a pad and us."""
