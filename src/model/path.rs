//! Paths as transcripts spell them. They may come from another system, so they are handled as text.

fn has_drive(path: &str) -> bool {
    match path.as_bytes() {
        [letter, b':'] | [letter, b':', b'/' | b'\\', ..] => letter.is_ascii_alphabetic(),
        _ => false,
    }
}

fn is_wsl(host: &str) -> bool {
    host.eq_ignore_ascii_case("wsl.localhost") || host.eq_ignore_ascii_case("wsl$")
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.starts_with("\\\\") || has_drive(path)
}

/// One spelling for each path: forward slashes, a capital drive letter, no `.`, `..` or final slash.
/// A folder of WSL, `\\wsl.localhost\Ubuntu\srv`, is spelled as inside it.
pub fn normalize(path: &str) -> String {
    if let Some(share) = path.strip_prefix("\\\\?\\UNC\\") {
        return normalize(&format!("//{share}"));
    }
    let path = path.strip_prefix("\\\\?\\").unwrap_or(path);
    let is_share = path.starts_with("\\\\") || path.starts_with("//");
    let is_windows = is_share || has_drive(path);
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(|c| c == '/' || is_windows && c == '\\') {
        let can_go_up = parts
            .last()
            .is_some_and(|last| *last != ".." && !has_drive(last));
        match part {
            "" | "." => {}
            ".." if can_go_up => {
                parts.pop();
            }
            ".." if is_absolute(path) => {}
            _ => parts.push(part),
        }
    }
    // Only Windows reaches the files of WSL by that name.
    if is_share && !cfg!(windows) && parts.first().is_some_and(|host| is_wsl(host)) {
        return format!("/{}", parts.get(2..).unwrap_or_default().join("/"));
    }
    let mut joined = parts.join("/");
    if has_drive(path) {
        joined[..1].make_ascii_uppercase();
    } else if is_absolute(path) {
        joined.insert_str(0, if is_share { "//" } else { "/" });
    }
    joined
}

/// `path` made absolute against `base`, when there is one.
pub fn resolve(base: Option<&str>, path: &str) -> String {
    match base {
        Some(base) if !is_absolute(path) => {
            normalize(&format!("{}/{path}", base.trim_end_matches('/')))
        }
        _ => normalize(path),
    }
}

/// What follows `directory` in `path`, if `path` is that directory or lies in it. Both are normalized.
pub fn relative<'a>(directory: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(directory.trim_end_matches('/'))?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

/// The last part of a path of any system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\'])
        .find(|name| !name.is_empty())
        .unwrap_or("")
}

/// Whether `path` holds `folders`, which are written with forward slashes.
pub fn passes_through(path: &str, folders: &str) -> bool {
    path.replace('\\', "/").contains(folders)
}

/// Whether `name` may be an MD5 or a SHA-256 in hex.
pub fn is_hash(name: &str) -> bool {
    matches!(name.len(), 32 | 64) && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The folders above a transcript whose names may be a slug or a hash of its session's directory.
pub fn naming_folders(transcript: &str) -> impl Iterator<Item = &str> {
    /// No store keeps a transcript deeper in such a folder.
    const DEPTH: usize = 5;
    let folders = transcript.rsplit(['/', '\\']).skip(1);
    let with_parents = folders.clone().zip(folders.skip(1)).take(DEPTH);
    with_parents.filter_map(|(name, parent)| {
        let is_slug = parent == "projects" || name.starts_with(['-', '%']);
        (is_slug || is_hash(name)).then_some(name)
    })
}

/// The path of a `file://` URI. Any other text is taken to be a path already.
pub fn from_uri(uri: &str) -> String {
    let Some(rest) = uri.strip_prefix("file://") else {
        return uri.to_owned();
    };
    let path = percent_encoding::percent_decode_str(rest).decode_utf8_lossy();
    match path.strip_prefix('/') {
        Some(windows) if has_drive(windows) => windows.to_owned(),
        None if path.split('/').next().is_some_and(is_wsl) => format!("//{path}"),
        _ => path.into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_path_become_equal() {
        assert_eq!(normalize("/srv/app/./src/../"), "/srv/app");
        assert_eq!(normalize("c:\\Users\\李\\my app\\"), "C:/Users/李/my app");
        assert_eq!(normalize("\\\\?\\C:\\work"), "C:/work");
        assert_eq!(normalize(&normalize("\\\\nas\\code")), "//nas/code");
        assert_eq!(normalize("\\\\?\\UNC\\nas\\code"), "//nas/code");
        assert_eq!(normalize("/.."), "/");
        assert_eq!(resolve(Some("C:\\work"), "src\\a.rs"), "C:/work/src/a.rs");
        assert_eq!(from_uri("file:///c%3A/my%20app"), "c:/my app");
    }

    #[test]
    #[cfg(not(windows))]
    fn a_folder_of_wsl_is_spelled_as_inside_it() {
        for spelling in [
            "\\\\wsl.localhost\\Ubuntu\\srv\\app",
            "\\\\?\\UNC\\WSL$\\Ubuntu-24.04\\srv\\app",
            &from_uri("file://wsl.localhost/Ubuntu/srv/app"),
        ] {
            assert_eq!(normalize(spelling), "/srv/app");
        }
    }

    #[test]
    fn a_shared_prefix_is_not_containment() {
        assert_eq!(relative("/srv/app", "/srv/app/a.rs"), Some("a.rs"));
        assert_eq!(relative("/srv/app", "/srv/app2/a.rs"), None);
    }
}
