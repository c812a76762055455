//! Recognises likely secrets, so that a fact holding one is refused before it reaches git.
//!
//! Every check looks a bounded distance from the start of a word, so time is linear. There is no regex,
//! because compiling one would cost more than the rest of a short command.

use Tail::{Alphanumeric, Segmented, Uppercase};

/// How many bytes of one value are examined.
const REACH: usize = 256;
/// How many bytes may lie between a random string and the word that marks it as secret.
const NEAR: usize = 48;

/// What must follow a prefix, with its least length.
#[derive(Clone, Copy)]
enum Tail {
    Alphanumeric(usize),
    Uppercase(usize),
    /// May hold separators, so it must also not read as lower-case words.
    Segmented(usize),
}

#[rustfmt::skip]
const SHAPES: &[(&[&str], Tail, &str)] = &[
    (&["AKIA", "ASIA"], Uppercase(16), "an AWS access key"),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], Alphanumeric(16), "a GitHub token"),
    (&["glpat-", "glrt-", "gldt-", "glptt-"], Segmented(16), "a GitLab token"),
    (&["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"], Segmented(10), "a Slack token"),
    (&["hooks.slack.com/"], Segmented(36), "a Slack webhook URL"),
    (&["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], Segmented(24), "a Discord webhook URL"),
    (&["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], Alphanumeric(10), "a Stripe secret"),
    (&["sk-ant-"], Segmented(9), "an Anthropic API key"),
    (&["sk-"], Segmented(16), "an OpenAI API key"),
    (&["AIza", "GOCSPX-", "ya29."], Segmented(20), "a Google credential"),
    (&["npm_"], Alphanumeric(30), "an npm token"),
    (&["pypi-AgE"], Segmented(16), "a PyPI token"),
    (&["hf_"], Alphanumeric(26), "a Hugging Face token"),
    (&["SG."], Segmented(30), "a SendGrid API key"),
    (&["dop_v1_", "doo_v1_", "dor_v1_"], Alphanumeric(20), "a DigitalOcean token"),
    (&["hvs.", "hvb.", "hvr."], Segmented(20), "a Vault token"),
    (&["AccountKey=", "SharedAccessKey="], Segmented(20), "an Azure connection string"),
    (&["sig="], Segmented(30), "a signed URL"),
    (&["AGE-SECRET-KEY-1"], Uppercase(20), "an age key"),
];

const PASSWORD_NAMES: &[&str] = &["password", "passwd", "passphrase", "passcode", "pwd", "_pass"];
const SECRET_NAMES: &[&str] = &["secret", "token", "credential", "credentials", "apikey", "key_base"];
/// A bare "key" is more often a cache's or a table's.
const KEY_KINDS: &str = "api secret access private signing encryption master license auth hmac admin";
const STAND_INS: &str = "password passwd pass pwd secret token redacted hidden masked string required \
                         optional false true null none undefined example placeholder value prompt";
/// Names that carry digits, as in `argon2id` and `base64url`.
const TERMS: &str = "argon base sha hmac pbkdf aes rsa ed hs rs es ps utf oauth uuid auth md rfc iso int \
                     uint fido pkcs blake chacha secp varchar";
const PUBLIC_HINTS: &str = "commit sha digest hash checksum fingerprint md public publishable ssh trace etag";

/// What kind of secret `text` seems to hold, such as "an AWS access key". Never the secret itself.
pub fn likely_secret(text: &str) -> Option<&'static str> {
    let bytes = text.as_bytes();
    let starts = || {
        (0..bytes.len())
            .filter(|&at| bytes[at].is_ascii_alphanumeric())
            // A pasted log has `\n` where a line starts.
            .filter(|&at| {
                at == 0 || !bytes[at - 1].is_ascii_alphanumeric() || (at > 1 && bytes[at - 2] == b'\\')
            })
            .map(|at| (&text[text.ceil_char_boundary(at.saturating_sub(NEAR))..at], &text[at..]))
            .map(|(before, rest)| (before, &rest[..rest.floor_char_boundary(REACH)]))
    };
    // Shapes go first because they name the secret more exactly.
    starts().find_map(|(_, rest)| prefixed(rest).or_else(|| structured(rest))).or_else(|| {
        starts().find_map(|(before, rest)| {
            given_value(before, rest)
                .or_else(|| login_flag(before, rest))
                .or_else(|| random_string(before, rest))
        })
    })
}

fn prefixed(rest: &str) -> Option<&'static str> {
    let fits = |tail: &str, shape| match shape {
        Alphanumeric(least) => run(tail, "").len() >= least,
        Uppercase(least) => run(tail, "").len() >= least && !has(run(tail, ""), u8::is_ascii_lowercase),
        Segmented(least) => {
            let tail = run(tail, "-_./+%").trim_end_matches('.');
            let is_word = |part: &str| {
                let is_all = |case: fn(&u8) -> bool| part.as_bytes().iter().all(case);
                (part.len() < 16 && is_all(u8::is_ascii_lowercase))
                    || (part.len() <= 4 && is_all(u8::is_ascii_uppercase))
            };
            tail.len() >= least && !parts(tail).all(is_word)
        }
    };
    SHAPES.iter().find_map(|&(prefixes, shape, kind)| {
        prefixes.iter().filter_map(|p| rest.strip_prefix(p)).any(|tail| fits(tail, shape)).then_some(kind)
    })
}

fn structured(rest: &str) -> Option<&'static str> {
    let (word, after) = rest.split_at(run(rest, "").len());
    if word == "BEGIN" && run(after, " ").contains("PRIVATE KEY") && after.contains("---") {
        Some("a private key")
    } else if word.starts_with("eyJ") && run(rest, "-_.").split('.').filter(|p| p.len() >= 10).count() >= 2 {
        Some("a JSON Web Token")
    } else if word.len() == 34 && word.strip_prefix("SK").is_some_and(is_hex) {
        Some("a Twilio API key")
    } else if let Some(address) = after.strip_prefix("://") {
        let (user, rest) = address.split([' ', '\n', '"', '`']).next()?.split_once(':')?;
        let password = rest.split_once('@')?.0.trim_end_matches(']');
        // A password may have a slash in it, and so has a port with a path.
        let is_port = password
            .split_once('/')
            .is_some_and(|(port, _)| !has(port, u8::is_ascii_alphabetic) || !is_literal(port));
        (!user.contains('/') && !is_port && is_literal(password)).then_some("a password in a URL")
    } else {
        let (bot, key) = (word.trim_start_matches("bot"), run(after.strip_prefix(':')?, "-_"));
        let is_bot = (6..=12).contains(&bot.len()) && bot.bytes().all(|b| b.is_ascii_digit());
        (is_bot && (33..=36).contains(&key.len()) && has(key, u8::is_ascii_uppercase))
            .then_some("a Telegram bot token")
    }
}

