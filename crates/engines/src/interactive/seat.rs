//! A sitting that has been checked, and the invocation that an engine's module builds from it.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use ptln_process::Launcher;
use ptln_vocabulary::{Engine, text};

use super::equipment::server_tables;
use super::{Invocation, Sitting, permissions, title};
use crate::{McpServer, Problem};

/// The name of the plugin or extension that brings our hooks.
pub(crate) const PLUGIN: &str = "ptln-host";

/// With what we put before it, it still fits in one argument.
const MAX_PROMPT_BYTES: usize = 32 << 10;

/// Variables that take an engine's files out of the home folder.
const RELOCATIONS: [&str; 14] = [
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "CODEX_SQLITE_HOME",
    "GEMINI_CLI_HOME",
    "GOOSE_PATH_ROOT",
    "LLM_USER_PATH",
    "OPENCODE_CONFIG_DIR",
    "OPENCODE_DB",
    "PRIME_AGENT_CODING_AGENT_DIR",
    "PRIME_AGENT_SESSION_DIR",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
];

pub(crate) struct Seat<'a> {
    pub(crate) sitting: &'a Sitting<'a>,
    /// Sees the files of the home folder that the session belongs to.
    pub(crate) launcher: Launcher,
    pub(crate) invocation: Invocation,
    scratch: PathBuf,
    /// The caller's variables that would lead out of that home folder.
    misleading: Vec<&'static str>,
}

impl<'a> Seat<'a> {
    pub(super) fn new(launcher: &Launcher, sitting: &'a Sitting<'a>) -> Result<Self, Problem> {
        check(sitting)?;
        let invocation =
            Invocation { session_id: sitting.resume.map(str::to_owned), ..Invocation::default() };
        let scratch = std::path::absolute(sitting.scratch).map_err(unwritable)?;
        let mut seat =
            Self { sitting, launcher: launcher.clone(), invocation, scratch, misleading: Vec::new() };
        if let Some(home) = sitting.home {
            seat.move_to(home);
        }
        seat.arg(&sitting.installed.path);
        Ok(seat)
    }

    fn move_to(&mut self, home: &Path) {
        self.misleading =
            RELOCATIONS.into_iter().filter(|name| self.launcher.variable(name).is_some()).collect();
        self.env("HOME", home);
        let kept = ["PATH", "TMPDIR"].map(|name| Some((name.into(), self.launcher.variable(name)?)));
        let variables = kept.into_iter().flatten().chain([("HOME".into(), home.into())]);
        self.launcher = self.launcher.clone().with_environment(variables);
    }

    pub(super) fn finish(self) -> Invocation {
        let Self { mut invocation, mut misleading, .. } = self;
        misleading.retain(|name| invocation.env.iter().all(|(ours, _)| ours != name));
        if !misleading.is_empty() {
            let script = format!("unset {}; exec \"$@\"", misleading.join(" "));
            invocation.argv.splice(..0, ["/bin/sh", "-c", &script, "sh"].map(OsString::from));
        }
        invocation
    }

    pub(crate) fn arg(&mut self, arg: impl Into<OsString>) {
        self.invocation.argv.push(arg.into());
    }

    pub(crate) fn args(&mut self, args: impl IntoIterator<Item = impl Into<OsString>>) {
        self.invocation.argv.extend(args.into_iter().map(Into::into));
    }

    /// `--name=value` as one word, so that no value is taken for a flag.
    pub(crate) fn option(&mut self, name: &str, value: Option<impl Into<OsString>>) {
        if let Some(value) = value {
            let mut word = OsString::from(format!("--{name}="));
            word.push(value.into());
            self.arg(word);
        }
    }

    pub(crate) fn model_and_extra(&mut self) {
        self.option("model", self.sitting.model);
        self.args(self.sitting.extra);
    }

    pub(crate) fn env(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.invocation.env.push((name.into(), value.into()));
    }

