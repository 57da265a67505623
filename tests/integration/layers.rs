//! Holds the source to the code map of `docs/architecture.md`.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Each module's row in the table, from the top.
fn rows() -> HashMap<String, usize> {
    let manual = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let table =
        manual.lines().skip_while(|line| !line.starts_with("| Under `src/`")).take_while(|line| !line.is_empty());
    let name = Regex::new(r"`(\w+)(?:/|\.rs)`").unwrap();
    let mut rows = HashMap::new();
    for (row, line) in table.enumerate().skip(1) {
        rows.extend(name.captures_iter(line.split('|').nth(1).unwrap()).map(|found| (found[1].to_owned(), row)));
    }
    rows
}

/// Each file's module, path and text.
fn sources() -> Vec<(String, String, String)> {
    let src = Path::new(ROOT).join("src");
    let files = ignore::Walk::new(&src).map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let read = |file: &Path| {
        let path = file.strip_prefix(&src).unwrap().display().to_string();
        (path.split(['/', '.']).next().unwrap().to_owned(), path, fs::read_to_string(file).unwrap())
    };
    files.map(|file| read(&file)).filter(|(module, ..)| module != "lib").collect()
}

#[test]
fn imports_point_down_the_code_map() {
    let (rows, import) = (rows(), Regex::new(r"\bcrate::(\w+|\{[^;]*)").unwrap());
    let mut faults = Vec::new();
    for (module, path, text) in sources() {
        let own = *rows.get(&module).unwrap_or_else(|| panic!("the code map lacks {module}"));
        let names = import.find_iter(&text).flat_map(|found| found.as_str()[7..].split(['{', '}', ',']));
        for used in names.map(|name| name.trim().split("::").next().unwrap()) {
            let may_use = |row| if module == "http" { row == own || used == "base" } else { row >= own };
            faults.extend(rows.get(used).filter(|&&row| !may_use(row)).map(|_| format!("{path} uses {used}")));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn adapters_leave_the_database_to_the_domain() {
    let (sql, database) =
        (Regex::new(r#""(SELECT|INSERT|UPDATE) |"DELETE FROM"#).unwrap(), Regex::new(r"\bdb\b").unwrap());
    let is_at_fault = |(module, _, text): &(String, String, String)| match module.as_str() {
        "api" | "web" | "mcp" => sql.is_match(text) || database.is_match(text),
        "cli" => sql.is_match(text),
        _ => false,
    };
    let faults: Vec<_> = sources().into_iter().filter(is_at_fault).map(|(_, path, _)| path).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}
