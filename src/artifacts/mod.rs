//! Artifacts and bundles: storing, finding, sharing and removing them.

pub mod access;
mod artifact;
pub mod blobs;
mod describe;
mod draft;
mod files;
mod follow;
mod ids;
mod intake;
mod list;
mod member_names;
mod publish;
mod remove;
mod sharing;
pub mod tags;
mod upload;

pub use artifact::{Artifact, ReviewState, Visibility};
pub use blobs::Blobs;
pub use describe::{Described, get};
pub use draft::{Draft, Plan};
pub use files::{
    Documents, File, Opened, Selection, document, members, open, open_described, read_extent, write_extent, write_zip,
};
pub use follow::Follower;
pub use ids::parse_id;
pub use list::{BinFilter, Listing, bin, waiting_for};
pub use publish::{Stored, publish};
pub use remove::{delete, reap};
pub use sharing::{release, retain, rotate, set_ttl, set_visibility};
pub use upload::{Upload, bundle as stored_bundle};