/// A secret's name followed by its value, in an assignment, a flag, a header or a sentence.
fn given_value(before: &str, rest: &str) -> Option<&'static str> {
    let (word, after) = rest.split_at(run(rest, "").len());
    let lead = before.strip_suffix([' ', '_', '-', '.']).unwrap_or(before);
    let is_named = |names: &[&str]| {
        names.iter().any(|n| match n.split_once('_') {
            Some((first, last)) => word.eq_ignore_ascii_case(last) && ends(before, "_") && ends(lead, first),
            None => ends(word, n),
        })
    };
    if listed("bearer basic", word) {
        let value = run(after.strip_prefix(' ')?, "-_.+/=").trim_end_matches('.');
        let in_header = ends(before.trim_end_matches([' ', ':', '=', '"', '\'']), "authorization");
        let is_opaque = !is_readable(value) && value.len() >= if in_header { 6 } else { 16 };
        return (is_opaque || in_header && value.len() >= 16 && has(value, u8::is_ascii_lowercase))
            .then_some("an Authorization header");
    }
    let is_password = is_named(PASSWORD_NAMES) || word.eq_ignore_ascii_case("pw");
    let owner = if word.len() > 3 { &word[..word.len() - 3] } else { lead };
    let is_key = ends(word, "key") && KEY_KINDS.split(' ').any(|kind| ends(owner, kind));
    if !(is_password || is_key || is_named(SECRET_NAMES)) {
        let value = run(after.strip_prefix('=').filter(|_| word == "KEY")?, "");
        let is_public = ends(lead, "public") || ends(lead, "publishable");
        return (value.len() >= 16 && !is_public && !is_readable(value)).then_some("a key or token");
    }
    if before.ends_with('/') || ends(lead, "page") || ends(word, "pagetoken") {
        return None;
    }
    let is_flag = before.rsplit(' ').next()?.trim_start_matches('`').starts_with("--");
    let adjacent = after.strip_prefix(' ').filter(|_| is_flag || listed("password passphrase", word));
    let written = value_after(after).or(adjacent)?;
    let is_explicit = after.strip_prefix('=') == Some(written) || written.starts_with(['"', '\'', '“']);
    let value = first_value(written)?;
    let least = if is_password || is_explicit { 6 } else { 10 };
    let is_environment = !has(word, u8::is_ascii_lowercase) && value.len() >= 8;
    // A plain word counts only after `=` or in quotes: elsewhere it is most likely prose.
    let is_plain = run(value, "-") == value && (is_password || value.len() >= 16)
        || is_environment && run(value, "-_") == value;
    let is_given = !is_readable(value)
        || is_explicit && is_plain
        || is_password && value.contains(['@', '#']) && !value.contains('.')
        || is_password && value.bytes().all(|b| b.is_ascii_digit());
    (value.len() >= least && is_literal(value) && is_given).then_some(if is_password {
        "a password"
    } else {
        "a key or token"
    })
}

