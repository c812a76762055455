//! `partyline-context-threads`: shared memory, plans, the board and other sessions as MCP tools, on stdio.
//!
//! It only translates. No tool accepts, approves, retracts or resolves, since those are for people. Each group's
//! descriptions are in a JSON file beside it, written by hand because every engine's context pays for them.

mod arguments;
mod board;
mod examples;
mod memory;
mod planning;
mod prompts;
mod sessions;
mod upkeep;
mod work;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ptln_memory::{Desk, SERVER_NAME, Writer};
use ptln_workspace::Workspace;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, Implementation, JsonObject, ListPromptsResult, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::signal::unix::{SignalKind, signal};
use upkeep::Upkeep;
use work::Work;

const INSTRUCTIONS: &str = "The team's shared memory of this project. Call read_context before you start on a task, unless \
    you were given its brief, and recall before you decide something that may have been settled. When a decision is \
    made or you find a trap, remember it.";

/// Who is calling, which decides the tools that they are offered.
pub enum Role {
    /// An agent that we started for a run or a turn. It has shared memory and nothing else.
    Builder,
    /// The agent of a person's own session.
    Session(Box<Workspace>),
}

/// Serves until the client leaves. This executable, given `sync_args`, must sync the desk's project.
pub async fn serve(
    desk: Desk,
    role: Role,
    thread: Option<String>,
    sync_args: Vec<String>,
) -> std::io::Result<()> {
    let session = match role {
        Role::Builder => None,
        Role::Session(workspace) => Some((Arc::new(Work::new(workspace.home().clone(), thread)), *workspace)),
    };
    let shared = Arc::new(Shared { desk: Mutex::new(desk), session, upkeep: Upkeep::new(sync_args) });
    let session = async {
        match Server(shared.clone()).serve(rmcp::transport::io::stdio_pipes()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(std::io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(std::io::Error::other(error.to_string())),
        }
    };
    // Engines end a server by a signal as often as by closing its input.
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let ended = tokio::select! {
        ended = session => ended,
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
        never = shared.keep_up() => match never {},
    };
    shared.finish_up();
    ended
}

struct Shared {
    desk: Mutex<Desk>,
    /// What only the agent of a person's own session reaches.
    session: Option<(Arc<Work>, Workspace)>,
    upkeep: Upkeep,
}

impl Shared {
    fn desk(&self) -> MutexGuard<'_, Desk> {
        self.desk.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn call_on_memory(
        &self,
        tool: &str,
        arguments: JsonObject,
        client: Option<String>,
    ) -> Option<Result<String, String>> {
        let mut desk = self.desk();
        if let Some((memory, client)) = desk.here().zip(client) {
            memory.set_writer(Writer::Session(client));
        }
        let outcome = memory::call(&mut desk, tool, arguments)?;
        self.upkeep.note_call(outcome.as_ref().is_ok_and(|answer| answer.wrote));
        Some(outcome.map(|answer| answer.text))
    }
}

struct Server(Arc<Shared>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_prompts().build())
            .with_server_info(Implementation::new(SERVER_NAME, env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let of_sessions = self.0.session.iter().flat_map(|_| sessions::TOOLS.iter().chain(work::tools()));
        Ok(ListToolsResult::with_all_items(memory::TOOLS.iter().chain(of_sessions).cloned().collect()))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(self.0.session.iter().flat_map(|_| prompts::all()).collect()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let prompt = self.0.session.as_ref().and_then(|_| prompts::get(&request)).map(Into::into);
        prompt
            .ok_or_else(|| ErrorData::invalid_params(format!("There is no prompt `{}`", request.name), None))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (tool, arguments) = (&request.name, request.arguments.unwrap_or_default());
        let outcome = match &self.0.session {
            Some((_, workspace)) if sessions::TOOLS.iter().any(|it| it.name == *tool) => {
                sessions::call(workspace, tool, arguments).await
            }
            Some((work, _)) if work::has(tool) => Some(work.clone().call(tool, arguments, context.ct).await),
            _ => self.0.call_on_memory(tool, arguments, context.client_info().map(|client| client.name)),
        };
        let outcome =
            outcome.ok_or_else(|| ErrorData::invalid_params(format!("There is no tool `{tool}`"), None))?;
        // As a result and not a protocol error, so that the model reads it and can try again.
        Ok(match outcome {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(reason) => CallToolResult::error(vec![ContentBlock::text(reason)]),
        }
        .into())
    }
}
