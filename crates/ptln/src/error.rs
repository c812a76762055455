use serde_json::json;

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

    pub(crate) fn of_sessions(error: ptln_sessions::Error) -> Self {
        let exit = if error.is_usage() { Exit::Usage } else { Exit::Failed };
        Self { exit, message: error.to_string(), hint: error.hint() }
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

impl<E: Into<ptln_line::Error>> From<E> for CommandError {
    fn from(error: E) -> Self {
        use ptln_line::Error;
        let error = error.into();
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
