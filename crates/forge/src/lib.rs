//! Pull requests and issues on GitHub, GitLab and Gitea. It knows neither tasks nor git.
//!
//! GitHub is reached through `gh` and its login, the others through REST and a token.

mod api;
mod checks;
mod error;
mod gitea;
mod github;
mod gitlab;
mod issues;
pub mod markdown;
mod pull;
mod remote;
mod service;
mod site;

pub use error::Error;
pub use issues::Issue;
use issues::Issues;
use ptln_process::Launcher;
use ptln_vocabulary::GitProvider;
pub use pull::{AutoMerge, Ci, Comment, Failure, Proposal, Pull, Standing, State};
use service::Service;
use site::Site;

/// The variables that hold forge credentials.
pub const TOKEN_VARIABLES: &[&str] = &[
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    gitlab::TOKEN_VARIABLE,
    gitea::TOKEN_VARIABLE,
];

/// One repository on one forge.
pub struct Forge(Any, Issues);

enum Any {
    Github(github::Github),
    Gitlab(gitlab::Gitlab),
    Gitea(gitea::Gitea),
}

macro_rules! on_service {
    ($forge:expr, $service:ident => $call:expr) => {
        match &$forge.0 {
            Any::Github($service) => $call.await,
            Any::Gitlab($service) => $call.await,
            Any::Gitea($service) => $call.await,
        }
    };
}

impl Forge {
    /// Uses no network. With no `provider`, it is told from the remote's host, or from which of
    /// `GH_HOST`, `GITLAB_URL` and `GITEA_URL` names that host.
    pub fn open(launcher: &Launcher, remote_url: &str, provider: Option<GitProvider>) -> Result<Self, Error> {
        let site = Site::locate(launcher, remote_url, provider)?;
        let service = match site.provider {
            GitProvider::Github => Any::Github(github::Github::new(launcher, &site)),
            GitProvider::Gitlab => Any::Gitlab(gitlab::Gitlab::new(launcher, &site)?),
            GitProvider::Gitea => Any::Gitea(gitea::Gitea::new(launcher, &site)?),
        };
        Ok(Self(service, Issues::of(&site)))
    }

    pub fn provider(&self) -> GitProvider {
        match self.0 {
            Any::Github(_) => GitProvider::Github,
            Any::Gitlab(_) => GitProvider::Gitlab,
            Any::Gitea(_) => GitProvider::Gitea,
        }
    }

    /// `host/owner/name`, in lower case, which no other repository has.
    pub fn repository(&self) -> &str {
        &self.1.repository
    }

    /// Oldest first, and with no pull request among them.
    pub async fn open_issues(&self) -> Result<Vec<Issue>, Error> {
        on_service!(self, service => self.1.open(service.api()))
    }

    /// Open or closed. `None` if that number is a pull request's, or nothing's.
    pub async fn issue(&self, number: u64) -> Result<Option<Issue>, Error> {
        let issue = on_service!(self, service => self.1.one(service.api(), number))?;
        if issue.is_none() {
            // A repository that we may not see gives the same answer.
            self.check().await?;
        }
        Ok(issue)
    }

    /// That we are signed in and can see the repository.
    pub async fn check(&self) -> Result<(), Error> {
        on_service!(self, service => service.check())
    }

    /// Opens a pull request, or updates the title, body and base of the one already open for the
    /// head, so it is harmless to repeat. Title and body are cut to what forges take.
    pub async fn propose(&self, proposal: &Proposal<'_>) -> Result<Pull, Error> {
        on_service!(self, service => service::propose(service, proposal))
    }

    /// Sets it to merge by itself if its tip is `commit`, and only where `base` has required checks
    /// on an up-to-date branch, or a merge queue. Protection that cannot be read counts as none.
    ///
    /// GitHub and Gitea keep the setting across later pushes: see [`Self::cancel_auto_merge`].
    pub async fn merge_when_green(&self, number: u64, base: &str, commit: &str) -> Result<AutoMerge, Error> {
        on_service!(self, service => service::merge_when_green(service, number, base, commit))
    }

    /// Undoes [`Self::merge_when_green`], if there is anything to undo. Call it before a new push.
    pub async fn cancel_auto_merge(&self, number: u64) -> Result<(), Error> {
        on_service!(self, service => service::cancel_auto_merge(service, number))
    }

    pub async fn standing(&self, number: u64) -> Result<Standing, Error> {
        on_service!(self, service => service::standing(service, number))
    }

    /// Takes it out of draft. Does nothing to one that is not an open draft.
    pub async fn ready(&self, number: u64) -> Result<(), Error> {
        on_service!(self, service => service::ready(service, number))
    }

    /// Does nothing to one that is closed or merged already.
    pub async fn close(&self, number: u64) -> Result<(), Error> {
        on_service!(self, service => service::close(service, number))
    }
}