/// A client's own short flag for a password.
fn login_flag(before: &str, rest: &str) -> Option<&'static str> {
    let command = before.strip_suffix(" -").or_else(|| before.strip_suffix(" --"))?;
    let flags = [
        ("curl", "u "),
        ("curl", "user "),
        ("mysql", "p"),
        ("sshpass", "p "),
        ("redis-cli", "a "),
        ("login", "p "),
    ];
    flags.into_iter().filter(|(client, _)| command.contains(client)).find_map(|(client, flag)| {
        let value = first_value(rest.strip_prefix(flag)?)?;
        let value = if client == "curl" { value.split_once(':')?.1 } else { value };
        (value.len() >= 6 && is_literal(value) && !is_readable(value)).then_some("a password")
    })
}

fn value_after(after: &str) -> Option<&str> {
    let after = after.trim_start_matches(['"', '\'', '`', ']', '*', ' ', '\t']);
    if after.starts_with([':', '=', '>', '|']) && !after.starts_with("::") {
        return Some(
            after.trim_start_matches([':', '=', '>', '|', ' ', '\t', '\n']).trim_start_matches("** "),
        );
    }
    let verbs = ["is set to ", "is now ", "is: ", "is ", "was ", "are ", "set to ", "changed to ", "to "];
    let follows = |at: usize| verbs.iter().find_map(|verb| after[at..].strip_prefix(verb));
    let has_owner = listed("for of on", run(after, ""));
    let clause = run(after, " -_@").match_indices(' ').take(if has_owner { 5 } else { 0 });
    follows(0).or_else(|| clause.map(|(at, _)| at + 1).find_map(follows))
}

fn first_value(written: &str) -> Option<&str> {
    let value = written.trim_start_matches(['"', '\'', '`', '“', '‘']);
    let value = value.split(|c: char| c.is_whitespace() || "\"'`”’,;—".contains(c)).next()?;
    let value = value.split("</").next()?.trim_end_matches(['.', ')', ':', '?', '!', '*']);
    // `password=x&user=y` is a query, while `Tr0ub4dor&3` is one value.
    Some(value.split_once('&').filter(|(_, more)| more.contains('=')).map_or(value, |(v, _)| v))
}

