//! Webhooks: the operator's instance targets and each workspace's endpoints, on one delivery engine.

mod chat;
mod client;
mod destination;
pub mod endpoints;
mod engine;
mod formats;
mod guard;
pub mod health;
mod input;
pub mod log;
pub mod replay;
mod reset;
pub mod signing;
mod vault;
mod whole_requests;

pub use client::Attempt;
pub use engine::Engine;
pub use formats::Format;
pub use input::EndpointInput;
pub use reset::reset_key;
pub use vault::Vault;

use self::client::Client;
use self::guard::Guard;
use crate::base::error::{Error, Result};
use crate::base::settings::Settings;
use crate::db::{Db, Folder};

pub struct Webhooks {
    vault: Vault,
    to_instance_targets: Client,
    to_endpoints: Client,
}

impl Webhooks {
    pub fn open(settings: &Settings, folder: &Folder, db: &Db) -> Result<Self> {
        let guard = Guard::for_instance_targets(&settings.outbound_allow);
        for (url, position) in settings.outbound_urls.iter().zip(1..) {
            let refused =
                |refusal| Error::Conflict(format!("CAIRN_OUTBOUND_WEBHOOK_URLS: entry {position}: {refusal}"));
            guard.check_literal(&url.0).map_err(refused)?;
        }
        Ok(Self {
            vault: Vault::open(settings, folder, db)?,
            to_instance_targets: Client::new(guard, client::INSTANCE_TIMEOUT, settings),
            to_endpoints: Client::new(
                Guard::for_endpoints(&settings.outbound_allow),
                client::ENDPOINT_TIMEOUT,
                settings,
            ),
        })
    }
}
