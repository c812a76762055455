//! Telling a command that fails because the work is not done from one that could never run.

use std::sync::LazyLock;

use ptln_gate::{Attempt, Exit};
use regex::Regex;

const MISSING_PROGRAM: &str = "command not found. Trials run on a clean checkout: install it, have .partyline/setup \
    provide it, or name it as a target to be made";
const MISSING_PART: &str =
    "there is no such thing here. Mend the name, or say in the document that it is to be made";

/// How shells, wrappers and task runners say that what they were asked to run is not there.
static MISSING: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let sayings = [
        (r"^\S*sh: (?:line )?(?:\d+: )?(?:exec: )?(\S+): (?:command )?not found$", MISSING_PROGRAM),
        (r"^\S*sh: line \d+: (\S+): No such file or directory$", MISSING_PROGRAM),
        (
            r"^(?:\S*/)?(?:env|xargs|nice|timeout|make): (?:failed to run command )?\W?([\w./-]+)\W?: No such file",
            MISSING_PROGRAM,
        ),
        (r"^\S*python[\d.]*: No module named (\S+)$", MISSING_PROGRAM),
        (r"^\S*sh: (?:line )?\d+: (\S+): Permission denied$", "it is not executable"),
        (r#"Missing script: "?([^\s"]+)"#, MISSING_PART),
        (r"No rule to make target .([^\s']+)'\.", MISSING_PART),
        (r"^git: '(\S+)' is not a git command", MISSING_PART),
        (r"^error: no such command: `(\S+)`", MISSING_PART),
        (r"^\S*sh: (?:line )?\d+: cd: (?:can't cd to )?([^\s:]+)", MISSING_PART),
    ];
    sayings.map(|(said, why)| (Regex::new(&format!("(?m){said}")).expect("it is tested"), why)).into()
});

static SYNTAX_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?mi)^(?:\S*/)?sh: (?:-c: )?(?:line )?\d+: (?:syntax error|unexpected EOF|test: .*operator)")
        .expect("it is tested")
});

/// Why no work could make `command` pass, if its `attempt` shows that. `is_planned` says whether the plan makes
/// something by that name.
pub(crate) fn of(command: &str, attempt: &Attempt, is_planned: impl Fn(&str) -> bool) -> Option<String> {
    let named = MISSING.iter().flat_map(|(said, why)| {
        said.captures_iter(&attempt.detail).filter_map(move |it| Some((it.get(1)?.as_str(), *why)))
    });
    let mut missing = named
        .filter(|(name, _)| attempt.exit == Exit::Unrunnable || !is_planned(name.trim_start_matches("./")));
    match (attempt.exit, missing.next()) {
        (Exit::Passed | Exit::TimedOut, _) => None,
        (_, Some((name, why))) => Some(format!("`{name}`: {why}")),
        (Exit::Unrunnable, None) => {
            Some(format!("`{}`: {MISSING_PROGRAM}", command.split_whitespace().next()?))
        }
        _ => SYNTAX_ERROR
            .is_match(&attempt.detail)
            .then(|| format!("the shell cannot read it. It {}", attempt.detail)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn broken(said: &str) -> Option<String> {
        let attempt = Attempt {
            exit: Exit::Failed,
            detail: format!("exited with 1\n{said}"),
            results: Default::default(),
        };
        of("anything", &attempt, |name| name == "planned.sh")
    }

    #[test]
    fn what_is_not_there_is_named() {
        for said in [
            "sh: 1: tset: not found",
            "bash: line 1: tset: command not found",
            "timeout: failed to run command ‘tset’: No such file or directory",
            "env: 'tset': No such file or directory",
            "xargs: tset: No such file or directory",
            "/usr/bin/python3: No module named tset",
            "npm error Missing script: \"tset\"",
            "make: *** No rule to make target 'tset'.  Stop.",
            "git: 'tset' is not a git command. See 'git --help'.",
            "error: no such command: `tset`",
            "sh: 1: cd: can't cd to tset",
        ] {
            assert!(broken(said).is_some_and(|why| why.starts_with("`tset`: ")), "{said}");
        }
    }

    #[test]
    fn work_that_is_not_done_is_no_breakage() {
        for said in [
            "sh: 1: ./planned.sh: not found",
            "grep: src/new.py: No such file or directory",
            "ModuleNotFoundError: No module named 'export'",
            "error: no test target named `export`",
            "bash: tests/new.sh: No such file or directory",
        ] {
            assert_eq!(broken(said), None, "{said}");
        }
    }
}
