//! Recognising what a task says that it changes.

use std::sync::LazyLock;

use ptln_vocabulary::Item;
use regex::Regex;

/// What prose has that only looks like a name in code.
const PROSE: &str = "e.g i.e github gitlab javascript typescript postgresql mysql mongodb graphql macos ios iphone ipad \
    paypal youtube linkedin whatsapp tiktok openai chatgpt oauth wordpress devops node.js next.js vue.js nuxt.js react.js";
/// What makes two words with a slash between them a path, and not a choice.
const FOLDERS: &str = "src|lib|app|apps|api|bin|cmd|pkg|internal|crates|packages|modules|components|pages|routes|server|\
    client|web|backend|frontend|services|config|scripts|tools|docs|test|tests|spec|db|public|assets";
const THINGS: &str = "class|function|method|module|package|crate|struct|trait|component|endpoint|route|page|screen|table|\
    command|script|service|handler|controller";
/// Words that stand beside one of those without naming it.
const UNSPECIFIC: &str = "a an the this that each every any some new one other our its which to in of for and or is with \
    so on as should must better faster more";

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        // Set as code.
        r"`[^`\n]*\w[^`\n]*`",
        // A web address, which is matched only so that its parts are not.
        r"https?://\S+|\b[\w.-]+\.(?:com|org|net|io|dev)\b",
        // A route, a path or a folder.
        r"\B[.~]*/[\w.{:\[-]*[^\W\d][\w.{}:\[\]/-]*",
        &format!(
            r"\b(?:{FOLDERS})/[\w./-]*|[\w.-]+(?:/[\w.-]+)*/[\w.-]*\.[a-z]\w*|\b[a-z][\w.-]+/(?:[a-z][\w.-]+/[\w./-]*|\B)"
        ),
        // A file, or a member.
        r"\b[\w-]*[^\W\d][\w-]*(?:\.[a-z_]\w*)+\b|\B\.[a-z][\w.-]{2,}",
        r"\b(?:README|CHANGELOG|LICENSE|CONTRIBUTING|Makefile|Dockerfile|Gemfile|Justfile)\b",
        // A function, a qualified name, snake_case, camelCase and HTTPClient.
        r"\b\w+\(\)|\b\w+(?:::\w+)+|\b[A-Za-z]\w*_\w+|\b[A-Z]?[a-z]+(?:[A-Z][a-z0-9]+)+\b|\b[A-Z]{3,}[a-z]{2,}\w*",
        r"\B--[a-z][\w-]+|\B-[a-zA-Z]\b",
    ];
    Regex::new(&shapes.join("|")).expect("it is tested")
});

/// "The Cart class", or "function slugify".
static DESCRIBED: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = format!(
        r"(?i)\bthe ([\w-]+) (?:{THINGS})\b|\b(?:class|function|method|module|struct|table) ([a-z]\w+)"
    );
    Regex::new(&shapes).expect("it is tested")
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
    let is_address = |name: &str| {
        name.contains("://") || [".com", ".org", ".net", ".io", ".dev"].iter().any(|it| name.ends_with(it))
    };
    let described =
        DESCRIBED.captures_iter(text).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str()));
    let names = names.filter(move |name| !is_address(name) && !is_among(PROSE, name));
    names.chain(described.filter(|name| !is_among(UNSPECIFIC, name)))
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it.eq_ignore_ascii_case(word))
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
            ("Fix HTTPClient retries", "HTTPClient"),
            ("Add a method to the Cart class", "Cart"),
            ("Fix function slugify", "slugify"),
            ("Add -v", "-v"),
            ("Move auth/login.py", "auth/login.py"),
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
            "Improve login/signup with A/B tests and PayPal, like amazon.com, and make the whole thing function better",
            "See https://example.com/wish/list on GitHub",
        ] {
            assert_eq!(named_in(text).collect::<Vec<_>>(), [""; 0], "{text}");
        }
    }
}
