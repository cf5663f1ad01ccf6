"""The tables. A released step is never edited: a change is a new step at the end."""

APPLICATION_ID = 0x5349474B  # "SIGK"

_FIRST = (
    # SQLite leaves stale copies behind when it moves rows between pages, even with secure_delete.
    # Rows here are only appended, or overwritten at the same size, so a key never moves.
    "CREATE TABLE keys (slot INTEGER PRIMARY KEY, wrapped BLOB NOT NULL) STRICT",
    """CREATE TABLE subjects (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL,
        slot INTEGER NOT NULL UNIQUE,
        bucket INTEGER,
        name BLOB,
        state BLOB
    ) STRICT""",
    "CREATE INDEX subjects_by_name ON subjects (kind, bucket)",
    """CREATE TABLE events (
        position INTEGER PRIMARY KEY,
        terminal TEXT NOT NULL,
        sequence INTEGER NOT NULL,
        clock INTEGER NOT NULL,
        previous TEXT NOT NULL,
        kind TEXT NOT NULL,
        version INTEGER NOT NULL,
        subject TEXT NOT NULL,
        utc TEXT NOT NULL,
        zone TEXT NOT NULL,
        trusted INTEGER NOT NULL,
        payload_sha256 TEXT NOT NULL,
        signature TEXT NOT NULL,
        UNIQUE (terminal, sequence)
    ) STRICT""",
    "CREATE INDEX events_by_subject ON events (subject)",
    "CREATE TABLE payloads (position INTEGER PRIMARY KEY, sealed BLOB NOT NULL) STRICT",
    # The tables below belong to this terminal alone.
    "CREATE TABLE local (name TEXT PRIMARY KEY, sealed BLOB NOT NULL) STRICT",
    """CREATE TABLE derived (
        subject TEXT NOT NULL,
        name TEXT NOT NULL,
        stamp TEXT NOT NULL,
        sealed BLOB NOT NULL,
        PRIMARY KEY (subject, name)
    ) STRICT""",
    """CREATE TABLE visits (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        subject TEXT,
        status TEXT NOT NULL,
        position INTEGER NOT NULL,
        retry_hash BLOB UNIQUE,
        reference_hash BLOB,
        sealed BLOB
    ) STRICT""",
    "CREATE INDEX visits_by_subject ON visits (subject)",
    "CREATE INDEX visits_by_status ON visits (status)",
    "CREATE INDEX visits_by_reference ON visits (reference_hash)",
    # When each run of other terminals' events came, since their running times mean nothing here.
    """CREATE TABLE arrivals (
        last_position INTEGER PRIMARY KEY,
        first_position INTEGER NOT NULL,
        running_ms INTEGER NOT NULL
    ) STRICT""",
    """CREATE TABLE milestones (
        running_hour INTEGER NOT NULL,
        trusted_day INTEGER NOT NULL,
        position INTEGER NOT NULL,
        running_ms INTEGER NOT NULL,
        trusted_ms INTEGER,
        PRIMARY KEY (running_hour, trusted_day)
    ) STRICT, WITHOUT ROWID""",
)

MIGRATIONS: list[tuple[str, ...]] = [_FIRST]
