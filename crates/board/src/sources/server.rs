//! Reading one resource of an MCP server, which is started or connected to for just that.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use ptln_config::{McpServer, Reach};
use ptln_line::Error;
use ptln_process::{Child, Ending, Launcher, Stream, Tail};
use ptln_vocabulary::text::{headline, tail};
use rmcp::model::{ReadResourceRequestParams, ResourceContents};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport};
use rmcp::{RoleClient, ServiceError, ServiceExt};
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::time::{Instant, timeout};

use super::{Listing, Scope, listing};

const BOARD: &str = "partyline://board";
const TIME_LIMIT: Duration = Duration::from_secs(20);
const MAX_BYTES: usize = 16 << 20;
/// What JSON-RPC and MCP answer for an unknown method, bad parameters and an unknown resource.
const NOT_OFFERED: [i32; 3] = [-32601, -32602, -32002];

/// How a server's command is run. `dir` is not the repository, whose files could stand in for the server's.
#[derive(Clone)]
pub(super) struct Setting {
    pub(super) launcher: Launcher,
    pub(super) dir: PathBuf,
}

struct Failure {
    reason: String,
    /// Of the server's own refusal.
    code: Option<i32>,
}

impl<T: std::fmt::Display> From<T> for Failure {
    fn from(reason: T) -> Self {
        Self { reason: reason.to_string(), code: None }
    }
}

pub(super) async fn read(
    server: &McpServer,
    setting: &Setting,
    scope: Option<&str>,
) -> Result<Listing, Error> {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    let query = scope.map(|scope| format!("?scope={}", utf8_percent_encode(scope, RESERVED)));
    let json = fetch(server, setting, &format!("{BOARD}{}", query.unwrap_or_default())).await;
    let json = json.map_err(|failure| unreadable(server, &failure.reason))?;
    listing::parse(&json, &server.name, scope).map_err(|reason| unreadable(server, &reason))
}

pub(super) async fn scopes(server: &McpServer, setting: &Setting) -> Result<Vec<Scope>, Error> {
    let scopes = match fetch(server, setting, &format!("{BOARD}/scopes")).await {
        Ok(json) => listing::parse_scopes(&json),
        Err(Failure { code: Some(code), .. }) if NOT_OFFERED.contains(&code) => Ok(Vec::new()),
        Err(failure) => Err(failure.reason),
    };
    scopes.map_err(|reason| unreadable(server, &reason))
}

/// A server may repeat a token that it was given.
fn unreadable(server: &McpServer, reason: &str) -> Error {
    let (url, values) = match &server.reach {
        Reach::Command { env, .. } => (None, env),
        Reach::Url { url, headers } => (url.split_once('?').map(|(_, query)| query), headers),
    };
    let secrets = values.values().flat_map(|value| value.split(' ')).chain(url).filter(|it| it.len() >= 8);
    let reason = secrets.fold(reason.replace('\n', " "), |reason, secret| reason.replace(secret, "***"));
    Error::refused(
        format!("The board of `{}` could not be read: {}", server.name, headline(&reason, 600)),
        "Check its entry in ~/.partyline/mcp.json",
    )
}

async fn fetch(server: &McpServer, setting: &Setting, uri: &str) -> Result<String, Failure> {
    let fetching = async {
        match &server.reach {
            Reach::Url { url, headers } => ask(connect(url, headers)?, uri).await,
            Reach::Command { program, args, env } => {
                let command = setting.launcher.command(program).args(args).dir(&setting.dir);
                let command =
                    ptln_forge::TOKEN_VARIABLES.iter().fold(command, |it, name| it.env_remove(name));
                let (mut child, input) = command.envs(env).spawn_with_stdin()?;
                let (ours, mut relayed) = tokio::io::duplex(64 << 10);
                let mut relaying = std::pin::pin!(relay(&mut child, &mut relayed));
                tokio::select! {
                    answer = ask((ours, input), uri) => match answer {
                        // If it has died, its last words say more than the broken pipe.
                        Err(failure) if failure.code.is_none() => {
                            Err(timeout(Duration::from_secs(2), relaying).await.unwrap_or(failure))
                        }
                        answer => answer,
                    },
                    failure = &mut relaying => Err(failure),
                }
            }
        }
    };
    timeout(TIME_LIMIT, fetching)
        .await
        .map_err(|_| format!("it took more than {} s", TIME_LIMIT.as_secs()))?
}

fn connect(
    url: &str,
    headers: &BTreeMap<String, String>,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, Failure> {
    let header = |(name, value): (&String, &String)| {
        name.parse().ok().zip(value.trim().parse().ok()).ok_or(format!("`{name}` cannot be sent as a header"))
    };
    let config = StreamableHttpClientTransportConfig::with_uri(url)
        .custom_headers(headers.iter().map(header).collect::<Result<_, _>>()?)
        .max_json_response_size(MAX_BYTES)
        .max_sse_event_size(MAX_BYTES);
    // Following one would take the headers elsewhere.
    let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).build()?;
    Ok(StreamableHttpClientTransport::with_client(client, config))
}

async fn ask<E, A>(transport: impl IntoTransport<RoleClient, E, A>, uri: &str) -> Result<String, Failure>
where
    E: std::error::Error + Send + Sync + 'static,
{
    let client = ().serve(transport).await?;
    let answer =
        client.read_resource(ReadResourceRequestParams::new(uri)).await.map_err(|error| match error {
            ServiceError::McpError(error) => {
                Failure { reason: error.message.into(), code: Some(error.code.0) }
            }
            error => error.into(),
        })?;
    let text = answer.contents.into_iter().find_map(|contents| match contents {
        ResourceContents::TextResourceContents { text, .. } => Some(text),
        _ => None,
    });
    Ok(text.ok_or("its answer has no text")?)
}

/// Passes on what the server prints, and says why if that comes to an end.
async fn relay(child: &mut Child, to: &mut DuplexStream) -> Failure {
    let (deadline, mut printed, mut complaints) = (Instant::now() + 2 * TIME_LIMIT, 0, Tail::new(8 << 10));
    let ending = loop {
        match child.next(deadline).await {
            Ok((Stream::Stderr, bytes)) => complaints.push(bytes),
            Ok((Stream::Stdout, bytes)) => {
                printed += bytes.len();
                if printed > MAX_BYTES {
                    return format!("it is larger than {} MiB", MAX_BYTES >> 20).into();
                }
                to.write_all(bytes).await.ok();
            }
            Err(ending) => break ending,
        }
    };
    // A server may exit as soon as it has answered, and the answer has yet to be read.
    tokio::time::sleep(Duration::from_millis(if printed > 0 { 1000 } else { 0 })).await;
    let code = if let Ending::Exited(code) = ending { format!(" with code {code}") } else { String::new() };
    format!("the server ended{code}. {}", tail(complaints.text().trim(), 500))
        .trim_end_matches(['.', ' '])
        .into()
}
