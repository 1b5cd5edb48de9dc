//! The check that a generated page under `docs/` is current.

/// With `BLESS` set it writes the page first. `bless` is the command that does so.
#[track_caller]
pub fn assert_current(name: &str, page: &str, bless: &str) {
    let path = format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(&path, page).unwrap();
    }
    let written = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(written == page, "docs/{name} is stale: {bless}");
}
