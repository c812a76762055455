//! Why a turn can fail, and how to tell from what an engine says.

use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use ptln_vocabulary::{Engine, text};

use crate::engine;

/// Why a turn gave no reply.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    /// A rate or usage limit.
    #[error("{message}")]
    RateLimited { message: String, resets_at: Option<DateTime<Utc>> },
    /// The network or the provider is down.
    #[error("{0}")]
    Unavailable(String),
    /// Login, billing or access to the model, which only a person can fix.
    #[error("{0}")]
    Entitlement(String),
    /// The engine cannot start, rejects our flags, cannot hold the posture or prints what we cannot read.
    #[error("{0}")]
    Incompatible(String),
    #[error("the engine no longer has the conversation")]
    SessionLost,
    #[error("it went silent")]
    Stalled,
    #[error("it ran out of time")]
    TimedOut,
    #[error("it reached the cost limit")]
    CostLimit,
    #[error("it was stopped")]
    Cancelled,
    /// Anything else, such as a crash or a prompt that is too long. It concerns this task alone.
    #[error("{0}")]
    Failed(String),
}

impl Fault {
    /// Sorts a provider's refusal, by its HTTP status where the engine gives one and else by its words.
    pub(crate) fn from_provider(engine: Engine, status: Option<u64>, said: &str) -> Self {
        let lower = said.to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let status = status.or_else(|| status_in(&lower));
        let (name, quoted) = (engine::title(engine), quote(said));

        if status == Some(402) || mentions(UNPAID) {
            Self::Entitlement(format!("{name} was refused for billing ({quoted}); add credit, then resume"))
        } else if mentions(TOO_LONG) {
            Self::Failed(format!("The prompt is too long for {name} ({quoted}); split the task"))
        } else if status == Some(429) || mentions(LIMITED) {
            Self::rate_limited(engine, said, delay_in(&lower).and_then(after))
        } else if status == Some(404) || mentions(NO_MODEL) {
            Self::Entitlement(format!("{name} cannot use the model ({quoted}); pick one from `ptln models`"))
        } else if matches!(status, Some(401 | 403)) || mentions(NO_LOGIN) {
            let fix = engine::login_fix(engine);
            Self::Entitlement(format!("{name} has no working login ({quoted}). {fix}"))
        } else if matches!(status, Some(408 | 500..=599)) || mentions(DOWN) {
            Self::Unavailable(format!("{name} cannot reach its model ({quoted}); check the network"))
        } else {
            Self::Failed(format!("{name} failed ({quoted}); `ptln runs logs` has its output"))
        }
    }

    pub(crate) fn rate_limited(engine: Engine, said: &str, resets_at: Option<DateTime<Utc>>) -> Self {
        let message = format!("{} reached a usage limit ({})", engine::title(engine), quote(said));
        Self::RateLimited { message, resets_at }
    }

    /// `what` follows the engine's name: "rejected our arguments".
    pub(crate) fn incompatible(engine: Engine, what: &str, said: &str) -> Self {
        Self::Incompatible(format!(
            "{} {what} ({}); update it and ptln, or check `path` and `args` under [engines.{engine}] in the \
             settings",
            engine::title(engine),
            quote(said),
        ))
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(format!("Could not handle the turn's files: {error}"))
    }
}

impl From<crate::Problem> for Fault {
    fn from(problem: crate::Problem) -> Self {
        Self::Incompatible(format!("{}. {}", problem.message, problem.fix))
    }
}

// "Quota" alone is missing on purpose: Google uses it for limits that pass by themselves.
const UNPAID: &[&str] = &[
    "billing_error",
    "credit balance",
    "credits exhausted",
    "insufficient credit",
    "insufficient balance",
    "insufficient_quota",
    "quota exceeded. check your plan",
    "payment required",
];
const TOO_LONG: &[&str] =
    &["prompt is too long", "context length", "context_length", "context window", "maximum length of"];
const LIMITED: &[&str] =
    &["rate limit", "rate_limit", "usage limit", "too many requests", "resource_exhausted", "quota"];
const NO_MODEL: &[&str] = &[
    "model_not_found",
    "model not found",
    "unknown model",
    "model is not supported",
    "no model configured",
    "does not exist or you do not have access",
    "is not found for api version",
    "requested entity was not found",
];
const NO_LOGIN: &[&str] = &[
    "authenticat",
    "unauthorized",
    "api key",
    "api_key",
    "no key found",
    "not logged in",
    "sign in again",
    "auth method",
    "missing environment variable",
    "no provider configured",
    "configuration value not found",
];
const DOWN: &[&str] = &[
    "overloaded",
    "high demand",
    "at capacity",
    "server error",
    "server_error",
    "service unavailable",
    "bad gateway",
    "network",
    "connection",
    "cannot connect",
    "fetch failed",
    "error sending request",
    "stream disconnected",
    "timed out",
];

/// An engine's words as part of one of our sentences.
pub(crate) fn quote(said: &str) -> String {
    let line = text::headline(said, 300);
    if line.is_empty() { "it gave no reason".to_owned() } else { line.trim_end_matches('.').to_owned() }
}

pub(crate) fn after(delay: Duration) -> Option<DateTime<Utc>> {
    Utc::now().checked_add_signed(TimeDelta::from_std(delay).ok()?)
}

fn status_in(lower: &str) -> Option<u64> {
    ["status", "error code", "\"code\"", "http"].iter().find_map(|label| {
        lower.split(label).skip(1).find_map(|rest| {
            let digits = rest.trim_start_matches([':', ' ']).split(|c: char| !c.is_ascii_digit()).next()?;
            digits.parse().ok().filter(|status| (400..600).contains(status))
        })
    })
}

/// The wait that a provider spelled out, as in "try again in 1h30m".
fn delay_in(lower: &str) -> Option<Duration> {
    ["try again in ", "retry in ", "reset after ", "retrying after "].iter().find_map(|label| {
        let word = lower.split_once(label)?.1.split_whitespace().next()?;
        humantime::parse_duration(word.trim_end_matches(|c: char| !c.is_ascii_alphabetic())).ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(status: Option<u64>, said: &str) -> String {
        format!("{:?}", Fault::from_provider(Engine::Codex, status, said))
            .split(['(', ' '])
            .next()
            .unwrap()
            .into()
    }

    #[test]
    fn refusals_are_sorted_by_who_can_end_them() {
        assert_eq!(kind(Some(429), "insufficient_quota"), "Entitlement");
        assert_eq!(kind(Some(429), "You exceeded your quota, check your billing details"), "RateLimited");
        assert_eq!(kind(None, "unexpected status 401 Nope, url: http://h:500/v1"), "Entitlement");
        assert_eq!(kind(Some(400), "API key not valid"), "Entitlement");
        assert_eq!(kind(None, "Error code: 503 - later"), "Unavailable");
        assert_eq!(kind(Some(400), "Prompt is too long"), "Failed");
        assert_eq!(kind(None, "line 429 is odd"), "Failed");
    }

    #[test]
    fn a_spelled_out_wait_is_read() {
        assert_eq!(delay_in("quota will reset after 1h2m3s."), Some(Duration::from_secs(3723)));
        assert_eq!(delay_in("please retry in 1.5s.]"), Some(Duration::from_millis(1500)));
        assert_eq!(delay_in("try again in a while"), None);
    }
}
