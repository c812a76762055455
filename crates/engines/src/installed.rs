//! Finding an engine, and the questions that it answers without spending anything.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ptln_process::{Command, Launcher, Output, find_program};
use ptln_vocabulary::{Engine, EngineSettings};
use serde_json::Value;

use crate::engine::{self, claude, codex, gemini, goose, llm, opencode};
use crate::fault::quote;

const ANSWER_TIME: Duration = Duration::from_secs(60);

/// An engine that was found on this machine.
#[derive(Clone, Debug)]
pub struct Installed {
    pub engine: Engine,
    pub path: PathBuf,
    pub args: Vec<String>,
}

/// A cause in the user's terms, and what to do about it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub message: String,
    pub fix: String,
}

/// What an engine's own tools say about its credentials, without spending anything.
#[derive(Clone, Debug)]
pub enum Login {
    /// Says which credential will be used.
    Found(String),
    Missing(Problem),
    /// Says why it cannot be told.
    Unknown(String),
}

impl Installed {
    /// Starts no process.
    pub fn find(engine: Engine, settings: &EngineSettings) -> Result<Self, Problem> {
        engine::check_headless(engine)?;
        let found = Self::find_interactive(engine, settings).map_err(|problem| match settings.path {
            Some(_) => problem,
            None => {
                Problem { fix: format!("{}, or choose another engine with --engine", problem.fix), ..problem }
            }
        })?;
        Ok(Self { args: settings.args.clone(), ..found })
    }

    /// Finds any engine for a person to sit at. The `args` of the settings are for turns, and left out.
    pub fn find_interactive(engine: Engine, settings: &EngineSettings) -> Result<Self, Problem> {
        let name = engine::title(engine);
        let program = if engine == Engine::Antigravity { "agy".to_owned() } else { engine.to_string() };
        let found = match &settings.path {
            Some(path) => find_program(path).ok_or_else(|| Problem {
                message: format!("{name} is set to {}, which is not an executable", path.display()),
                fix: format!("Correct or remove `path` under [engines.{engine}] in the settings"),
            }),
            None => find_program(&program).ok_or_else(|| Problem {
                message: format!("{name} is not installed: there is no `{program}` on PATH"),
                fix: engine::install_fix(engine).to_owned(),
            }),
        }?;
        // Turns run in other directories.
        let path = std::path::absolute(&found).unwrap_or(found);
        Ok(Self { engine, path, args: Vec::new() })
    }

    pub async fn version(&self, launcher: &Launcher) -> Result<String, Problem> {
        let text = self.answer(self.question(launcher, &["--version"])).await?;
        text.split_whitespace()
            .map(|word| word.trim_start_matches('v'))
            .find(|word| word.starts_with(|c: char| c.is_ascii_digit()))
            .map(|word| ptln_vocabulary::text::headline(word, 60))
            .ok_or_else(|| self.no_answer(&text))
    }

    pub async fn login(&self, launcher: &Launcher) -> Login {
        let login = match self.engine {
            Engine::Claude => claude::login(self, launcher).await,
            Engine::Codex => codex::login(self, launcher).await,
            Engine::Gemini => Ok(gemini::login(launcher)),
            Engine::Opencode => opencode::login(self, launcher).await,
            Engine::Goose => goose::login(self, launcher).await,
            _ => Ok(Login::Unknown("its keys are checked only when a model is called".to_owned())),
        };
        login.unwrap_or_else(|problem| Login::Unknown(problem.message))
    }

    /// A warning about a key in the environment that would be billed instead of the user's subscription.
    pub async fn subscription_override(&self, launcher: &Launcher) -> Option<String> {
        let name = match self.engine {
            Engine::Claude => claude::subscription_override(self, launcher).await,
            Engine::Codex => codex::subscription_override(self, launcher).await,
            _ => None,
        };
        name.map(|name| {
            format!("{name} is set, so it is billed instead of your subscription; unset it to use that")
        })
    }

    /// Values that `--model` takes.
    pub async fn models(&self, launcher: &Launcher) -> Result<Vec<String>, Problem> {
        match self.engine {
            Engine::Claude => claude::models(self, launcher).await,
            Engine::Codex => codex::models(self, launcher).await,
            Engine::Gemini => gemini::models(self, launcher).await,
            Engine::Opencode => opencode::models(self, launcher).await,
            Engine::Llm => llm::models(self, launcher).await,
            engine => Err(Problem {
                message: format!("{} has no command that lists models", engine::title(engine)),
                fix: "Give --model any name that its provider accepts".to_owned(),
            }),
        }
    }

    /// A model of the same vendor, fit to review what `builder_model` wrote, if one is known.
    pub async fn second_model(&self, launcher: &Launcher, builder_model: Option<&str>) -> Option<String> {
        let model = builder_model?;
        match self.engine {
            Engine::Claude => claude::second_model(launcher, model).map(str::to_owned),
            Engine::Codex => codex::second_model(self, launcher, model).await,
            Engine::Gemini => gemini::second_model(model).map(str::to_owned),
            _ => None,
        }
    }

    /// A command that runs where no repository, and no other user, can have left configuration.
    pub(crate) fn question(&self, launcher: &Launcher, args: &[&str]) -> Command {
        launcher.command(&self.path).args(args).dir(Path::new("/"))
    }

    pub(crate) async fn ask(&self, question: Command) -> Result<Output, Problem> {
        question.output_up_to(ANSWER_TIME, 16 << 20).await.map_err(|error| self.no_answer(&error.to_string()))
    }

    /// What a command that has to succeed printed.
    pub(crate) async fn answer(&self, question: Command) -> Result<String, Problem> {
        let output = self.ask(question).await?;
        if output.code == 0 {
            Ok(output.text())
        } else {
            Err(self.no_answer(engine::complaint(&output.stderr)))
        }
    }

    pub(crate) async fn json_answer(&self, question: Command) -> Result<Value, Problem> {
        let text = self.answer(question).await?;
        // The text is not quoted, because it may be configuration with keys in it.
        serde_json::from_str(&text).map_err(|error| self.no_answer(&format!("not JSON: {error}")))
    }

    pub(crate) fn no_answer(&self, said: &str) -> Problem {
        Problem {
            message: format!("{} gave no usable answer ({})", engine::title(self.engine), quote(said)),
            fix: format!("Check that {} runs and is up to date", self.path.display()),
        }
    }
}

impl Login {
    pub(crate) fn missing(engine: Engine, what: &str) -> Self {
        let message = format!("{} {what}", engine::title(engine));
        Self::Missing(Problem { message, fix: engine::login_fix(engine).to_owned() })
    }
}
