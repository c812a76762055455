use std::time::Instant;

use ptln_git::{Fingerprint, Repo, Worktree};
use ptln_vocabulary::{AgentRecord, Disposition, Finding, GateCode, Lane, LaneKind, text};

use crate::verdict::{self, Decision};

/// A part fits every current model's context with room to read files.
const PART_BYTES: usize = 120_000;
const MAX_DIFF_BYTES: usize = 40 * PART_BYTES;
const TRIES: u32 = 3;
const LANE: &str = "review";

/// The piece of a diff that one reviewer turn judges.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    pub number: usize,
    pub of: usize,
    pub diff: &'a str,
    /// The list of all changed files, when there are several parts.
    pub overview: &'a str,
}

/// What came of asking the reviewer: its reply, or a code and the reason that there is none.
pub struct Answer {
    pub by: AgentRecord,
    pub reply: Result<String, (GateCode, String)>,
}

#[derive(Debug, Default)]
pub struct Review {
    pub lanes: Vec<Lane>,
    pub findings: Vec<Finding>,
    pub parts: usize,
}

/// Has every part of the diff judged, and proves that the reviewer changed nothing in `tree`.
pub async fn review<E: From<ptln_git::Error>>(
    repo: &Repo,
    tree: &Worktree<'_>,
    (base, commit): (&str, &str),
    mut ask: impl AsyncFnMut(Part<'_>) -> Result<Answer, E>,
) -> Result<Review, E> {
    let started = Instant::now();
    let Some(diff) = repo.patch(base, commit, MAX_DIFF_BYTES).await? else {
        let reason = format!("the diff is over {} MB, too much to review", MAX_DIFF_BYTES as f64 / 1e6);
        let lane = Lane::new(LaneKind::Reviewer, LANE, GateCode::GateUnjudgeable, reason);
        return Ok(Review { lanes: vec![lane], ..Review::default() });
    };
    let parts = split(&diff, PART_BYTES);
    let overview = if parts.len() > 1 { repo.diff_stat(base, commit).await? } else { String::new() };
    let overview = &overview[..overview.floor_char_boundary(PART_BYTES / 6)];

    let before = State::of(tree, commit).await?;
    let mut lane =
        Lane::new(LaneKind::Reviewer, LANE, GateCode::ReviewerNoDiff, "there is nothing to review");
    let (mut findings, mut changed) = (Vec::new(), Vec::new());
    for (diff, number) in parts.iter().zip(1..) {
        for _ in 0..TRIES {
            let answer = ask(Part { number, of: parts.len(), diff, overview }).await?;
            let (code, detail) =
                answer.reply.map_or_else(|fault| fault, |reply| judge(&reply, &mut findings));
            lane = Lane { agent: Some(answer.by), ..Lane::new(LaneKind::Reviewer, LANE, code, detail) };
            changed = before.differences(&State::of(tree, commit).await?);
            if lane.class != Disposition::Transient || !changed.is_empty() {
                break;
            }
        }
        if lane.code != GateCode::Ok || !changed.is_empty() {
            break;
        }
    }
    lane.millis = started.elapsed().as_millis() as u64;
    findings.sort_by_key(|finding| finding.severity);

    let proof = match changed.as_slice() {
        [] => Lane::new(LaneKind::Readonly, "read-only", GateCode::Ok, ""),
        changed => {
            let detail = text::headline(&format!("the reviewer changed {}", changed.join(", ")), 1000);
            Lane::new(LaneKind::Readonly, "read-only", GateCode::ReadonlyMutated, detail)
        }
    };
    Ok(Review { lanes: vec![lane, proof], findings, parts: parts.len() })
}

fn judge(reply: &str, findings: &mut Vec<Finding>) -> (GateCode, String) {
    let (decision, found) = verdict::read(reply);
    let listed = !found.is_empty();
    findings.extend(found);
    match decision {
        Decision::Pass => (GateCode::Ok, String::new()),
        Decision::Fail(reason) if listed => (GateCode::ReviewerRejected, reason),
        // With no list of findings, its prose is all that the builder has to go on.
        Decision::Fail(reason) => {
            let prose = reply.trim_end().rsplit_once('\n').map_or("", |(prose, _)| text::tail(prose, 4000));
            (GateCode::ReviewerRejected, format!("{reason}\n{prose}").trim().to_owned())
        }
        Decision::Unreadable => {
            let detail = format!("the reply does not end in a verdict\n{}", text::tail(reply, 600));
            (GateCode::ReviewerUnparseable, detail.trim().to_owned())
        }
    }
}

/// All that a reviewer could change from within its checkout.
struct State {
    head: String,
    stashes: usize,
    files: Fingerprint,
}

impl State {
    async fn of(tree: &Worktree<'_>, commit: &str) -> Result<Self, ptln_git::Error> {
        let status = tree.status().await?;
        Ok(Self { files: status.fingerprint(), head: status.head, stashes: tree.stashes_on(commit).await? })
    }

    fn differences(&self, later: &Self) -> Vec<String> {
        let paths: std::collections::BTreeSet<_> = self.files.keys().chain(later.files.keys()).collect();
        let files = paths.into_iter().filter(|&path| self.files.get(path) != later.files.get(path)).cloned();
        let head = (self.head != later.head).then(|| "HEAD".to_owned());
        files.chain(head).chain((self.stashes != later.stashes).then(|| "the stash".to_owned())).collect()
    }
}

/// Cuts `diff` into parts of at most `limit` bytes: between files if it can, else hunks, else lines.
fn split(mut diff: &str, limit: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    while !diff.is_empty() {
        let window = &diff[..diff.floor_char_boundary(limit)];
        let seam = |mark| window.rfind(mark).map(|at| at + 1).filter(|&at| at > limit / 4);
        let seam = ["\ndiff --git ", "\n@@ ", "\n"].into_iter().find_map(seam).filter(|_| diff.len() > limit);
        let (part, rest) = diff.split_at(seam.unwrap_or(window.len()));
        parts.push(part);
        diff = rest;
    }
    parts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn parts_are_the_whole_diff(diff in "(diff --git |@@ |\n|é{1,40}|x){0,60}", limit in 8..100usize) {
            let parts = split(&diff, limit);
            prop_assert_eq!(parts.concat(), diff.as_str());
            prop_assert!(parts.iter().all(|part| !part.is_empty() && part.len() <= limit));
        }
    }
}
