use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use ptln_git::Repo;
use ptln_vocabulary::{CheckPolicy, RepoFiles, text};

use crate::gate_file::{self, GateFile};
use crate::outcome::WHOLE_CHECK;
use crate::{Check, detect, verify_file};

pub const VERIFY: &str = ".partyline/verify";
const REVIEW: &str = ".partyline/review";
const SETUP: &str = ".partyline/setup";
const TEARDOWN: &str = ".partyline/teardown";
const INCLUDE: &str = ".worktreeinclude";
const GATE: &str = ".partyline/gate.toml";
const VISUAL: &str = ".partyline/visual";
const FILES: [&str; 7] = [VERIFY, GATE, VISUAL, REVIEW, SETUP, TEARDOWN, INCLUDE];
const MAX_FILE_BYTES: usize = 64 << 10;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file} cannot be used: {reason}")]
    Invalid { file: String, reason: String },
    #[error(transparent)]
    Git(#[from] ptln_git::Error),
}

/// How a repository wants its worktrees prepared and its commits judged.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub checks: Vec<Check>,
    /// Extra instructions for the reviewer.
    pub rubric: Option<String>,
    /// The script that takes screenshots.
    pub visual: Option<String>,
    /// Tests and checks that are known to fail by chance.
    pub flaky: Vec<String>,
    /// Patterns of test files, besides the usual ones.
    pub tests: Vec<String>,
    /// Folders of build output that may be kept warm, besides Cargo's.
    pub caches: Vec<PathBuf>,
    pub setup: Option<String>,
    pub teardown: Option<String>,
    /// Patterns of ignored files to copy into each worktree.
    pub include: Vec<String>,
    /// Where the checks came from, unless from a committed verify file that the checkout agrees with.
    pub note: Option<String>,
    /// The files that come from the checkout, since the base commit lacks them.
    pub uncommitted: Vec<String>,
}

/// The rule files of the user's checkout as they are now.
pub fn read_checkout(root: &Path) -> Result<RepoFiles, Error> {
    let mut files = RepoFiles::new();
    for file in FILES {
        let mut bytes = Vec::new();
        let read = |opened: fs_err::File| opened.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes);
        match fs_err::File::open(root.join(file)).and_then(read) {
            Ok(_) => drop(files.insert(file.to_owned(), decode(file, &bytes)?)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(error) => return Err(invalid(file, error)),
        }
    }
    Ok(files)
}

impl Rules {
    /// The rules as the base `commit` has them. A file that it lacks is taken from `checkout`.
    pub async fn load(
        repo: &Repo,
        commit: &str,
        checkout: &RepoFiles,
        policies: &[CheckPolicy],
    ) -> Result<Self, Error> {
        let mut committed = RepoFiles::new();
        for (file, bytes) in repo.read_files(commit, &FILES).await? {
            committed.insert(file.clone(), decode(&file, &bytes)?);
        }
        let file = |name: &str| committed.get(name).or(checkout.get(name));
        let filled = |name: &str| file(name).filter(|text| !text.trim().is_empty()).cloned();
        let setup = filled(SETUP);

        let mut checks = match file(VERIFY) {
            Some(text) => verify_file::parse(text).map_err(|reason| invalid(VERIFY, reason))?,
            None => detect::checks(repo, commit, setup.is_some()).await?,
        };
        let GateFile { flaky, tests, caches, .. } =
            GateFile::parse(file(GATE).map_or("", String::as_str), &mut checks)
                .map_err(|reason| invalid(GATE, reason))?;
        let note = match (committed.get(VERIFY), checkout.get(VERIFY)) {
            (None, None) if checks.is_empty() => {
                Some(format!("No {VERIFY} and no usual test command, so results are unverified"))
            }
            _ if checks.is_empty() => Some(format!("{VERIFY} lists no checks, so results are unverified")),
            (None, None) => {
                let commands: Vec<_> = checks.iter().map(|check| format!("`{}`", check.command)).collect();
                Some(format!("No {VERIFY}, so the detected test command is used: {}", commands.join(", ")))
            }
            (None, Some(_)) => {
                Some(format!("{VERIFY} is not in the base commit, so your checkout's is used"))
            }
            (Some(base), Some(local)) if base != local => Some(format!(
                "Your checkout's {VERIFY} differs from the base commit's, which is the one used"
            )),
            (Some(_), _) => None,
        };
        gate_file::overrule(&mut checks, policies).map_err(|reason| invalid("The pipeline file", reason))?;
        let include = file(INCLUDE).into_iter().flat_map(|text| text.lines().map(str::trim));
        let include = include.filter(|line| !line.is_empty() && !line.starts_with('#'));
        let include =
            include.map(|line| line.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(line));
        let include = include.map(str::to_owned).collect();
        Ok(Self {
            checks,
            rubric: filled(REVIEW),
            visual: filled(VISUAL),
            flaky,
            tests,
            caches,
            setup,
            teardown: filled(TEARDOWN),
            include,
            note,
            uncommitted: checkout.keys().filter(|file| !committed.contains_key(*file)).cloned().collect(),
        })
    }

    /// Whether `flaky` names the check, or its test `id`.
    pub(crate) fn lists_as_flaky(&self, check: &Check, id: &str) -> bool {
        let names_test = |entry: &str| {
            entry == id || entry == ptln_results::own_name(id) || id.ends_with(&format!("::{entry}"))
        };
        self.flaky.iter().any(|entry| *entry == check.name || (id != WHOLE_CHECK && names_test(entry)))
    }

    /// The checks' commands, and the set-up script.
    pub fn commands(&self) -> impl Iterator<Item = &str> {
        self.checks.iter().map(|check| check.command.as_str()).chain(self.setup.as_deref())
    }
}

/// The checks that `commit` would hold later tasks to, if it has a verify file.
pub(crate) async fn committed_checks(repo: &Repo, commit: &str) -> Result<Vec<Check>, Error> {
    let rules = Rules::load(repo, commit, &RepoFiles::new(), &[]).await?;
    Ok(if repo.object_at(commit, VERIFY).await?.is_some() { rules.checks } else { Vec::new() })
}

fn decode(file: &str, bytes: &[u8]) -> Result<String, Error> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(invalid(file, "it is larger than 64 KiB"));
    }
    text::decode(bytes).map_err(|reason| invalid(file, reason))
}

fn invalid(file: &str, reason: impl ToString) -> Error {
    Error::Invalid { file: file.to_owned(), reason: reason.to_string() }
}
