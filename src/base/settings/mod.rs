//! The server's settings, each read from `CAIRN_` and its name. `docs/settings.md` describes them.

mod providers;
mod values;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use ipnet::IpNet;
use url::Url;

pub use self::providers::{EmailPattern, Protocol, Provider, is_protected};
pub use self::values::{Allowed, ApiToken, Secret, is_loopback};
use super::words::{parse_switch, split_list};

#[derive(Debug, thiserror::Error)]
#[error("CAIRN_{name}: {problem}")]
pub struct SettingError {
    pub name: &'static str,
    pub problem: String,
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub http_addr: SocketAddr,
    /// The public origin, with no final slash. Empty until `listening_on`, unless it was given.
    pub base_url: String,
    pub data_dir: PathBuf,
    pub encryption_key: Option<Secret<[u8; 32]>>,
    pub api_tokens: Vec<ApiToken>,
    pub outbound_urls: Vec<Secret<Url>>,
    pub outbound_secret: Option<Secret<String>>,
    pub outbound_queue: usize,
    pub delivery_helpers: usize,
    pub outbound_allow: Vec<Allowed>,
    pub retry_schedule: Vec<Duration>,
    pub log_retention: Duration,
    pub approval_reactions: Vec<String>,
    pub default_ttl: Duration,
    pub max_ttl: Duration,
    pub session_ttl: Duration,
    pub reap_interval: Duration,
    pub max_upload_bytes: u64,
    pub preview_max_bytes: u64,
    pub rate_per_second: u32,
    pub rate_burst: u32,
    pub trusted_proxies: Vec<IpNet>,
    pub redaction: bool,
    pub providers: Vec<Provider>,
    pub enrollment_allow: Vec<EmailPattern>,
    pub dev_login_password: Option<Secret<String>>,
    pub dev_insecure_bearer_auth: bool,
}

impl Settings {
    /// Reads every setting through `lookup`, which is given its full name.
    pub fn read(lookup: &dyn Fn(&str) -> Option<String>) -> Result<Self, SettingError> {
        let source = Source(lookup);
        let max_ttl = source.or("MAX_TTL", "30d", values::duration)?;
        let default_ttl = source.optional("DEFAULT_TTL", values::duration)?;
        let settings = Self {
            http_addr: source.or("HTTP_ADDR", "127.0.0.1:8080", values::address)?,
            base_url: source.optional("BASE_URL", values::origin)?.unwrap_or_default(),
            data_dir: source.data_dir()?,
            encryption_key: source.optional("ENCRYPTION_KEY", values::key)?,
            api_tokens: source.list("API_TOKENS", "", values::api_token)?,
            outbound_urls: source.list("OUTBOUND_WEBHOOK_URLS", "", values::target_url)?,
            outbound_secret: source.optional("OUTBOUND_WEBHOOK_SECRET", values::secret)?,
            outbound_queue: source.or("OUTBOUND_QUEUE", "4096", values::within(1, 1_000_000))?,
            delivery_helpers: source.or("DELIVERY_HELPERS", "256", values::within(0, 4096))?,
            outbound_allow: source.list("OUTBOUND_ALLOW", "", values::allowed)?,
            retry_schedule: source.list("RETRY_SCHEDULE", "1s,4s,1m,5m,30m,2h", values::duration)?,
            log_retention: source.or("LOG_RETENTION", "14d", values::duration)?,
            approval_reactions: source.list("APPROVAL_REACTIONS", "👍,✅,✔️", values::emoji)?,
            default_ttl: default_ttl.unwrap_or(max_ttl.min(Duration::from_hours(7 * 24))),
            max_ttl,
            session_ttl: source.or("SESSION_TTL", "30d", values::duration)?,
            reap_interval: source.or("REAP_INTERVAL", "1m", values::duration)?,
            max_upload_bytes: source.or("MAX_UPLOAD_BYTES", "67108864", values::within(1, 1 << 38))?,
            preview_max_bytes: source.or("PREVIEW_MAX_BYTES", "5242880", values::within(0, 1 << 30))?,
            rate_per_second: source.or("RATE_PER_SECOND", "200", values::within(0, 1_000_000))?,
            rate_burst: source.or("RATE_BURST", "2000", values::within(0, 100_000_000))?,
            trusted_proxies: source.list("TRUSTED_PROXIES", "", values::network)?,
            redaction: source.switch("REDACTION", true)?,
            providers: providers::read(&source)?,
            enrollment_allow: source.list("ENROLLMENT_ALLOW", "", EmailPattern::parse)?,
            dev_login_password: source.optional("DEV_LOGIN_PASSWORD", values::secret)?,
            dev_insecure_bearer_auth: source.switch("DEV_INSECURE_BEARER_AUTH", false)?,
        };
        settings.check_together()?;
        Ok(settings)
    }