    /// Our servers, but for those whose names the user's own settings have.
    pub(crate) fn new_servers(&self) -> Vec<&'a McpServer> {
        let tables = server_tables(&self.launcher, self.sitting.installed.engine, self.sitting.dir);
        let is_new = |server: &&McpServer| tables.iter().all(|table| table.get(&server.name).is_none());
        self.sitting.servers.iter().filter(is_new).collect()
    }

    pub(crate) fn user_passes(&self, flags: &[&str]) -> bool {
        self.sitting.extra.iter().filter_map(|arg| arg.split('=').next()).any(|name| flags.contains(&name))
    }

    /// The first message, in a form that is no slash command, shell escape, subcommand or `exit`.
    pub(crate) fn prompt(&self) -> Option<String> {
        let prompt = text::printable(self.sitting.prompt?.trim());
        let is_plain = prompt.starts_with(char::is_alphanumeric) && prompt.contains(char::is_whitespace);
        (!prompt.is_empty()).then(|| if is_plain { prompt } else { format!("Request: {prompt}") })
    }

    pub(crate) fn brief(&self) -> Option<String> {
        self.sitting.brief.filter(|brief| !brief.trim().is_empty()).map(text::printable)
    }

    /// Notes that the engine goes without something, if that was `wanted`.
    pub(crate) fn lacks(&mut self, wanted: bool, what: &str) {
        if wanted {
            self.invocation.lacks.push(format!("{} {what}", title(self.sitting.installed.engine)));
        }
    }

    /// A path in the scratch folder.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.scratch.join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf, Problem> {
        let path = self.path(name);
        path.parent().map_or(Ok(()), fs_err::create_dir_all).map_err(unwritable)?;
        fs_err::write(&path, content).map_err(unwritable)?;
        Ok(path)
    }
}

fn check(sitting: &Sitting<'_>) -> Result<(), Problem> {
    let engine = sitting.installed.engine;
    let refuse = |message: String, fix: &str| Err(Problem { message, fix: fix.to_owned() });
    if !permissions(engine).contains(&sitting.permissions) {
        let names: Vec<_> = permissions(engine).iter().map(ToString::to_string).collect();
        let message = format!("{} cannot be started with {} permissions", title(engine), sitting.permissions);
        return refuse(message, &format!("Choose one of: {}", names.join(", ")));
    }
    if let Some(prompt) = sitting.prompt.filter(|prompt| prompt.len() > MAX_PROMPT_BYTES) {
        let message = format!("The first message has {} bytes, and the limit is 32 KB", prompt.len());
        return refuse(message, "Put it in a file, and ask the agent to read that");
    }
    if let Some(id) = sitting.resume.filter(|id| !is_id(engine, id)) {
        let message = format!("`{}` is not the id of a session of {}", text::headline(id, 60), title(engine));
        return refuse(message, "Run `ptln llms ls --all` to see the ids");
    }
    Ok(())
}

/// Anything else is taken for a name, a search or "the latest", and opens some other conversation.
fn is_id(engine: Engine, id: &str) -> bool {
    match engine {
        Engine::Claude | Engine::Codex => uuid::Uuid::try_parse(id).is_ok(),
        Engine::Gemini if id == "latest" || id.parse::<u64>().is_ok() => false,
        _ => !id.is_empty() && !id.contains(|c: char| c.is_control() || c.is_whitespace()),
    }
}

/// `prompt` with a backslash before each `@` that `opens_word` takes for the start of a file's name.
pub(crate) fn escape_mentions(prompt: &str, opens_word: fn(Option<char>) -> bool) -> String {
    let mut escaped = String::with_capacity(prompt.len());
    for c in prompt.chars() {
        if c == '@' && opens_word(escaped.chars().next_back()) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

pub(crate) fn after_space(before: Option<char>) -> bool {
    before.is_none_or(char::is_whitespace)
}

pub(crate) fn unwritable(error: io::Error) -> Problem {
    Problem {
        message: format!("The session's files cannot be written ({error})"),
        fix: "Check that the folder is yours to write to, and that its disk has room".to_owned(),
    }
}
