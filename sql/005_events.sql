-- The id is the commit order, and the feed's cursor.
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL,
    -- Both NULL for an endpoint's test, which is in no feed. The artifact's row may be gone.
    workspace_id INTEGER,
    artifact_id INTEGER,
    kind TEXT NOT NULL,
    tags TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    -- Once the artifact is deleted: 'due' while a delivery still needs the text, then 'done'.
    erasure TEXT,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_workspace ON events (workspace_id);
CREATE INDEX events_by_artifact ON events (artifact_id);
CREATE INDEX events_to_erase ON events (id) WHERE erasure = 'due';

CREATE TABLE endpoints (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    -- NULL once deleted; the row stays until its deliveries have been pruned.
    workspace_id INTEGER REFERENCES workspaces,
    public_id TEXT NOT NULL UNIQUE,
    kinds TEXT NOT NULL,
    tags TEXT NOT NULL,
    share_types TEXT NOT NULL,
    format TEXT NOT NULL,
    -- NULL while enabled.
    disabled_reason TEXT,
    consecutive_failures INTEGER NOT NULL DEFAULT 0,
    made_by_token INTEGER NOT NULL,
    description TEXT NOT NULL,
    url TEXT NOT NULL,
    -- The signing secrets and custom headers, encrypted. NULL once the key has been reset.
    sealed BLOB,
    created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX endpoints_by_workspace ON endpoints (workspace_id);

CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    endpoint_id INTEGER NOT NULL REFERENCES endpoints,
    event_id INTEGER NOT NULL REFERENCES events,
    artifact_id INTEGER,
    lane TEXT NOT NULL,
    format TEXT NOT NULL,
    status TEXT NOT NULL,
    -- NULL unless it is pending and no earlier delivery holds it back.
    due_at INTEGER,
    created_at INTEGER NOT NULL,
    -- A JSON array.
    attempts TEXT NOT NULL DEFAULT '[]'
) STRICT;
CREATE INDEX deliveries_by_status ON deliveries (endpoint_id, status);
CREATE INDEX deliveries_by_event ON deliveries (event_id);
CREATE INDEX deliveries_due ON deliveries (endpoint_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX deliveries_pending ON deliveries (endpoint_id, artifact_id, lane) WHERE status = 'pending';

-- An endpoint's attempts, counted by the hour. The slot is the hour of the week, so a week's rows are written over.
CREATE TABLE endpoint_hours (
    endpoint_id INTEGER NOT NULL REFERENCES endpoints ON DELETE CASCADE,
    slot INTEGER NOT NULL,
    hour INTEGER NOT NULL,
    succeeded INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    duration_ms INTEGER NOT NULL,
    PRIMARY KEY (endpoint_id, slot)
) STRICT, WITHOUT ROWID;

-- A known text under the encryption key, which tells a wrong key from the right one.
CREATE TABLE key_check (sealed BLOB NOT NULL) STRICT;
