//! What a tour sends. None of it is ever the same twice, so no cache has seen it.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{code, markdown, spans, text, word};
use crate::support::form;

pub struct Inputs {
    pub named: HashMap<String, String>,
    pub form: Vec<u8>,
}

/// At a `scale` of 1: texts of 10 KB, comments of 400 bytes, 10 files of 5 KB, and 50 spans. The files go in `home` too.
pub fn make(seed: usize, scale: usize, home: &Path) -> Inputs {
    let (plan, source) = (markdown(seed, 10_000 * scale), code(seed, 10_000 * scale));
    let files: Vec<_> = (0..10 * scale).map(|file| (format!("{file}.txt"), text(seed << 8 | file, 5000))).collect();
    fs::remove_dir_all(home.join("folder")).ok();
    fs::create_dir(home.join("folder")).unwrap();
    files.iter().for_each(|(name, content)| fs::write(home.join("folder").join(name), content).unwrap());
    fs::write(home.join("plan.md"), markdown(!seed, 10_000 * scale)).unwrap();

    let [first, more] = [0, 50 * scale].map(|start| spans(start..start + 50 * scale).to_string());
    let named = [
        ("quoted markdown", json!(markdown(seed << 8, 10_000 * scale)).to_string()),
        ("markdown", plan),
        ("changed code", source.replace("self.phase", "self.state")),
        ("code", source),
        ("comment", json!(text(seed, 400 * scale)).to_string()),
        ("another comment", json!(text(!seed, 400 * scale)).to_string()),
        (
            "members",
            files.iter().map(|(name, body)| json!({"name": name, "body": body})).collect::<Value>().to_string(),
        ),
        ("spans for a tool", first.replace("output_text", "output")),
        ("more spans for a tool", more.replace("output_text", "output")),
        ("spans", first),
        ("more spans", more),
        ("word", word(100 + seed % 1000).into()),
        ("name", format!("user{seed}")),
    ];
    let files: Vec<_> = files.iter().map(|(name, content)| (name.as_str(), content.as_bytes())).collect();
    Inputs { named: named.map(|(name, value)| (name.to_owned(), value)).into(), form: form(&[], &files) }
}
