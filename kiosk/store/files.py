"""The files of a data folder."""

DATABASE = "store.db"
MASTER_KEY = "master.key"
# What was chosen to keep the master key: a `Place`.
KEY_PLACE = "key-place"
# Written last when a store is made, so it also tells a lost store from one that never was.
PUBLIC_KEY = "terminal.pem"
# Kept outside the database, so that a restore still learns of them when it is ruined.
ERASURES = "erasures.jsonl"
# Only beside the backups.
ERASED_IDS = "erased-ids.txt"
SCRATCH = "scratch"
