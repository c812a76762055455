//! What a shell command starts, as far as can be told without running it.

use std::path::Path;
use std::time::Duration;

use ptln_process::Launcher;

const INTERPRETERS: [&str; 8] = ["sh", "bash", "zsh", "python", "python3", "node", "ruby", "perl"];

/// The command's first word, if that is a plain name or path.
fn program(command: &str) -> Option<&str> {
    let is_plain = |word: &&str| word.chars().all(|c| c.is_alphanumeric() || "._-/+".contains(c));
    command.split_whitespace().next().filter(is_plain)
}

/// The file of the repository that the command runs, as in `./review.sh` or `python tools/review.py`.
pub fn script_of(command: &str) -> Option<&str> {
    let first = program(command)?;
    let path = match INTERPRETERS.contains(&first) {
        true => program(&command.trim_start()[first.len()..]).filter(|word| !word.starts_with('-')),
        false => Some(first).filter(|word| word.contains('/')),
    };
    path.filter(|path| !path.starts_with('/') && !path.starts_with("../"))
        .map(|path| path.trim_start_matches("./"))
}

/// The command's program, if it goes by name and the shell knows no such thing; or pytest, if Python lacks it.
pub async fn missing_program<'c>(launcher: &Launcher, dir: &Path, command: &'c str) -> Option<&'c str> {
    let name = program(command).filter(|name| name.starts_with('/') || !name.contains('/'))?;
    let (name, lookup) = match command.starts_with("python3 -m pytest") {
        true => ("pytest", "python3 -c 'import pytest'"),
        false => (name, r#"command -v "$0""#),
    };
    let lookup = launcher.brief_command("sh").args(["-c", lookup, name]).dir(dir);
    lookup.output(Duration::from_secs(30)).await.is_ok_and(|output| output.code != 0).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_program_is_a_script_and_not_its_arguments() {
        assert_eq!(script_of("./tools/review --strict"), Some("tools/review"));
        assert_eq!(script_of(" python3 review.py"), Some("review.py"));
        for command in ["cat src/a.rs", "/opt/review", "sh -c x", "$HOME/review", "../review"] {
            assert_eq!(script_of(command), None, "{command}");
        }
    }
}
