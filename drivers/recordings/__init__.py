"""What a pad sent, kept in a file and played again."""
