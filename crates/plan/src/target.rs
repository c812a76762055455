//! Recognising what a task says that it changes.

use std::sync::LazyLock;

use ptln_vocabulary::Item;
use regex::Regex;

/// What prose has that only looks like a name in code.
const PROSE: [&str; 22] = [
    "and/or",
    "either/or",
    "i/o",
    "n/a",
    "w/o",
    "ci/cd",
    "ui/ux",
    "ux/ui",
    "yes/no",
    "on/off",
    "read/write",
    "e.g",
    "i.e",
    "github",
    "gitlab",
    "javascript",
    "typescript",
    "postgresql",
    "macos",
    "ios",
    "iphone",
    "node.js",
];

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        // Set as code.
        r"`[^`\n]*\w[^`\n]*`",
        // A web address, which is matched only so that its parts are not.
        r"https?://\S+",
        // A path, a folder or a route.
        r"[\w.~-]*/[\w.{:\[-]*[^\W\d][\w.{}:\[\]/-]*|\b[^\W\d][\w.-]+/",
        // A file, or a member.
        r"\b[\w-]*[^\W\d][\w-]*(?:\.[a-z_]\w*)+\b|\B\.[a-z][\w.-]{2,}",
        r"\b(?:README|CHANGELOG|LICENSE|CONTRIBUTING|Makefile|Dockerfile|Gemfile|Justfile)\b",
        // A function, a qualified name, snake_case and camelCase.
        r"\b\w+\(\)|\b\w+(?:::\w+)+|\b[A-Za-z]\w*_\w+|\b[A-Z]?[a-z]+(?:[A-Z][a-z0-9]+)+\b",
        r"\B--[a-z][\w-]+",
    ];
    Regex::new(&shapes.join("|")).expect("it is tested")
});

/// The files, folders, symbols, routes and flags that an item lists, or names in its title or document.
pub(crate) fn of(item: &Item) -> Vec<String> {
    let mut targets = item.targets.clone();
    for name in named_in(&item.title).chain(named_in(&item.document)) {
        if !targets.iter().any(|known| known == name) {
            targets.push(name.to_owned());
        }
    }
    targets
}

pub(crate) fn named_in(text: &str) -> impl Iterator<Item = &str> {
    let names = NAME.find_iter(text).map(|name| name.as_str().trim_matches('`').trim_end_matches(['.', ':']));
    names.filter(|name| !name.contains("://") && !PROSE.contains(&name.to_lowercase().as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_in_code_are_targets() {
        for (text, name) in [
            ("Create hello.txt.", "hello.txt"),
            ("Split src/auth/login.rs, which is long", "src/auth/login.rs"),
            ("Tidy docs/ up", "docs/"),
            ("Page GET /users/{id}", "/users/{id}"),
            ("Make `greet` polite", "greet"),
            ("Rename parse_config", "parse_config"),
            ("NavBar needs a toggle", "NavBar"),
            ("Mend total()", "total()"),
            ("Add --verbose", "--verbose"),
            ("Correct the README", "README"),
            ("Extend .gitignore", ".gitignore"),
            ("Ändere größe.py", "größe.py"),
        ] {
            assert_eq!(named_in(text).collect::<Vec<_>>(), [name], "{text}");
        }
    }

    #[test]
    fn prose_names_nothing() {
        for text in [
            "Make it better. Users want it faster, e.g. on iOS and/or macOS.",
            "Improve the UI/UX by 1.5 times, 24/7, by 2027/03/01 -- or sooner...",
            "See https://example.com/wish/list on GitHub",
        ] {
            assert_eq!(named_in(text).collect::<Vec<_>>(), [""; 0], "{text}");
        }
    }
}