    /// Fills in what only the bound socket can tell, such as the port when 0 was asked for.
    pub fn listening_on(mut self, address: SocketAddr) -> Self {
        self.http_addr = address;
        if self.base_url.is_empty() {
            self.base_url = values::origin(&format!("http://{address}")).unwrap_or_default();
        }
        self
    }

    pub fn is_https(&self) -> bool {
        self.base_url.starts_with("https:")
    }

    fn check_together(&self) -> Result<(), SettingError> {
        let refuse = |name, problem: &str| Err(SettingError { name, problem: problem.into() });
        if self.base_url.is_empty() && self.http_addr.ip().is_unspecified() {
            return refuse(
                "BASE_URL",
                "is needed when listening on every interface; set it to the address that people open, \
                 such as http://cairn.lan:8080",
            );
        }
        if self.default_ttl > self.max_ttl {
            return refuse("DEFAULT_TTL", "is longer than CAIRN_MAX_TTL");
        }
        let local =
            self.http_addr.ip().is_loopback() && (self.base_url.is_empty() || values::is_loopback(&self.base_url));
        let only_local = "lets anyone in, so both CAIRN_HTTP_ADDR and CAIRN_BASE_URL must be on loopback";
        match (local, &self.dev_login_password, self.dev_insecure_bearer_auth) {
            (false, Some(_), _) => refuse("DEV_LOGIN_PASSWORD", only_local),
            (false, _, true) => refuse("DEV_INSECURE_BEARER_AUTH", only_local),
            _ => Ok(()),
        }
    }
}

/// A blank value counts as unset, as compose files and templates leave them.
struct Source<'a>(&'a dyn Fn(&str) -> Option<String>);

impl Source<'_> {
    fn text(&self, name: &str) -> Option<String> {
        (self.0)(&format!("CAIRN_{name}")).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    fn optional<T>(
        &self,
        name: &'static str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Option<T>, SettingError> {
        self.text(name).map(|text| parse(&text)).transpose().map_err(|problem| SettingError { name, problem })
    }

    fn or<T>(
        &self,
        name: &'static str,
        default: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, SettingError> {
        parse(self.text(name).as_deref().unwrap_or(default)).map_err(|problem| SettingError { name, problem })
    }

    /// A bad entry is named by its position, as its text may be a secret.
    fn list<T>(
        &self,
        name: &'static str,
        default: &str,
        parse: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Vec<T>, SettingError> {
        self.or(name, default, |list| {
            let entries = split_list(list).zip(1..);
            entries
                .map(|(entry, position)| parse(entry).map_err(|problem| format!("entry {position}: {problem}")))
                .collect()
        })
    }

    fn switch(&self, name: &'static str, default: bool) -> Result<bool, SettingError> {
        let parse = |text: &str| parse_switch("the value", text).map_err(|violation| violation.message);
        Ok(self.optional(name, parse)?.unwrap_or(default))
    }

    fn data_dir(&self) -> Result<PathBuf, SettingError> {
        let folder = self.text("DATA_DIR").map(PathBuf::from).or_else(|| Some(dirs::data_dir()?.join("cairn")));
        folder.ok_or(SettingError { name: "DATA_DIR", problem: "is needed, as this user has no home folder".into() })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use proptest::prelude::*;

    use super::*;

    fn read(name: &str, value: &str) -> Result<String, SettingError> {
        let lookup = |wanted: &str| {
            (wanted == name).then(|| value.into()).or_else(|| (wanted == "CAIRN_DATA_DIR").then(|| "data".into()))
        };
        Settings::read(&lookup).map(|settings| format!("{settings:?}"))
    }

    /// Every setting but the address, for which a name would be looked up.
    fn names() -> Vec<String> {
        let asked = RefCell::new(Vec::new());
        Settings::read(&|name| (asked.borrow_mut().push(name.to_owned()), None).1).ok();
        asked.into_inner().into_iter().filter(|name| name != "CAIRN_HTTP_ADDR").collect()
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_value_is_taken_or_refused_by_name_and_stray_space_changes_nothing(
            name in proptest::sample::select(names()),
            value in r"([0-9]{1,22}|[-.,:/@* é]|ms|[dhmM]|years|https?://|127\.0\.0\.1|localhost|ON|human){0,6}",
        ) {
            let outcome = read(&name, &value).map_err(|error| error.to_string());
            prop_assert!(outcome.as_ref().err().is_none_or(|error| error.starts_with("CAIRN_")));
            prop_assert_eq!(read(&name, &format!(" {value}\r\n")).map_err(|error| error.to_string()), outcome);
        }
    }
}
