"""Many terminals that share their logs through a PostgreSQL hub, which they do not trust.

This package carries, encrypts and checks events and the roster. It reaches the store only through
`kiosk.service.replication.replica.Replica`. Start with the head of `exchange.py`.
"""
