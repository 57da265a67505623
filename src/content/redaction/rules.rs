//! The formats that are known. `docs/redaction.md` lists them.
//!
//! To keep the scan linear, a pattern may fail only within a fixed length, or before its own prefix could recur.

/// What the match of a rule's pattern is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// With its prefix, the secret.
    Token,
    /// A label, and as its first group the secret.
    Labelled,
    /// The same, where the group may be any word.
    Credential,
    /// A user, a password and a host, as three groups.
    UserInfo,
    /// The line that a private key follows.
    KeyHeader,
}

pub struct Rule {
    pub name: &'static str,
    pub shape: Shape,
    /// The search for these is several times faster while there are at most 64 in all, of three bytes or more.
    pub prefixes: &'static [&'static str],
    /// What follows the prefix. Classes are ASCII.
    pub pattern: &'static str,
}

const fn rule(name: &'static str, shape: Shape, prefixes: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { name, shape, prefixes, pattern }
}

const fn token(name: &'static str, prefixes: &'static [&'static str], pattern: &'static str) -> Rule {
    rule(name, Shape::Token, prefixes, pattern)
}

/// What stands between a name and its value in a header, a settings file, JSON or a call, and then the value.
macro_rules! assigned {
    ($value:literal) => {
        concat!(r#"[\\"'`\]]{0,8}[ \t]{0,32}(?:=>|:=|[:=,])[ \t]{0,32}(?:\\{0,7}["'`]|\[){0,3}"#, $value)
    };
}

pub const RULES: &[Rule] = &[
    token("cairn-token", &["cairn_"], r"(?:pat|at|rt|ses|inv)_[[:alnum:]]{40,}"),
    token("webhook-secret", &["whsec_"], r"[[:alnum:]+/]{32,}={0,2}"),
    token("age-key", &["AGE-SECRET-KEY-"], r"(?:PQ-)?1[0-9A-Z]{58,}"),
    token("anthropic-key", &["sk-ant-"], r"[\w-]{40,}"),
    token("aws-access-key", &["AKIA", "ASIA"], r"[A-Z0-9]{16}\b"),
    rule(
        "aws-secret-key",
        Shape::Labelled,
        &["secret_access_key", "SECRET_ACCESS_KEY", "ecretAccessKey"],
        assigned!(r"([[:alnum:]+/]{40,})"),
    ),
    rule("azure-storage-key", Shape::Labelled, &["AccountKey="], r"([[:alnum:]+/]{86}==)"),
    token("digitalocean-token", &["dop_v1_", "doo_v1_", "dor_v1_"], r"[0-9a-f]{64,}"),
    rule("discord-webhook", Shape::Labelled, &["/webhooks/"], r"\d{17,20}/([\w-]{60,})"),
    token("docker-token", &["dckr_"], r"[po]at_[\w-]{27,}"),
    token(
        "github-token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],
        r"[[:alnum:]]{36,}|\d{1,12}_eyJ[\w-]{16,}(?:\.[\w-]+){0,2}",
    ),
    token("github-token", &["github_pat_"], r"\w{70,}"),
    token(
        "gitlab-token",
        &[
            "glpat-", "gldt-", "glrt-", "gloas-", "glptt-", "glcbt-", "glagent-", "glrtr-", "glft-", "glimt-",
            "glsoat-", "glffct-",
        ],
        r"eyJ[\w-]{17,}(?:\.[\w-]+){0,2}|[\w-]{20,}(?:(?:\.[0-9a-z]{2})?\.[0-9a-z]{9}\b)?",
    ),
    token("google-api-key", &["AIza"], r"[\w-]{35,}"),
    token("google-oauth", &["GOCSPX-"], r"[\w-]{28,}"),
    token("google-oauth", &["ya29."], r"(?:[a-z]\.)?[\w-]{50,}"),
    token("huggingface-token", &["hf_"], r"[[:alnum:]]{34,}"),
    token("npm-token", &["npm_"], r"[[:alnum:]]{36,}"),
    token("openai-key", &["sk-"], r"(?:proj|svcacct|service|admin|None)-[\w-]{40,}|[[:alnum:]]{32,}"),
    token("openrouter-key", &["sk-or-v1-"], r"[0-9a-f]{64,}"),
    token("pypi-token", &["pypi-"], r"AgE[\w-]{82,}"),
    token("sendgrid-key", &["SG."], r"[\w-]{20,24}\.[\w-]{39,}"),
    token("slack-token", &["xox"], r"(?:e\.xox)?[abeoprs]-\d{1,16}-[[:alnum:]-]{18,}"),
    token("slack-token", &["xapp-"], r"\d-[[:alnum:]-]{40,}"),
    rule(
        "slack-webhook",
        Shape::Labelled,
        &["hooks.slack.com/"],
        r"(?:services|triggers|workflows)/(?:[0-9A-Z]{8,20}/){2,3}([[:alnum:]]{23,})",
    ),
    token("stripe-key", &["sk_live_", "rk_live_", "sk_test_", "rk_test_"], r"[[:alnum:]]{24,}"),
    token("tailscale-key", &["tskey-"], r"[a-z]{3,8}-\w{8,24}-\w{20,}"),
    token("vault-token", &["hvs.", "hvb."], r"[\w-]{90,}|[[:alnum:]]{24}\b"),
    rule("private-key", Shape::KeyHeader, &["BEGIN "], r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"),
    // The same in base64, as Kubernetes keeps it: the headers of PKCS #8, RSA, EC and OpenSSH keys.
    token(
        "private-key",
        &["LS0tLS1CRUdJTiB"],
        r"(?:QUklWQVRF|SU0EgUFJJVkFUR|FQyBQUklWQVRF|PUEVOU1NIIFBSSVZBVE)[[:alnum:]+/]{100,}={0,2}",
    ),
    rule(
        "url-password",
        Shape::UserInfo,
        &["://"],
        r#"([[:graph:]&&[^:/?#"'`<>\[\]\\]]*):([[:^space:]&&[:^cntrl:]&&[^/"'`<>\\]]+)@([\w\[$\{][\w.-]{0,253})"#,
    ),
    rule(
        "authorization-header",
        Shape::Credential,
        &["uthorization", "UTHORIZATION"],
        assigned!(r"(?i:(?:bearer|basic|token|bot|api-?key)[ \t]{1,8})?([\w.~+/|-]{7,}[\w+/-]={0,2})"),
    ),
    rule(
        "authorization-header",
        Shape::Credential,
        &["x-api-key", "X-Api-Key", "X-API-Key", "X-API-KEY"],
        assigned!(r"([\w.~+/-]{7,}[\w+/-]={0,2})"),
    ),
];
