//! The releases of real test runners, linters and git hosts that tests run.

use std::path::PathBuf;

use crate::pinned::{Pinned, Source};

const PYTHON: Pinned =
    Pinned::new("pytest", "9.2.0", Source::PyPi).with(&[("pytest-cov", "7.1.0"), ("ruff", "0.17.8")]);
// Vitest 5 needs Node 22.
const NODE: Pinned =
    Pinned::new("jest", "30.5.2", Source::Npm("jest")).with(&[("vitest", "4.1.12"), ("eslint", "10.17.0")]);
const TYPESCRIPT: Pinned = Pinned::new("tsc", "7.1.2", Source::Npm("typescript"))
    .with(&[("@types/node", "20.19.43"), ("@eslint/js", "10.0.1")]);
// The build with cgo looks for conda's own C compiler.
const GO: Pinned = Pinned::new("go", "1.26.3", Source::CondaForge("go-nocgo"));
const NEXTEST: Pinned = Pinned::new("cargo-nextest", "0.9.132", Source::CondaForge("cargo-nextest"));
const GITEA: Pinned = Pinned::new("gitea", "1.25.5", Source::CondaForge("gitea"));
const GH: Pinned = Pinned::new("gh", "2.102.0", Source::CondaForge("gh"));
/// The official TypeScript client. A script that runs in its folder can import it.
pub const MCP_SDK: Pinned = Pinned::new("mcp-sdk", "1.32.3", Source::NpmLibrary("@modelcontextprotocol/sdk"));

/// It drives the system's Chromium. A script that runs in its folder can import it.
pub const PLAYWRIGHT: Pinned = Pinned::new("playwright", "1.64.1", Source::NpmLibrary("playwright-core"));

pub const ALL: [Pinned; 9] = [PYTHON, NODE, TYPESCRIPT, GO, NEXTEST, GITEA, GH, MCP_SDK, PLAYWRIGHT];

/// What the benchmark of memory measures against. No test needs it.
pub const MEMORY_PEER: Pinned =
    Pinned::new("mcp-server-memory", "2026.8.31", Source::Npm("@modelcontextprotocol/server-memory"));

/// What the benchmark of sessions measures against.
pub const SESSIONS_PEER: Pinned = Pinned::new("fast-resume", "2.14.0", Source::PyPi);

/// A program that `cargo xtask install` installs. Each method panics if it has not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// With pytest-cov. Its folder also has the `python` that can import them.
    Pytest,
    Ruff,
    Jest,
    Vitest,
    Eslint,
    /// With Node's types and ESLint's recommended rules, to check our own JavaScript.
    Tsc,
    Go,
    Nextest,
    Gitea,
    Gh,
}

impl Tool {
    #[track_caller]
    pub fn executable(self) -> PathBuf {
        let (install, name) = self.place();
        let path = install.executable().with_file_name(name);
        assert!(path.exists(), "{} is not installed: run `cargo xtask install`", path.display());
        path
    }

    /// The folder to put on `PATH`.
    #[track_caller]
    pub fn bin(self) -> PathBuf {
        self.executable().parent().unwrap().to_owned()
    }

    /// The folder that holds Jest, Vitest and ESLint, for a test's project to link to.
    #[track_caller]
    pub fn node_modules() -> PathBuf {
        Self::Jest.bin().parent().unwrap().to_owned()
    }

    fn place(self) -> (Pinned, &'static str) {
        match self {
            Self::Pytest => (PYTHON, "pytest"),
            Self::Ruff => (PYTHON, "ruff"),
            Self::Jest => (NODE, "jest"),
            Self::Vitest => (NODE, "vitest"),
            Self::Eslint => (NODE, "eslint"),
            Self::Tsc => (TYPESCRIPT, "tsc"),
            Self::Go => (GO, "go"),
            Self::Nextest => (NEXTEST, "cargo-nextest"),
            Self::Gitea => (GITEA, "gitea"),
            Self::Gh => (GH, "gh"),
        }
    }
}
