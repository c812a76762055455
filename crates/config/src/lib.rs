//! Where `ptln` keeps its files, the user's settings, and the editor of other tools' settings.

mod atomic;
mod catalogue;
mod foreign;
mod home;
mod secrets;
mod settings;

pub use atomic::replace_file;
pub use catalogue::{McpServer, Reach};
pub use foreign::{ForeignError, ForeignFile, Format};
pub use home::{Home, tilde};
pub use settings::{SessionSettings, Settings, SettingsFile};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("There is no home folder to keep state in; set PARTYLINE_HOME")]
    NoHome,
    #[error(
        "An agent or a check cannot use ptln: what it stores in {} is hidden from them. \
         A person has to run this command, from their own shell",
        .0.display()
    )]
    Hidden(std::path::PathBuf),
    #[error("The settings in {} are not valid: {reason}", path.display())]
    Damaged { path: std::path::PathBuf, reason: String },
    #[error("Cannot set `{key}`: {reason}")]
    Rejected { key: String, reason: String },
    #[error("The key in {} is damaged", .0.display())]
    DamagedKey(std::path::PathBuf),
    #[error("`{0}` is not set")]
    NotSet(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
