//! Every secret here is made at run time, so that the project holds nothing like one.

use std::convert::Infallible;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use proptest::collection::vec;
use proptest::prelude::*;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use super::rules::RULES;
use super::*;

/// A rule and a text. `<a40>` is 40 random characters of a class, and `«»` are around what must be masked.
const SAMPLES: &[(&str, &str)] = &[
    ("cairn-token", "«cairn_pat_<a40>»"),
    ("cairn-token", "/setup#«cairn_inv_<a40>»"),
    ("webhook-secret", "«whsec_<h64>»"),
    ("age-key", "«AGE-SECRET-KEY-1<U58>»"),
    ("anthropic-key", "«sk-ant-api03-<u93>AA»"),
    ("aws-access-key", "«AKIA<U16>»"),
    ("aws-secret-key", "aws_secret_access_key = «<b40>»"),
    ("aws-secret-key", r#""SecretAccessKey": "«<b40>»""#),
    ("azure-storage-key", "AccountName=a;AccountKey=«<b86>==»;"),
    ("digitalocean-token", "«dop_v1_<h64>»"),
    ("discord-webhook", "https://discord.com/api/webhooks/<d18>/«<u68>»"),
    ("discord-webhook", "https://discord.com/api/v10/webhooks/<d19>/«<u68>»"),
    ("docker-token", "«dckr_pat_<u27>»"),
    ("github-token", "«ghp_<a36>»."),
    ("github-token", "«ghs_<d6>_eyJ<u40>.<u90>.<u86>»."),
    ("github-token", "«github_pat_<a22>_<a59>»"),
    ("github-token", "https://«gho_<a36>»:x-oauth-basic@github.com"),
    ("github-token", r"a\n«ghp_<a36>»"),
    ("github-token", "token%3D«ghp_<a36>»"),
    ("gitlab-token", "«glpat-<u20>»."),
    ("gitlab-token", "«glpat-<u50>.01.<h9>»"),
    ("gitlab-token", "«glcbt-eyJ<u40>.<u90>.<u86>»"),
    ("gitlab-token", "«glrtr-<u20>»"),
    ("gitlab-token", "feed_token=«glft-<h64>-<d5>»"),
    ("gitlab-token", "«glimt-<a25>» "),
    ("gitlab-token", "«glsoat-<u20>»"),
    ("gitlab-token", "«glffct-<u20>»"),
    ("google-api-key", "?key=«AIza<u35>»&"),
    ("google-oauth", "«GOCSPX-<u28>»"),
    ("google-oauth", "«ya29.<u150>»"),
    ("huggingface-token", "«hf_<a34>»"),
    ("npm-token", ":_authToken=«npm_<a36>»"),
    ("openai-key", "«sk-proj-<u156>»"),
    ("openai-key", "密钥«sk-<a48>»。"),
    ("openai-key", "«sk-None-<a48>»"),
    ("openai-key", "«sk-service-ci-<a48>»"),
    ("openrouter-key", "«sk-or-v1-<h64>»"),
    ("pypi-token", "«pypi-AgE<u150>»"),
    ("sendgrid-key", "«SG.<u22>.<u43>»"),
    ("sendgrid-key", "«SG.<u20>.<u39>»"),
    ("slack-token", "«xoxb-<d11>-<a18>»"),
    ("slack-token", "«xoxo-<d10>-<d10>-<d10>-<h10>»"),
    ("slack-token", "«xoxb-<d12>-<d13>-<a24>»"),
    ("slack-token", "«xapp-1-<U11>-<d13>-<h64>»"),
    ("slack-webhook", "https://hooks.slack.com/services/T<U9>/B<U10>/«<a24>»"),
    ("slack-webhook", "https://hooks.slack.com/workflows/T<U9>/A<U10>/<d18>/«<a23>»"),
    ("stripe-key", "«sk_live_<a99>»"),
    ("tailscale-key", "«tskey-auth-<a17>-<a33>»"),
    ("tailscale-key", "«tskey-api-<a12>-<a9>_<a22>»"),
    ("vault-token", "«hvs.<u90>»"),
    ("private-key", "-----BEGIN PRIVATE KEY-----\n«<b64>»\n-----END PRIVATE KEY-----\nthe rest"),
    ("private-key", "-----BEGIN EC PRIVATE KEY-----\r\n  «<b64>»\r\n  «<b64>»\r\n  «<b6>==»\r\n  -----END"),
    ("private-key", r#""-----BEGIN PRIVATE KEY-----\n«<b30>\/<b33>»\n«<b64>»\n«<b20>»\n-----END PRIVATE KEY-----\n""#),
    ("private-key", "+-----BEGIN OPENSSH PRIVATE KEY-----\n+«<b70>»\n+«<b70>»\n+«<b12>»\n+-----END"),
    ("private-key", "1001\t-----BEGIN RSA PRIVATE KEY-----\n1002\t«<b64>»\n1003\t«<b8>»\n1004\t-----END"),
    ("private-key", "-----BEGIN RSA PRIVATE KEY-----\nDEK-Info: AES-128-CBC,<h32>\n\n«<b64>»\n«<b64>»\n(cut)"),
    ("private-key", "-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n«<b64>»\n«<b64>»\n«<b16>»\n«=<b4>»\n-----END"),
    ("private-key", "-----BEGIN PRIVATE KEY----- «<b64>» «<b64>» «<b24>» -----END PRIVATE KEY-----"),
    ("private-key", "client-key-data: «LS0tLS1CRUdJTiBFQyBQUklWQVRF<b200>»"),
    ("url-password", "postgres://app:«<a12>»@db.lan:5432/app"),
    ("url-password", "mysql://root:«hunter<d1>»@localhost"),
    ("url-password", "amqp://me:«secret<d3>»@queue.lan"),
    ("url-password", "redis://:«<a4>@é#<a6>»@[::1]"),
    ("url-password", "smtp://me@mail.lan:«Tr0ub<a3>%263»@mail.lan"),
    ("authorization-header", "-H 'Authorization: Bearer «eyJ<u20>.<u40>.<a43>»'"),
    ("authorization-header", r#"{\"authorization\":\"token «<h40>»\"}"#),
    ("authorization-header", r#".header("Proxy-Authorization", "Basic «YWxpY2U6<e16>»")"#),
    ("authorization-header", "X-Api-Key: «<h32>»"),
];

/// Gives the text as sent, and as it should be stored.
fn fill(sample: &str, random: &mut SmallRng) -> (String, String) {
    let letters: Vec<char> = ('0'..='9').chain('a'..='z').chain('A'..='Z').collect();
    let mut parts = sample.split('<');
    let mut filled = parts.next().unwrap().to_owned();
    for (spec, rest) in parts.map(|part| part.split_once('>').unwrap()) {
        let class = match &spec[..1] {
            "d" => letters[..10].to_vec(),
            "h" => letters[..16].to_vec(),
            "U" => [&letters[2..8], &letters[36..]].concat(),
            "u" => [&letters[..], &['-', '_']].concat(),
            "b" => [&letters[..], &['/']].concat(),
            _ => letters.clone(),
        };
        let drawn: String = (0..spec[1..].parse().unwrap()).map(|_| class.choose(random).unwrap()).collect();
        filled += &if spec.starts_with('e') { BASE64_STANDARD.encode(drawn) } else { drawn };
        filled += rest;
    }
    let masked = filled.split(['«', '»']).enumerate().map(|(index, part)| if index % 2 == 1 { MASK } else { part });
    (filled.replace(['«', '»'], ""), masked.collect())
}

fn mask(text: &str) -> (String, Redactions) {
    let (mut text, mut redactor) = (text.to_owned(), Redactor::new(true));
    redactor.mask(&mut text);
    (text, redactor.found)
}

#[test]
fn each_format_is_masked_once_and_for_good() {
    let mut random = SmallRng::seed_from_u64(1);
    for (rule, sample) in SAMPLES.iter().cycle().take(SAMPLES.len() * 40) {
        let (sent, stored) = fill(sample, &mut random);
        let found = Redactions { count: 1, rules: [rule.to_string()].into() };
        assert_eq!(mask(&sent), (stored.clone(), found), "{sent}");
        assert_eq!(mask(&stored), (stored.clone(), Redactions::default()));
    }
}

#[test]
fn each_rule_has_a_sample_and_is_in_the_manual() {
    for rule in RULES {
        let is_its_own = |(name, text): &(&str, &str)| {
            *name == rule.name && rule.prefixes.iter().any(|prefix| text.contains(prefix))
        };
        assert!(SAMPLES.iter().any(is_its_own), "{:?}", rule.prefixes);
        assert!(include_str!("../../../docs/redaction.md").contains(&format!("`{}`", rule.name)), "{}", rule.name);
    }
    assert!(RULES.iter().map(|rule| rule.prefixes.len()).sum::<usize>() <= 64);
}

#[test]
fn one_secret_does_not_hide_another() {
    for sample in [
        "https://«ghp_<a36>»:«<a20>»@github.com",
        "-----BEGIN PRIVATE KEY-----\n«<b64>»\n«<b64>»\n«sk-proj-<a9>_<a50>_<a30>»\n",
    ] {
        let (sent, stored) = fill(sample, &mut SmallRng::seed_from_u64(1));
        assert_eq!(mask(&sent).0, stored);
    }
}

#[test]
fn placeholders_examples_and_lookalikes_are_left_alone() {
    let mut random = SmallRng::seed_from_u64(1);
    let basic = |pair| format!("Authorization: Basic {}", BASE64_STANDARD.encode(pair));
    let made = [
        format!("ghp_{}", "x".repeat(36)),
        format!("cairn_pat_{}", "0123456789".repeat(4)),
        format!("whsec_{}", "a1b2c3d4".repeat(8)),
        format!("AKIA{}", "IOSFODNN7EXAMPLE"),
        format!("glpat-{}", "put-your-own-token-in-here"),
        format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END", "X".repeat(64)),
        basic("Aladdin:open sesame"),
        basic("user:pass"),
    ];
    let samples = [
        "task-<a48> <b30>AKIA<U16> <h64> <b88> ghp_<a20> eyJ<u30>.eyJ<u30>.<u43>",
        "-----BEGIN CERTIFICATE-----\n<b64>\n<b64>\n-----END CERTIFICATE-----",
        "-----BEGIN RSA PRIVATE KEY-----\n<b64>\n...\n-----END RSA PRIVATE KEY-----",
        "if pem.starts_with(\"-----BEGIN PRIVATE KEY-----\") { commit(\"<h40>\") }",
        "postgres://user:password@host postgres://postgres:postgres@db amqp://me:my-secret-pw@host",
        "ftp://me:secret123@example.com redis://:password1@127.0.0.1 http://me:p@ssw0rd@hostname",
        "https://a:${TOKEN}@b https://a:$DB_PASS@b https://a:{}@b https://a:%s@b https://a:****@b https://a:DB_KEY@b",
        "http://localhost:8080?to=me@b.lan http://localhost:8080を開いてme@b.lan ssh://git@host:22/a@b",
        "Authorization: Bearer $TOKEN, Authorization: Bearer YOUR_ACCESS_TOKEN_HERE, Authorization: Basic credentials",
        "let authorization = request.headers.authorization; authorization: Oauth2AuthorizationHeaderValue",
    ];
    for text in samples.map(|sample| fill(sample, &mut random).0).iter().chain(&made) {
        assert_eq!(&mask(text).0, text);
    }
}

#[test]
fn the_projects_own_files_pass() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let walk = |part| ignore::Walk::new(root.join(part)).map(Result::unwrap).filter(|entry| entry.path().is_file());
    let files: Vec<_> = ["src", "docs", "sql", "static", "README.md"]
        .into_iter()
        .filter(|part| root.join(part).exists())
        .flat_map(walk)
        .collect();
    assert!(files.len() > 100);
    for file in files {
        let text = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned();
        let altered = text.lines().zip(mask(&text).0.lines()).position(|(before, after)| before != after);
        assert_eq!(altered.map(|index| index + 1), None, "this line of {}", file.path().display());
    }
}

/// Samples, among pieces that could confuse the scan.
fn document() -> impl Strategy<Value = Vec<String>> {
    const CLUTTER: &[&str] = &["\n", " ", "x", "\\", "\"", "é", "://", "a:b@", "sk-", "----", "Authorization: "];
    let piece = (0..SAMPLES.len() * 3, any::<u64>()).prop_map(|(index, seed)| {
        let mut random = SmallRng::seed_from_u64(seed);
        match SAMPLES.get(index) {
            Some((_, sample)) => fill(sample, &mut random).0,
            None => CLUTTER.choose(&mut random).unwrap().repeat(1 + random.next_u32() as usize % 3),
        }
    });
    vec(piece, 0..60)
}

fn stream(bytes: &[u8], cuts: &[usize], reach: usize) -> (Vec<u8>, Vec<Finding>) {
    let nature = classify(&Clues { sample: b"text", ..Clues::default() });
    let (mut masker, mut stored, mut sent) = (Masker::for_content(&nature, bytes).unwrap(), Vec::new(), Vec::new());
    masker.reach = reach;
    let mut out = |piece: Piece<'_>| {
        stored.extend_from_slice(piece.stored());
        let (Piece::Kept(bytes) | Piece::Masked { sent: bytes, .. }) = piece;
        sent.extend_from_slice(bytes);
        Ok::<_, Infallible>(())
    };
    let mut rest = bytes;
    for &cut in cuts.iter().cycle().take(bytes.len()) {
        let Ok(()) = masker.push(rest.split_off(..cut.min(rest.len())).unwrap(), &mut out);
    }
    let Ok(()) = masker.finish(&mut out);
    assert_eq!(sent, bytes);
    (stored, masker.findings)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_split_gives_the_same_result(pieces in document(), cuts in vec(1..400usize, 1..9), reach in 50..400usize) {
        let text = pieces.concat();
        let mut secrets = Vec::new();
        find::secrets(text.as_bytes(), 0..text.len(), reach, &mut secrets);
        let mut expected = text.clone().into_bytes();
        secrets.iter().rev().for_each(|secret| drop(expected.splice(secret.range.clone(), MASK.bytes())));
        let firsts = secrets.iter().filter(|secret| !secret.is_continuation).take(10);
        let findings = firsts.map(|secret| Finding { rule: secret.rule, line: text[..secret.range.start].split('\n').count() });
        prop_assert_eq!(stream(text.as_bytes(), &cuts, reach), (expected, findings.collect()));
    }

    #[test]
    fn utf_16_is_masked_as_utf_8_is(pieces in document(), cuts in vec(1..400usize, 1..9)) {
        let wide = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
        let text = pieces.concat().replace(|character: char| !character.is_ascii(), "");
        let (narrow, findings) = stream(text.as_bytes(), &cuts, 300);
        prop_assert_eq!(stream(&wide(&text), &cuts, 300), (wide(str::from_utf8(&narrow).unwrap()), findings));
    }

    #[test]
    fn json_keeps_its_shape(pieces in document()) {
        let mut json = json!({"whole": pieces.concat(), "parts": pieces}).to_string();
        Redactor::new(true).mask_json(&mut json);
        let masked: Value = serde_json::from_str(&json).unwrap();
        prop_assert_eq!(masked["parts"].as_array().map(Vec::len), Some(pieces.len()));
    }
}
