//! GitHub, through `gh pr` where that does the job and `gh api` for the rest.

mod ci;
mod comments;
mod protection;

use ptln_process::Launcher;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::api::{Api, Gh, Wire};
use crate::error::Result;
use crate::service::{Protection, Service, View};
use crate::site::Site;
use crate::{Ci, Comment, Proposal, Pull, State};

const FIELDS: &str = "number,url,state,headRefOid,baseRefName,isDraft,isCrossRepository,mergeCommit";

pub(crate) struct Github {
    api: Api,
    gh: Gh,
    /// `owner/name`.
    repository: String,
    repo_flag: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PullRequest {
    number: u64,
    url: String,
    state: String,
    head_ref_oid: String,
    base_ref_name: String,
    is_draft: bool,
    is_cross_repository: bool,
    merge_commit: Option<Commit>,
}

#[derive(Deserialize)]
struct Commit {
    oid: String,
}

impl From<PullRequest> for View {
    fn from(pr: PullRequest) -> Self {
        let state = match pr.state.as_str() {
            "MERGED" => State::Merged { commit: pr.merge_commit.map(|commit| commit.oid) },
            "CLOSED" => State::Closed,
            _ => State::Open,
        };
        let pull = Pull { number: pr.number, url: pr.url };
        Self { pull, state, head: pr.head_ref_oid, base: pr.base_ref_name, draft: pr.is_draft }
    }
}

impl Github {
    pub(crate) fn new(launcher: &Launcher, site: &Site) -> Self {
        let gh = Gh::new(launcher, site);
        Self {
            api: Api::new(launcher, site, Wire::Gh(gh.clone())),
            gh,
            repository: site.repository.clone(),
            repo_flag: format!("{}/{}", site.host(), site.repository),
        }
    }

    async fn pr(&self, args: &[&str], input: &str) -> Result<Vec<u8>> {
        self.gh.run(&self.api, &[&["pr"], args, &["--repo", &self.repo_flag]].concat(), input).await
    }

    async fn fields<T: DeserializeOwned>(&self, number: u64, fields: &str) -> Result<T> {
        self.api.parse(&self.pr(&["view", &number.to_string(), "--json", fields], "").await?)
    }

    fn path(&self, rest: &str) -> String {
        format!("repos/{}{rest}", self.repository)
    }

    /// GraphQL variables: `more`, with the repository's `owner` and `name`.
    fn variables(&self, mut more: Value) -> Value {
        let (owner, name) = self.repository.split_once('/').unwrap_or_default();
        (more["owner"], more["name"]) = (json!(owner), json!(name));
        more
    }
}

impl Service for Github {
    /// The flag of `gh pr merge` that picks it. A merge queue has its own.
    type Method = Option<&'static str>;

    fn api(&self) -> &Api {
        &self.api
    }

    async fn check(&self) -> Result<()> {
        self.api.get::<Value>(&self.path("")).await.map(drop)
    }

    async fn find(&self, head: &str) -> Result<Option<View>> {
        let args = ["list", "--head", head, "--state", "open", "--limit", "1000", "--json", FIELDS];
        let open: Vec<PullRequest> = self.api.parse(&self.pr(&args, "").await?)?;
        Ok(open.into_iter().find(|pr| !pr.is_cross_repository).map(View::from))
    }

    async fn view(&self, number: u64) -> Result<View> {
        Ok(self.fields::<PullRequest>(number, FIELDS).await?.into())
    }

    async fn create(&self, proposal: &Proposal<'_>) -> Result<Pull> {
        let &Proposal { head, base, title, body, draft } = proposal;
        let mut args = vec!["create", "--head", head, "--base", base, "--title", title, "--body-file", "-"];
        args.extend(draft.then_some("--draft"));
        let printed = self.pr(&args, body).await?;
        let url = String::from_utf8_lossy(&printed).trim().to_owned();
        let number = url.rsplit_once("/pull/").and_then(|(_, number)| number.parse().ok());
        Ok(Pull { number: number.ok_or_else(|| self.api.unreadable(&url))?, url })
    }

    async fn update(&self, number: u64, proposal: &Proposal<'_>) -> Result<()> {
        // Not `gh pr edit`, which also reads reviewers and projects, and fails without the scopes for them.
        let fields = json!({"title": proposal.title, "body": proposal.body, "base": proposal.base});
        let path = self.path(&format!("/pulls/{number}"));
        self.api.send(crate::api::Method::PATCH, &path, Some(&fields)).await.map(drop)
    }

    async fn ready(&self, number: u64) -> Result<()> {
        self.pr(&["ready", &number.to_string()], "").await.map(drop)
    }

    async fn close(&self, number: u64) -> Result<()> {
        self.pr(&["close", &number.to_string()], "").await.map(drop)
    }

    async fn protection(&self, base: &str) -> Result<Protection<Self::Method>> {
        protection::read(self, base).await
    }

    async fn enable_auto_merge(&self, number: u64, commit: &str, method: &Self::Method) -> Result<()> {
        // `gh` merges at once if GitHub says that every requirement is met, and never past one.
        let number = number.to_string();
        let args = [&["merge", &number, "--auto", "--match-head-commit", commit], method.as_slice()].concat();
        self.pr(&args, "").await.map(drop)
    }

    async fn disable_auto_merge(&self, number: u64) -> Result<()> {
        let pr: Value = self.fields(number, "autoMergeRequest").await?;
        if pr["autoMergeRequest"].is_null() {
            return Ok(());
        }
        self.pr(&["merge", &number.to_string(), "--disable-auto"], "").await.map(drop)
    }

    async fn ci(&self, number: u64, head: &str) -> Result<Ci> {
        ci::read(self, number, head).await
    }

    async fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        comments::read(self, number).await
    }
}
