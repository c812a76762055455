//! Codex skips a hook until it is told to trust that hook's hash, which only its app server gives.

use std::path::Path;
use std::time::Duration;

use ptln_process::{Launcher, Stream};
use serde_json::{Map, Value, json};

use crate::json::Lenient;
use crate::{Installed, Problem};

const PATIENCE: Duration = Duration::from_secs(30);

/// The entries of `hooks.state` that mark the hooks in the override `setting`, and no others, as trusted.
pub(super) async fn trust(
    installed: &Installed,
    launcher: &Launcher,
    setting: &str,
) -> Result<Map<String, Value>, Problem> {
    let requests = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "ptln", "version": "1"}}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {"cwds": ["/"]}}),
    ];
    // It drops what it has not answered when its input ends, so that is held open. Should it exit first,
    // the rest of its process group, which is its own, goes with it.
    let script = format!("{{ cat; sleep {}; }} | {{ \"$@\"; kill 0; }}", PATIENCE.as_secs());
    let server = launcher
        .command("/bin/sh")
        .args(["-c", &script, "sh"])
        .arg(&installed.path)
        .args(["-c", setting, "app-server"])
        .dir(Path::new("/"))
        .input(requests.map(|request| format!("{request}\n")).concat())
        .spawn()
        .map_err(|error| installed.no_answer(&error.to_string()))?;
    let (mut output, mut reply) = (Vec::new(), None);
    let read = |stream, bytes: &[u8]| {
        output.extend(bytes.iter().filter(|_| stream == Stream::Stdout));
        let messages = serde_json::Deserializer::from_slice(&output).into_iter::<Value>();
        reply = messages.map_while(Result::ok).find(|message| message["id"] == 2);
        reply.is_none()
    };
    server.follow(PATIENCE, read).await;

    let reply = reply.unwrap_or_default();
    let listed = reply["result"]["data"][0]["hooks"].items().iter();
    let entries: Map<_, _> = listed
        .filter(|hook| hook["source"] == "sessionFlags")
        .map(|hook| (hook["key"].text().to_owned(), json!({"trusted_hash": hook["currentHash"]})))
        .collect();
    if entries.is_empty() { Err(installed.no_answer("it listed none of them")) } else { Ok(entries) }
}
