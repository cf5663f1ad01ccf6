"""`import`: who is in a folder or a table of signature files, and enrolling them."""
