//! One real engine, logged in to the scripted model.

use std::time::Duration;

use ptln_engines::{Agent, Event, Installed, McpServer, Turn, run_turn};
use ptln_process::{Launcher, Mask};
use ptln_testkit::engines::Pinned;
use ptln_testkit::{ScriptedModel, Step, TestEnv};
use ptln_vocabulary::{Engine, Posture, Session};
use serde_json::json;
use tokio::sync::mpsc;

pub(crate) const SERVER: &str = "partyline-context-threads";
/// Both hold the same value. Codex and Gemini CLI take only the second for a secret.
pub(crate) const VARIABLES: [&str; 2] = ["PARTYLINE_MEMORY", "MEMORY_TOKEN"];
pub(crate) const FOLDER: &str = "it's a=\"b\"  c";

pub(crate) struct Bench {
    pub(crate) engine: Engine,
    pub(crate) env: TestEnv,
    pub(crate) model: ScriptedModel,
    session: Option<Session>,
}

impl Bench {
    pub(crate) fn new(pinned: Pinned) -> Self {
        Self::connected(pinned, Pinned::connect)
    }

    pub(crate) fn connected(pinned: Pinned, connect: fn(&Pinned, &mut TestEnv, &ScriptedModel)) -> Self {
        let (mut env, model) = (TestEnv::new("ptln"), ScriptedModel::start());
        connect(&pinned, &mut env, &model);
        env.write(env.path(FOLDER).join("server"), include_str!("server.cjs"));
        Self { engine: pinned.name.parse().unwrap(), env, model, session: None }
    }

    pub(crate) fn launcher(&self) -> Launcher {
        Launcher::direct().with_environment(self.env.variables())
    }

    /// The test's server, which calls itself `label`.
    pub(crate) fn server(&self, name: &str, label: &str) -> McpServer {
        McpServer {
            name: name.to_owned(),
            command: self.env.path(FOLDER).join("server"),
            args: vec![label.to_owned()],
            variables: VARIABLES.map(str::to_owned).into(),
        }
    }

    /// The labels of the servers that have been started, a line each.
    pub(crate) fn started(&self) -> String {
        self.env.read(format!("{FOLDER}/started"))
    }

    /// The tightest in which the engine builds.
    pub(crate) fn posture(&self) -> Posture {
        if matches!(self.engine, Engine::Codex | Engine::Goose) { Posture::Shell } else { Posture::Edit }
    }

    /// Takes a turn in the one conversation, and gives what the tools have returned in it so far.
    pub(crate) async fn turn(
        &mut self,
        posture: Posture,
        prompt: &str,
        servers: &[McpServer],
        value: &str,
    ) -> Vec<String> {
        let path = self.env.path("bin").join(self.engine.to_string());
        let installed = Installed { engine: self.engine, path, args: Vec::new() };
        let resume = self.session.clone();
        let turn = Turn {
            agent: &Agent::Engine { installed, model: None },
            posture,
            prompt,
            dir: &self.env.repo(),
            scratch: &self.env.path("scratch"),
            raw_log: &self.env.path("log"),
            mask: &Mask::of_files([self.env.path(".env")]),
            env: &VARIABLES.map(|name| (name.to_owned(), value.to_owned())),
            servers,
            resume: resume.as_ref(),
            timeout: Duration::from_secs(180),
            stall_timeout: None,
            max_wait: Duration::from_secs(60),
            max_cost_usd: None,
        };
        let (launcher, (sender, mut events)) = (self.launcher(), mpsc::channel(16));
        let listen = async {
            while let Some(event) = events.recv().await {
                if let Event::Session(session) = event {
                    self.session = Some(session);
                }
            }
        };
        let reply = tokio::join!(run_turn(&launcher, turn, sender), listen).0;
        assert!(reply.is_ok(), "{reply:?}\n{}", self.env.read("log"));
        self.model.requests_for(prompt).pop().unwrap().tool_results
    }
}

pub(crate) fn call(word: &str) -> Step {
    Step::mcp(SERVER, "read_context", json!({"word": word}))
}
