use ptln_tui::Interruption;
use serde_json::json;
use tokio::signal::unix::SignalKind;

use crate::exit::Exit;
use crate::ui::{BAD, HINT, PLAIN, Ui, paint};

pub(crate) type CommandResult = Result<Exit, CommandError>;

#[derive(Debug)]
pub(crate) struct CommandError {
    exit: Exit,
    message: String,
    hint: Option<String>,
}

impl CommandError {
    pub(crate) fn usage(message: impl Into<String>, hint: impl Into<String>) -> Self {
        ptln_line::Error::refused(message, hint).into()
    }

    pub(crate) fn is_signal(&self) -> bool {
        self.exit >= Exit::Interrupted
    }

    pub(crate) fn with_hint(&self) -> String {
        self.hint.as_ref().map_or_else(|| self.message.clone(), |hint| format!("{}. {hint}", self.message))
    }

    pub(crate) fn print(self, ui: &Ui) -> Exit {
        ui.status(&format!("{} {}", paint(BAD, "error:"), paint(PLAIN, &self.message)));
        if let Some(hint) = &self.hint {
            ui.status(&format!("\n{} {}", paint(HINT, "hint:"), paint(PLAIN, hint)));
        }
        ui.report(|| json!({"error": self.message, "hint": self.hint}), String::new);
        self.exit
    }
}

/// Libraries whose errors take their exit code and hint from that of a feature that stands on them.
macro_rules! by_way_of {
    ($feature:ty: $($library:ty),+) => {$(
        impl From<$library> for CommandError {
            fn from(error: $library) -> Self {
                <$feature>::from(error).into()
            }
        }
    )+};
}

by_way_of!(ptln_line::Error: std::io::Error, ptln_config::Error, ptln_engines::Problem, ptln_git::Error, ptln_memory::Error, ptln_process::Error);
by_way_of!(ptln_workspace::Error: ptln_mux::Error, ptln_sessions::Error);

impl From<ptln_workspace::Error> for CommandError {
    fn from(error: ptln_workspace::Error) -> Self {
        let exit = if error.is_usage() { Exit::Usage } else { Exit::Failed };
        Self { exit, message: error.to_string(), hint: error.hint() }
    }
}

impl From<Interruption> for CommandError {
    fn from(interruption: Interruption) -> Self {
        let exit = match interruption {
            Interruption::Signal(number) if number == SignalKind::interrupt().as_raw_value() => {
                Exit::Interrupted
            }
            Interruption::Signal(_) => Exit::Terminated,
            Interruption::Terminal(_) => Exit::Failed,
        };
        Self { exit, message: interruption.to_string(), hint: None }
    }
}

impl From<ptln_line::Error> for CommandError {
    fn from(error: ptln_line::Error) -> Self {
        use ptln_line::Error;
        let exit = match &error {
            Error::EmptyWorklist => Exit::EmptyWorklist,
            Error::CannotResume { .. } => Exit::CannotResume,
            error if error.is_disk_full() => Exit::Budget,
            error if error.is_usage() => Exit::Usage,
            _ => Exit::Failed,
        };
        Self { exit, message: error.to_string(), hint: error.hint().map(str::to_owned) }
    }
}
