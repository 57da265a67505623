CREATE TABLE artifacts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    public_id TEXT NOT NULL UNIQUE,
    workspace_id INTEGER NOT NULL REFERENCES workspaces,
    share_type TEXT NOT NULL,
    title TEXT,
    visibility TEXT NOT NULL,
    tags TEXT NOT NULL,
    actor_id TEXT NOT NULL,
    actor_kind TEXT NOT NULL,
    channel TEXT NOT NULL,
    on_behalf_of TEXT,
    model TEXT,
    created_at INTEGER NOT NULL,
    -- NULL while retained.
    expires_at INTEGER,
    -- A run has no blob of its own, and no checksum until it is closed.
    blob_id INTEGER,
    file_name TEXT,
    size INTEGER NOT NULL,
    media_type TEXT NOT NULL,
    is_text INTEGER NOT NULL,
    checksum TEXT,
    review_state TEXT NOT NULL DEFAULT 'none',
    -- Row ids. They outlive the rows, which is safe as ids are never reused.
    revises INTEGER,
    revised_by INTEGER,
    reaction_count INTEGER NOT NULL DEFAULT 0,
    comment_count INTEGER NOT NULL DEFAULT 0,
    pin_count INTEGER NOT NULL DEFAULT 0,
    was_retained INTEGER NOT NULL DEFAULT 0,
    was_rotated INTEGER NOT NULL DEFAULT 0,
    -- How many secrets were masked and by which rules, as JSON. NULL if none was.
    redactions TEXT
) STRICT;
CREATE INDEX artifacts_by_workspace ON artifacts (workspace_id);
CREATE INDEX artifacts_by_type ON artifacts (workspace_id, share_type);
CREATE INDEX artifacts_by_review ON artifacts (workspace_id, review_state, id) WHERE review_state != 'none';
CREATE INDEX artifacts_by_expiry ON artifacts (expires_at);

CREATE TABLE artifact_tags (
    workspace_id INTEGER NOT NULL,
    tag TEXT NOT NULL,
    artifact_id INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, tag, artifact_id)
) STRICT, WITHOUT ROWID;

-- A bundle's files lie end to end in its blob.
CREATE TABLE bundle_members (
    artifact_id INTEGER NOT NULL REFERENCES artifacts ON DELETE CASCADE,
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    share_type TEXT NOT NULL,
    media_type TEXT NOT NULL,
    is_text INTEGER NOT NULL,
    checksum TEXT NOT NULL,
    blob_offset INTEGER NOT NULL,
    size INTEGER NOT NULL,
    PRIMARY KEY (artifact_id, position)
) STRICT, WITHOUT ROWID;

-- Chunk n of blob b has the id b * 2^20 + n. Every chunk but a blob's last is 512 KiB.
CREATE TABLE chunks (
    id INTEGER PRIMARY KEY,
    data BLOB NOT NULL
) STRICT;

-- Blobs that nothing refers to: uploads still under way, and leftovers that await the sweep.
CREATE TABLE loose_blobs (id INTEGER PRIMARY KEY) STRICT;

CREATE TRIGGER loosen_artifact_blob AFTER DELETE ON artifacts WHEN old.blob_id IS NOT NULL BEGIN
    INSERT OR IGNORE INTO loose_blobs VALUES (old.blob_id);
END;

-- The removed ids of artifacts that were once retained, with enough to tell who may learn of that.
CREATE TABLE gone_artifacts (
    public_id TEXT PRIMARY KEY,
    workspace_id INTEGER NOT NULL,
    visibility TEXT NOT NULL
) STRICT, WITHOUT ROWID;
