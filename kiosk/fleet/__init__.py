"""Many terminals that share their logs through a PostgreSQL hub, which they do not trust."""
