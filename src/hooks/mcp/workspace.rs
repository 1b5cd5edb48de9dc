//! Finding the directory that the host works in.
//!
//! Most hosts start the server there. Editors start it in the home directory or in `/`.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde_json::json;

use crate::hooks::rpc::Peer;
use crate::normalize::json::Json;
use crate::platform::{Environment, files};

/// A host lists its roots from memory.
const ROOTS_PATIENCE: Duration = Duration::from_secs(3);

/// The workspace that the server was started for, if its start tells. `given` is its argument.
pub fn at_start(env: &Environment, given: Option<&str>) -> Option<String> {
    // A host with no folder open leaves a variable such as `${workspaceFolder}` as it is.
    let given = given.filter(|given| !given.is_empty() && !given.contains("${"));
    if let Some(named) = given.or(env.variable("REASONIX_WORKSPACE_ROOT")) {
        return Some(env.path(named).to_string_lossy().into_owned());
    }
    let is_home = files::canonical(&env.cwd) == files::canonical(&env.home);
    if is_home || env.cwd.parent().is_none() {
        return None;
    }
    Some(env.cwd.to_string_lossy().into_owned())
}

/// The folders that are open in the host. It is asked each time, since they change.
pub async fn roots(peer: &Peer) -> Vec<String> {
    let Ok(response) = peer.ask("roots/list", json!({})).await else {
        return Vec::new();
    };
    let Ok(Ok(result)) = tokio::time::timeout(ROOTS_PATIENCE, response).await else {
        tracing::debug!("the host did not list its roots");
        return Vec::new();
    };
    let roots = result["roots"].list().iter();
    roots
        .filter_map(|root| path_of(root["uri"].text()))
        .collect()
}

fn path_of(uri: &str) -> Option<String> {
    let rest = uri.strip_prefix("file://")?;
    let rest = percent_decode_str(rest).decode_utf8().ok()?;
    let (server, path) = rest.split_once('/')?;
    Some(match server {
        "" | "localhost" if path.get(1..2) == Some(":") => path.to_owned(),
        "" | "localhost" => format!("/{path}"),
        _ => format!("//{server}/{path}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_root_is_read_as_each_system_writes_it() {
        for (uri, path) in [
            ("file:///srv/high%20tide", Some("/srv/high tide")),
            ("file://localhost/srv", Some("/srv")),
            ("file:///c%3A/tides", Some("c:/tides")),
            ("file://nas/tides", Some("//nas/tides")),
            ("untitled:tides", None),
        ] {
            assert_eq!(path_of(uri).as_deref(), path);
        }
    }
}
