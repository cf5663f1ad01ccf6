"""The encrypted SQLite store: keys, the signed log, and backups. It knows no rules.

Start at `store.py`, whose transactions give the rest. `log/log.py` says how the log works, and
`connections.py` who waits for whom.
"""
