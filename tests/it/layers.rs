//! Imports run one way between the folders of `src`.

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::files;

/// A module may use only those before it.
const LAYERS: &[&str] = &[
    "error",
    "pages",
    "panics",
    "model",
    "text",
    "platform",
    "logging",
    "redact",
    "analysis",
    "normalize",
    "ingest",
    "agents",
    "store",
    "config",
    "query",
    "pipeline",
    "hooks",
    "cli",
];

fn rank(module: &str) -> usize {
    let position = LAYERS.iter().position(|layer| *layer == module);
    position.unwrap_or_else(|| panic!("`{module}` has no place among the layers"))
}

/// The top-level modules that some code names, as in `crate::a::b` and `crate::{a, b}`.
fn imports(code: &str, paths: &Regex) -> Vec<String> {
    let mut modules = Vec::new();
    for line in code.lines() {
        if line.trim_start().starts_with("//") {
            continue;
        }
        for path in paths.captures_iter(line) {
            for name in path[1].trim_start_matches('{').split(',') {
                modules.extend(name.trim().split("::").next().map(str::to_owned));
            }
        }
    }
    modules
}

#[test]
fn a_folder_uses_only_those_before_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let paths = Regex::new(r"\bcrate::(\w+|\{[\w:, ]*\w)").unwrap();
    let mut backward = Vec::new();
    for file in files(&source) {
        let below = file.strip_prefix(&source).unwrap().with_extension("");
        let own = below.iter().next().unwrap().to_str().unwrap();
        // Tests may use any layer to set a scene.
        if below.iter().any(|part| part == "tests") {
            continue;
        }
        if file.extension() != Some("rs".as_ref()) || ["lib", "main"].contains(&own) {
            continue;
        }
        for used in imports(&fs::read_to_string(&file).unwrap(), &paths) {
            // The stages meet only in the pipeline.
            let skips_the_log = own == "query" && used == "ingest";
            if rank(&used) > rank(own) || skips_the_log {
                backward.push(format!("{} uses {used}", below.display()));
            }
        }
    }
    assert!(backward.is_empty(), "{backward:#?}");
}
