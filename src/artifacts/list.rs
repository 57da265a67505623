//! The Bin: a workspace's artifacts, newest first.

use super::artifact::select_artifacts;
use super::{Artifact, Described, ReviewState, tags};
use crate::app::App;
use crate::base::clock::Time;
use crate::base::error::{Result, Violations};
use crate::base::paging::{Page, Paged};
use crate::base::words::non_blank;
use crate::content::ShareType;
use crate::db::{Connection, Query};
use crate::identity::{Person, Principal, Scope};
use crate::search;

/// Every filter that is given must match.
#[derive(Debug, Default)]
pub struct BinFilter {
    pub tags: Vec<String>,
    pub share_type: Option<String>,
    pub review_state: Option<String>,
    /// Words to search for. Each artifact then comes with a snippet.
    pub query: Option<String>,
}

/// The artifacts that a caller's Bin holds under its filters. A search shows nothing but these.
pub struct Listing {
    pub(crate) workspace: i64,
    pub(crate) tags: Vec<String>,
    pub(crate) share_type: Option<ShareType>,
    state: Option<ReviewState>,
    now: Time,
    walks_type: bool,
}

/// The conditions of every listing, after the tables and the bounds that choose its index.
macro_rules! select_matching {
    ($source:literal, $newest_first:literal) => {
        select_artifacts!(
            $source,
            " AND coalesce(a.expires_at > ?3, 1) AND coalesce(a.share_type = ?4, 1) AND coalesce(a.review_state = ?5, 1)
             AND NOT EXISTS (SELECT 1 FROM json_each(?6) WHERE instr(',' || a.tags || ',', ',' || value || ',') = 0) ",
            $newest_first,
            " LIMIT ?7"
        )
    };
}

pub fn bin(app: &App, caller: &Principal, filter: &BinFilter, page: Page) -> Result<Paged<Described>> {
    caller.require(Scope::ArtifactsRead)?;
    let mut violations = Violations::default();
    let tags = tags::normalise(&filter.tags, &mut violations);
    let share_type =
        non_blank(filter.share_type.as_deref()).and_then(|text| violations.check(ShareType::parse("share_type", text)));
    let state = non_blank(filter.review_state.as_deref())
        .and_then(|text| violations.check(ReviewState::parse("review_state", text)));
    violations.finish()?;

    app.db.read(|db| {
        let (workspace, now) = (caller.workspace().id, app.clock.now());
        let mut listing = Listing { workspace, tags, share_type, state, now, walks_type: share_type.is_some() };
        listing.choose_shortest_walk(db)?;
        let Some(text) = non_blank(filter.query.as_deref()) else {
            let found = listing.before(db, page.before(), page.fetch())?;
            return Ok(page.of(describe_all(app, db, caller, found)?, |described| described.artifact.row));
        };
        let Paged { items, next_cursor } = search::find(app, db, &listing, text, page)?;
        let describe = |(artifact, snippet)| {
            Ok(Described { snippet: Some(snippet), ..Described::new(app, db, Some(caller), artifact)? })
        };
        Ok(Paged { items: items.into_iter().map(describe).collect::<Result<_>>()?, next_cursor })
    })
}

impl Listing {
    /// The newest of those below this row.
    pub(crate) fn before(&self, db: &Connection, row: i64, limit: usize) -> Result<Vec<Artifact>> {
        let sql = match self.state {
            Some(state) if state != ReviewState::None => select_matching!(
                "artifacts a INDEXED BY artifacts_by_review
                 WHERE a.workspace_id = ?1 AND a.review_state = ?5 AND a.review_state != 'none' AND a.id < ?2",
                "ORDER BY a.id DESC"
            ),
            _ if self.walks_type => select_matching!(
                "artifacts a INDEXED BY artifacts_by_type WHERE a.workspace_id = ?1 AND a.share_type = ?4 AND a.id < ?2",
                "ORDER BY a.id DESC"
            ),
            _ if !self.tags.is_empty() => select_matching!(
                "artifact_tags t CROSS JOIN artifacts a ON a.id = t.artifact_id
                 WHERE t.workspace_id = ?1 AND t.tag = ?6 ->> 0 AND t.artifact_id < ?2",
                "ORDER BY t.artifact_id DESC"
            ),
            _ => select_matching!(
                "artifacts a INDEXED BY artifacts_by_workspace WHERE a.workspace_id = ?1 AND a.id < ?2",
                "ORDER BY a.id DESC"
            ),
        };
        let tags = serde_json::json!(self.tags).to_string();
        db.all(sql, (self.workspace, row, self.now, self.share_type, self.state, tags, limit), Artifact::read)
    }

    /// The listing walks the artifacts of its type or of its first tag, so that should be the rarest of them.
    fn choose_shortest_walk(&mut self, db: &Connection) -> Result<()> {
        const WITH_TAG: &str =
            "SELECT count(*) FROM (SELECT 1 FROM artifact_tags WHERE workspace_id = ? AND tag = ? LIMIT 2000)";
        const OF_TYPE: &str =
            "SELECT count(*) FROM (SELECT 1 FROM artifacts WHERE workspace_id = ? AND share_type = ? LIMIT 2000)";
        if self.tags.len() + usize::from(self.walks_type) > 1 {
            let count = |(index, tag)| Ok((db.value::<u64>(WITH_TAG, (self.workspace, tag))?, index));
            let counts = self.tags.iter().enumerate().map(count).collect::<Result<Vec<_>>>()?;
            let (fewest, rarest) = counts.into_iter().min().unwrap_or_default();
            self.tags.swap(0, rarest);
            self.walks_type = self.walks_type && db.value::<u64>(OF_TYPE, (self.workspace, self.share_type))? < fewest;
        }
        Ok(())
    }
}

/// The newest pending reviews that this person can decide, in all their workspaces.
pub fn waiting_for(app: &App, person: Person<'_>, limit: usize) -> Result<Vec<Described>> {
    let sql = select_artifacts!(
        "memberships m CROSS JOIN artifacts a INDEXED BY artifacts_by_review ON a.workspace_id = m.workspace_id
         WHERE m.user_id = ?1 AND a.review_state = 'pending' AND a.review_state != 'none' AND coalesce(a.expires_at > ?2, 1)
         AND coalesce((SELECT max(user_id = ?1) FROM named_reviewers WHERE artifact_id = a.id), 1)
         ORDER BY a.id DESC LIMIT ?3"
    );
    app.db.read(|db| {
        describe_all(app, db, &person, db.all(sql, (person.user_id(), app.clock.now(), limit), Artifact::read)?)
    })
}

fn describe_all(app: &App, db: &Connection, viewer: &Principal, artifacts: Vec<Artifact>) -> Result<Vec<Described>> {
    artifacts.into_iter().map(|artifact| Described::new(app, db, Some(viewer), artifact)).collect()
}
