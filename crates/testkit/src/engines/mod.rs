//! The real engines that the end-to-end tests run: which releases, and where they are kept.

mod connect;

use std::path::{Path, PathBuf};

/// One release of an engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pinned {
    pub name: &'static str,
    pub version: &'static str,
    source: Source,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Npm(&'static str),
    /// An npm package for each platform, with this prefix, that holds only the executable.
    NpmBinary(&'static str),
    PyPi,
}

pub const CLAUDE: Pinned =
    Pinned { name: "claude", version: "2.1.358", source: Source::Npm("@anthropic-ai/claude-code") };
pub const CODEX: Pinned = Pinned { name: "codex", version: "0.177.4", source: Source::Npm("@openai/codex") };
pub const GEMINI: Pinned =
    Pinned { name: "gemini", version: "0.72.0", source: Source::Npm("@google/gemini-cli") };
pub const OPENCODE: Pinned =
    Pinned { name: "opencode", version: "1.19.5", source: Source::NpmBinary("opencode") };
pub const GOOSE: Pinned =
    Pinned { name: "goose", version: "1.52.0", source: Source::NpmBinary("@aaif/goose-binary") };
pub const LLM: Pinned = Pinned { name: "llm", version: "0.36", source: Source::PyPi };

pub const ALL: [Pinned; 6] = [CLAUDE, CODEX, GEMINI, OPENCODE, GOOSE, LLM];

/// `$PTLN_ENGINES_DIR`, or `~/.cache/ptln-e2e`.
pub fn root() -> PathBuf {
    let default = || std::env::home_dir().unwrap().join(".cache/ptln-e2e");
    std::path::absolute(std::env::var_os("PTLN_ENGINES_DIR").map_or_else(default, PathBuf::from)).unwrap()
}

impl Pinned {
    pub fn dir(&self) -> PathBuf {
        root().join(format!("{}-{}", self.name, self.version))
    }

    pub fn executable(&self) -> PathBuf {
        let folder = match self.source {
            Source::Npm(_) => "node_modules/.bin".to_owned(),
            Source::NpmBinary(prefix) => format!("node_modules/{}/bin", for_this_platform(prefix)),
            Source::PyPi => "bin".to_owned(),
        };
        self.dir().join(folder).join(self.name)
    }

    /// The command lines that install it in [`Pinned::dir`].
    pub fn install_commands(&self) -> Vec<Vec<String>> {
        let dir = self.dir();
        let words = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
        let text = |path: &Path| path.to_str().unwrap().to_owned();
        let npm = |package: &str| {
            let release = format!("{package}@{}", self.version);
            // Only Claude Code needs its install script. Gemini CLI's would build optional native code.
            let scripts = format!("--ignore-scripts={}", *self != CLAUDE);
            vec![words(&[
                "npm",
                "install",
                "--no-audit",
                "--no-fund",
                &scripts,
                "--prefix",
                &text(&dir),
                &release,
            ])]
        };
        match self.source {
            Source::Npm(package) => npm(package),
            Source::NpmBinary(prefix) => npm(&for_this_platform(prefix)),
            Source::PyPi => vec![
                words(&["python3", "-m", "venv", &text(&dir)]),
                words(&[
                    &text(&dir.join("bin/pip")),
                    "install",
                    "--quiet",
                    &format!("{}=={}", self.name, self.version),
                ]),
            ],
        }
    }
}

fn for_this_platform(prefix: &str) -> String {
    let system = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
    let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    format!("{prefix}-{system}-{processor}")
}
