//! What each forge must supply, and the steps that are the same on all of them.

use std::collections::BTreeSet;
use std::time::Duration;

use ptln_vocabulary::text::{headline, printable};

use crate::api::Api;
use crate::error::{Error, Result};
use crate::{AutoMerge, Ci, Comment, Proposal, Pull, Standing, State, markdown};

/// GitLab and Gitea take 255 and GitHub 256, and a draft's prefix counts.
const TITLE_CHARS: usize = 245;
/// GitHub takes 65,536 characters, and the others more.
const BODY_BYTES: usize = 65_536;

/// A forge learns of a push, and works out whether it can be merged, in the background.
const SETTLING_MILLIS: [u64; 6] = [0, 500, 1000, 2000, 4000, 8000];

/// A pull request as it is now.
pub(crate) struct View {
    pub pull: Pull,
    pub state: State,
    pub head: String,
    pub base: String,
    pub draft: bool,
}

pub(crate) enum Protection<M> {
    /// The forge itself keeps out what has not passed on top of the base. Holds the way to merge.
    Enforced(M),
    /// What is missing, worded to follow the name of the branch.
    Lacking(&'static str),
}

pub(crate) trait Service {
    type Method;

    fn api(&self) -> &Api;
    async fn check(&self) -> Result<()>;
    /// The open one from this branch of the repository itself. A fork may have a branch of that name.
    async fn find(&self, head: &str) -> Result<Option<View>>;
    async fn view(&self, number: u64) -> Result<View>;
    async fn create(&self, proposal: &Proposal<'_>) -> Result<Pull>;
    async fn update(&self, number: u64, proposal: &Proposal<'_>) -> Result<()>;
    /// Takes an open draft out of draft.
    async fn ready(&self, number: u64) -> Result<()>;
    async fn close(&self, number: u64) -> Result<()>;
    async fn protection(&self, base: &str) -> Result<Protection<Self::Method>>;
    async fn enable_auto_merge(&self, number: u64, commit: &str, method: &Self::Method) -> Result<()>;
    /// Succeeds if it was not enabled.
    async fn disable_auto_merge(&self, number: u64) -> Result<()>;
    async fn ci(&self, number: u64, head: &str) -> Result<Ci>;
    /// What is submitted and not resolved, from people with write access.
    async fn comments(&self, number: u64) -> Result<Vec<Comment>>;
}

pub(crate) async fn propose(service: &impl Service, proposal: &Proposal<'_>) -> Result<Pull> {
    let title = headline(proposal.title, TITLE_CHARS);
    let body = markdown::cut(&printable(proposal.body), BODY_BYTES);
    let title = if title.is_empty() { proposal.head } else { &title };
    let proposal = Proposal { title, body: &body, ..*proposal };
    let open = match service.find(proposal.head).await? {
        Some(open) => open,
        None => match service.create(&proposal).await {
            Ok(pull) => return Ok(pull),
            // The answer may be all that was lost, or another process may have got there first.
            Err(error) => service.find(proposal.head).await.ok().flatten().ok_or(error)?,
        },
    };
    if open.base != proposal.base {
        // It was granted for the old base's protection.
        service.disable_auto_merge(open.pull.number).await?;
    }
    service.update(open.pull.number, &Proposal { draft: open.draft, ..proposal }).await?;
    Ok(open.pull)
}

pub(crate) async fn merge_when_green(
    service: &impl Service,
    number: u64,
    base: &str,
    commit: &str,
) -> Result<AutoMerge> {
    let withheld = |reason: &str| Ok(AutoMerge::Withheld(reason.to_owned()));
    let method = match service.protection(base).await {
        Ok(Protection::Enforced(method)) => method,
        Ok(Protection::Lacking(what)) => return withheld(&format!("`{base}` {what}")),
        Err(Error::Cancelled) => return Err(Error::Cancelled),
        Err(error) => return withheld(&format!("the protection of `{base}` could not be read ({error})")),
    };
    let mut obstacle = String::new();
    for millis in SETTLING_MILLIS {
        service.api().pause(Duration::from_millis(millis)).await?;
        let view = service.view(number).await?;
        obstacle = match view.state {
            State::Merged { .. } if view.head == commit => return Ok(AutoMerge::Enabled),
            State::Merged { .. } | State::Closed => return withheld("it is no longer open"),
            State::Open if view.draft => return withheld("it is a draft"),
            State::Open if view.base != base => return withheld(&format!("its base is now `{}`", view.base)),
            State::Open if view.head != commit => "its tip is not the commit that was verified".to_owned(),
            State::Open => match service.enable_auto_merge(number, commit, &method).await {
                Ok(()) => return Ok(AutoMerge::Enabled),
                // GitLab and Gitea say "not yet" with the statuses that they also use for "no".
                Err(error) if error.has_status(&[405, 409, 422]) => error.to_string(),
                Err(error @ Error::Refused { .. }) => return withheld(&error.to_string()),
                Err(error) => return Err(error),
            },
        };
    }
    withheld(&obstacle)
}

pub(crate) async fn cancel_auto_merge(service: &impl Service, number: u64) -> Result<()> {
    match service.view(number).await?.state {
        State::Open => service.disable_auto_merge(number).await,
        State::Merged { .. } | State::Closed => Ok(()),
    }
}

pub(crate) async fn standing(service: &impl Service, number: u64) -> Result<Standing> {
    let View { state, head, base, .. } = service.view(number).await?;
    if state != State::Open {
        return Ok(Standing { state, head, base, ci: Ci::None, comments: Vec::new() });
    }
    let ci = service.ci(number, &head).await?;
    let mut comments = service.comments(number).await?;
    // Pages overlap when the list changes while it is read.
    let mut seen = BTreeSet::new();
    comments.retain(|comment| !comment.body.trim().is_empty() && seen.insert(comment.id.clone()));
    Ok(Standing { state, head, base, ci, comments })
}

pub(crate) async fn ready(service: &impl Service, number: u64) -> Result<()> {
    match service.view(number).await? {
        View { state: State::Open, draft: true, .. } => service.ready(number).await,
        _ => Ok(()),
    }
}

/// `title` without the `marks` at its start, by which GitLab and Gitea know a draft in any letter case.
pub(crate) fn without_marks<'a>(title: &'a str, marks: &[&str]) -> &'a str {
    let title = title.trim_start();
    let starts_it = |mark: &&&str| title.get(..mark.len()).is_some_and(|it| it.eq_ignore_ascii_case(mark));
    marks.iter().find(starts_it).map_or(title, |mark| without_marks(&title[mark.len()..], marks))
}

pub(crate) async fn close(service: &impl Service, number: u64) -> Result<()> {
    match service.view(number).await?.state {
        State::Open => service.close(number).await,
        State::Merged { .. } | State::Closed => Ok(()),
    }
}

/// Keeps the comments whose authors may write, asking once about each.
pub(crate) async fn from_writers<F: Future<Output = Result<bool>>>(
    mut comments: Vec<Comment>,
    may_write: impl Fn(String) -> F,
) -> Result<Vec<Comment>> {
    let authors: BTreeSet<_> = comments.iter().map(|comment| comment.author.clone()).collect();
    for author in authors {
        if !may_write(author.clone()).await? {
            comments.retain(|comment| comment.author != author);
        }
    }
    Ok(comments)
}
