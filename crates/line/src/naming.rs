//! Names for branches, worktrees and commits, valid whatever the task says.

use std::path::{Path, PathBuf};

use ptln_config::Home;
use ptln_process::Mask;
use ptln_vocabulary::{Run, RunKind, RunOptions, Task, text};
use rustix::fs::Access;
use textwrap::{Options, WordSplitter};

/// The commit trailer that names the task.
pub(crate) const TRAILER: &str = "Ptln-Task";

const GATE_CLAIM: &str = "gate-";

const FILLER: [&str; 12] = ["a", "an", "the", "to", "of", "in", "on", "for", "and", "with", "that", "please"];

const CONVENTIONAL_TYPES: [&str; 11] =
    ["build", "chore", "ci", "docs", "feat", "fix", "perf", "refactor", "revert", "style", "test"];

/// The run's id and the task's place keep it distinct, so the words need only be a reminder.
pub(crate) fn branch(run: &Run, task: &Task, mask: &Mask) -> String {
    let mut slug = slug(&mask.apply(&task.text));
    // The last one may have been pushed, and we never push over anything.
    slug.extend((task.restarts > 0).then(|| format!("-{}", task.restarts + 1)));
    match run.spec.kind {
        RunKind::Work => format!("work-{}-{slug}", run.short_id()),
        kind => format!("{kind}-{}-{slug}", label(run, task)),
    }
}

/// Stands for one task in the names of refs and folders.
pub(crate) fn label(run: &Run, task: &Task) -> String {
    format!("{}-{:02}", run.short_id(), task.index)
}

/// What the gate's checkout for a task is claimed by, which its builder's worktree is not.
pub(crate) fn gate_claim(label: &str) -> String {
    format!("{GATE_CLAIM}{label}")
}

pub(crate) fn is_gate_claim(claim: &str) -> bool {
    claim.starts_with(GATE_CLAIM)
}

/// Stands for a repository in the names of folders.
pub(crate) fn short_hash(repo: &Path) -> String {
    ptln_receipts::digest(repo.as_os_str().as_encoded_bytes())[..12].to_owned()
}

pub(crate) fn merge_message(run: &Run, task: &Task, mask: &Mask) -> String {
    format!(
        "Merge \"{}\"\n\n{TRAILER}: {}\n",
        text::headline(&mask.apply(&task.text), 64),
        run.task_name(task)
    )
}

fn slug(task: &str) -> String {
    let headline = text::headline(task, 200).to_ascii_lowercase();
    let words = headline.split(|c: char| !c.is_ascii_alphanumeric());
    let mut slug =
        words.filter(|word| !word.is_empty() && !FILLER.contains(word)).take(5).collect::<Vec<_>>().join("-");
    slug.truncate(40);
    if slug.is_empty() { "task".to_owned() } else { slug.trim_end_matches('-').to_owned() }
}

/// A task that is written as a conventional commit, like `feat(ui): …`, brings its own prefix.
pub(crate) fn commit_message(run: &Run, task: &Task, prefix: Option<String>, mask: &Mask) -> String {
    let said = mask.apply(&task.text);
    let is_type =
        |word: &str| CONVENTIONAL_TYPES.contains(&word.split(['(', '!']).next().unwrap_or_default());
    let (prefix, words) =
        match said.split_once(": ").filter(|(word, _)| is_type(word) && !word.contains('\n')) {
            Some((own, words)) => (text::headline(own, 30), words),
            None => (prefix.unwrap_or_else(|| run.spec.kind.to_string()), said.as_str()),
        };
    let subject = text::headline(words, 65);
    let subject = match &task.gate {
        _ if task.by_hand => format!("changes by hand ({subject})"),
        _ if !task.conflicts.is_empty() => format!("merge {} ({subject})", run.spec.base_branch),
        Some(_) => format!("fix review findings ({subject})"),
        None => subject,
    };
    let whole = text::printable(words[..words.floor_char_boundary(4000)].trim());
    let wrapping = Options::new(72).break_words(false).word_splitter(WordSplitter::NoHyphenation);
    let body =
        if subject.contains(&whole) { String::new() } else { textwrap::fill(&whole, wrapping) + "\n\n" };
    format!("{prefix}: {subject}\n\n{body}{TRAILER}: {}\n", run.task_name(task))
}

/// Where a repository's worktrees go.
#[derive(Clone, Debug)]
pub(crate) struct Yard {
    pub(crate) dir: PathBuf,
    repo_name: String,
}

impl Yard {
    /// Beside the repository if that is allowed, so that paths like `../library` still lead somewhere.
    pub(crate) fn new(home: &Home, repo: &Path, options: &RunOptions) -> std::io::Result<Self> {
        let beside = repo.parent().filter(|parent| rustix::fs::access(*parent, Access::WRITE_OK).is_ok());
        let dir = options
            .worktree_dir
            .clone()
            .or(beside.map(Path::to_owned))
            .unwrap_or_else(|| home.worktrees_dir());
        fs_err::create_dir_all(&dir)?;
        let repo_name =
            repo.file_name().unwrap_or_default().to_string_lossy().trim_start_matches('.').to_owned();
        Ok(Self { dir: fs_err::canonicalize(dir)?, repo_name })
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.dir.join(format!("{}--{}", self.repo_name, name.replace('/', "-")))
    }

    /// A path for `name` that nothing has yet.
    pub(crate) fn free_path(&self, name: &str) -> PathBuf {
        let names = [name.to_owned()].into_iter().chain((2..).map(|n| format!("{name}-{n}")));
        names.map(|name| self.path(&name)).find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn slugs_keep_the_telling_words() {
        assert_eq!(slug("Add a dark-mode toggle to the navbar, quickly"), "add-dark-mode-toggle-navbar");
        assert_eq!(slug("修复 🐛"), "task");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_gives_a_safe_slug(task in "(?s).{0,200}") {
            let slug = slug(&task);
            prop_assert!((1..=40).contains(&slug.len()));
            prop_assert!(slug.split('-').all(|word| !word.is_empty() && word.bytes().all(|b| b.is_ascii_alphanumeric())));
        }
    }
}
