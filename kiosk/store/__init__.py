"""The encrypted SQLite store: keys, the signed log, and backups. It knows no rules."""