fn random_string(before: &str, rest: &str) -> Option<&'static str> {
    let value = run(rest, "+/_-");
    if value.len() < 24 || before.ends_with(['+', '/', '_', '-', '@']) {
        return None;
    }
    // Forty hex digits are a commit.
    let is_hex_key = is_hex(value) && matches!(value.len(), 32 | 48 | 64) && has(value, u8::is_ascii_digit);
    if !is_hex_key && !is_random(value) {
        return None;
    }
    let after = &rest[value.len()..rest.floor_char_boundary(value.len() + NEAR)];
    let near = [before.rsplit('\n').next()?, after.split('\n').next()?].join(" ").to_ascii_lowercase();
    let mentions = |list| near.split(|c: char| !c.is_ascii_alphabetic()).any(|word| listed(list, word));
    if value.starts_with("pk_") || mentions(PUBLIC_HINTS) {
        return None;
    }
    let is_marked = PASSWORD_NAMES.iter().chain(SECRET_NAMES).any(|name| near.contains(name))
        || ["api key", "_key"].iter().any(|name| near.contains(name))
        || !is_hex_key && mentions("key keys");
    let is_aws = value.len() == 40 && !value.contains(['_', '-']) && has(value, u8::is_ascii_uppercase);
    is_aws.then_some("an AWS secret key").or(is_marked.then_some("a random-looking key or token"))
}

/// Whether `value` is the thing itself, not a variable, placeholder, path or expression.
fn is_literal(value: &str) -> bool {
    let is_variable = value.contains('_') && value.bytes().all(|b| b.is_ascii_uppercase() || b == b'_');
    let is_mask = value.chars().all(|c| "xX*.…•".contains(c));
    // No variable's name starts with a digit.
    let value = value
        .strip_prefix('$')
        .filter(|rest| rest.len() > 4 && rest.starts_with(|c: char| c.is_ascii_digit()))
        .unwrap_or(value);
    let is_reference = value.starts_with(['$', '<', '{', '[', '(', '%', '/', '~', '.', '\\', '-'])
        || ["${", "{{", "://", "arn:", "pk_", "your"].iter().any(|mark| value.contains(mark))
        || value[run(value, "_.:").len()..].starts_with(['(', '[', '<']);
    !(is_variable || is_mask || is_reference || listed(STAND_INS, value))
}

/// Whether `value` is made of words, quantities and technical terms, as `base64-encoded` is.
fn is_readable(value: &str) -> bool {
    let is_part_readable = |part: &str| {
        let letters = part.trim_start_matches(|c: char| c.is_ascii_digit());
        match letters.find(|c: char| c.is_ascii_digit()) {
            _ if part.len() <= 4 => true,
            None => part.len() - letters.len() <= 8 && (letters.len() < 12 || !is_random(letters)),
            Some(digit) if digit + 1 == letters.len() && ends(&letters[..digit], "v") => !is_random(letters),
            Some(digit) => part.len() <= 16 && listed(TERMS, &letters[..digit]),
        }
    };
    !value.contains(['!', '$', '^', '&']) && parts(value).all(is_part_readable)
}

/// Whether less than half of `value` can be read as words or hex ids.
fn is_random(value: &str) -> bool {
    let readable = |part: &str| {
        let is_one_case = |case: fn(&u8) -> bool| part.as_bytes().iter().all(case);
        if part.len() <= 3 || is_hex(part) || is_one_case(u8::is_ascii_uppercase) {
            return part.len() + 1;
        }
        let words = part.split(|c: char| !c.is_ascii_lowercase());
        words.filter(|w| w.len() >= 3 && w.contains(['a', 'e', 'i', 'o', 'u'])).map(|w| w.len() + 1).sum()
    };
    parts(value).map(readable).sum::<usize>() * 2 < value.len()
}

/// The leading ASCII letters, digits and `extra` characters of `text`.
fn run<'a>(text: &'a str, extra: &str) -> &'a str {
    let end = text.bytes().position(|b| !b.is_ascii_alphanumeric() && !extra.as_bytes().contains(&b));
    &text[..end.unwrap_or(text.len())]
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

fn has(text: &str, class: fn(&u8) -> bool) -> bool {
    text.as_bytes().iter().any(class)
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|b| b.is_ascii_hexdigit())
}

fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry.eq_ignore_ascii_case(word))
}

fn ends(text: &str, suffix: &str) -> bool {
    let start = text.len().saturating_sub(suffix.len());
    text.as_bytes()[start..].eq_ignore_ascii_case(suffix.as_bytes())
}

#[cfg(test)]
mod tests;
