-- The hub's tables. Terminals check all that they read here, so nothing rests on these rules but
-- progress. A released format is never edited.

CREATE SCHEMA sigkiosk;

-- One row. Every writer locks it until it commits, so positions become visible in order, and a
-- reader that has passed a position has missed nothing before it.
CREATE TABLE sigkiosk.hub (format integer NOT NULL, position bigint NOT NULL, decrees integer NOT NULL);
INSERT INTO sigkiosk.hub VALUES (1, 0, 0);

CREATE TABLE sigkiosk.decrees (number integer PRIMARY KEY, signed bytea NOT NULL);
CREATE TABLE sigkiosk.applications (terminal text PRIMARY KEY, signed bytea NOT NULL);
CREATE TABLE sigkiosk.chains (terminal text PRIMARY KEY, sequence bigint NOT NULL, hash text NOT NULL);
CREATE TABLE sigkiosk.erased (subject text PRIMARY KEY);

CREATE TABLE sigkiosk.contacts (
    terminal text PRIMARY KEY,
    version text NOT NULL,
    seen timestamptz NOT NULL,
    sequence bigint NOT NULL,
    position bigint NOT NULL,
    forked boolean NOT NULL
);

CREATE TABLE sigkiosk.events (
    position bigint PRIMARY KEY,
    terminal text NOT NULL,
    sequence bigint NOT NULL,
    epoch integer NOT NULL,
    subject text NOT NULL,
    header bytea NOT NULL,
    body bytea,
    UNIQUE (terminal, sequence)
);
CREATE INDEX ON sigkiosk.events (subject);
-- Ciphertext does not compress.
ALTER TABLE sigkiosk.events ALTER body SET STORAGE EXTERNAL;

-- Writes are single calls, so a terminal whose line drops never holds the lock.
-- False means that the caller's view is out of date, and that nothing was written.
CREATE FUNCTION sigkiosk.append_events(
    known_decrees integer, chain text, after_sequence bigint, after_hash text, last_hash text,
    key_epoch integer, subjects text[], headers bytea[], bodies bytea[],
    tombstones text[], deleted text[]
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    state sigkiosk.hub;
    ending sigkiosk.chains;
BEGIN
    SELECT * INTO state FROM sigkiosk.hub FOR UPDATE;
    SELECT * INTO ending FROM sigkiosk.chains WHERE terminal = chain;
    IF state.decrees <> known_decrees OR coalesce(ending.sequence, 0) <> after_sequence
        OR ending.hash <> after_hash THEN
        RETURN false;
    END IF;

    INSERT INTO sigkiosk.erased SELECT unnest(tombstones) ON CONFLICT DO NOTHING;
    INSERT INTO sigkiosk.events
    SELECT state.position + n, chain, after_sequence + n, key_epoch, subject, header,
        CASE WHEN (SELECT true FROM sigkiosk.erased e WHERE e.subject = sent.subject) IS NULL
            THEN body END
    FROM unnest(subjects, headers, bodies) WITH ORDINALITY AS sent (subject, header, body, n);

    IF cardinality(tombstones) > 0 THEN
        UPDATE sigkiosk.events SET body = NULL WHERE subject = ANY (tombstones) AND body IS NOT NULL;
    END IF;
    IF cardinality(deleted) > 0 THEN
        UPDATE sigkiosk.events SET body = NULL FROM unnest(deleted) AS id
        WHERE terminal = split_part(id, ':', 1) AND sequence = split_part(id, ':', 2)::bigint;
    END IF;

    INSERT INTO sigkiosk.chains VALUES (chain, after_sequence + cardinality(headers), last_hash)
    ON CONFLICT (terminal) DO UPDATE SET sequence = excluded.sequence, hash = excluded.hash;
    UPDATE sigkiosk.hub SET position = position + cardinality(headers);
    NOTIFY sigkiosk;
    RETURN true;
END $$;

CREATE FUNCTION sigkiosk.append_decree(next_number integer, decree bytea)
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE sigkiosk.hub SET decrees = next_number WHERE decrees = next_number - 1;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    INSERT INTO sigkiosk.decrees VALUES (next_number, decree);
    NOTIFY sigkiosk;
    RETURN true;
END $$;
