//! The MCP servers that the machine's owner has named in `mcp.json`.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::path::Path;

use serde::Deserialize;

use crate::Error;

const MAX_BYTES: u64 = 1 << 20;

/// It has no `Debug`, since variables and headers hold tokens.
#[derive(Clone)]
pub struct McpServer {
    pub name: String,
    pub reach: Reach,
    /// Whether it serves a board.
    pub board: bool,
}

#[derive(Clone)]
pub enum Reach {
    Command { program: String, args: Vec<String>, env: BTreeMap<String, String> },
    Url { url: String, headers: BTreeMap<String, String> },
}

#[derive(Deserialize)]
struct File {
    /// Other tools' files, from which entries get copied, use the longer name.
    #[serde(default, alias = "mcpServers")]
    servers: serde_json::Map<String, serde_json::Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
    board: bool,
}

/// In the file's order. There are none if there is no file.
pub(crate) fn read(path: &Path) -> Result<Vec<McpServer>, Error> {
    let mut bytes = Vec::new();
    match fs_err::File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        file => file?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?,
    };
    parse(&bytes).map_err(|reason| Error::Damaged { path: path.to_owned(), reason })
}

fn parse(bytes: &[u8]) -> Result<Vec<McpServer>, String> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err("it is larger than 1 MiB".to_owned());
    }
    let text = ptln_vocabulary::text::decode(bytes)?;
    let file: File = serde_json::from_str(&text).map_err(|error| error.to_string())?;
    let server = |(name, entry): (String, serde_json::Value)| {
        // Serde would quote the value, which may be a token.
        let Entry { command, args, env, url, headers, board } = serde_json::from_value(entry).map_err(|_| {
            format!(
                "in `{name}`, `command` and `url` must be strings, `args` a list of strings, `env` and `headers` \
                 objects of strings, and `board` true or false"
            )
        })?;
        let reach = match (command, url) {
            (Some(program), None) => Reach::Command { program, args, env },
            (None, Some(url)) if ptln_vocabulary::text::is_web_link(&url) => Reach::Url { url, headers },
            (None, Some(_)) => return Err(format!("the `url` of `{name}` is not an http or https address")),
            _ => return Err(format!("`{name}` needs either a `command` or a `url`")),
        };
        Ok(McpServer { name, reach, board })
    };
    file.servers.into_iter().map(server).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str) -> String {
        let names = |all: Vec<McpServer>| all.iter().map(|it| format!("{} {};", it.name, it.board)).collect();
        parse(text.as_bytes()).map_or_else(|reason| reason, names)
    }

    #[test]
    fn a_file_as_people_save_it_gives_its_servers_in_order() {
        let servers =
            "{\"z\": {\"command\": \"x\", \"board\": true},\r\n\"a\": {\"url\": \"HTTP://localhost/\"}}";
        for key in ["servers", "mcpServers"] {
            assert_eq!(check(&format!("\u{feff}{{\"{key}\": {servers}}}\r\n\r\n")), "z true;a false;");
        }
    }

    #[test]
    fn damage_is_named_and_no_token_is_quoted() {
        for (text, reason) in [
            ("", "EOF while parsing"),
            ("{\"servers\": {\n\"a\": }", "line 2"),
            (r#"{"servers": {"a": {}}}"#, "`a` needs either"),
            (r#"{"servers": {"a": {"url": "file:///sesame"}}}"#, "not an http"),
            (r#"{"servers": {"a": {"command": "x", "env": "sesame"}}}"#, "in `a`"),
        ] {
            assert!(check(text).contains(reason) && !check(text).contains("sesame"), "{}", check(text));
        }
    }
}
