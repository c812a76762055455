//! Gitea.

mod ci;
mod comments;

use ptln_process::Launcher;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{Api, Http, Method, Wire, escape};
use crate::error::{Result, unless};
use crate::service::{Protection, Service, View, without_marks};
use crate::site::Site;
use crate::{Ci, Comment, Proposal, Pull, State};

pub(crate) const TOKEN_VARIABLE: &str = "GITEA_TOKEN";

/// Each style of merging, and the setting that allows it.
const STYLES: [(&str, &str); 5] = [
    ("squash", "allow_squash_merge"),
    ("merge", "allow_merge_commits"),
    ("rebase", "allow_rebase"),
    ("rebase-merge", "allow_rebase_explicit"),
    ("fast-forward-only", "allow_fast_forward_only_merge"),
];

pub(crate) struct Gitea {
    api: Api,
    repo: String,
}

#[derive(Deserialize)]
struct PullRequest {
    number: u64,
    html_url: String,
    state: String,
    merged: bool,
    merge_commit_sha: Option<String>,
    title: String,
    #[serde(default)]
    draft: bool,
    head: Side,
    base: Side,
}

#[derive(Deserialize)]
struct Side {
    #[serde(rename = "ref")]
    branch: String,
    sha: String,
    repo_id: i64,
}

impl From<PullRequest> for View {
    fn from(pr: PullRequest) -> Self {
        let state = match pr.state.as_str() {
            _ if pr.merged => State::Merged { commit: pr.merge_commit_sha },
            "closed" => State::Closed,
            _ => State::Open,
        };
        let pull = Pull { number: pr.number, url: pr.html_url };
        Self { pull, state, head: pr.head.sha, base: pr.base.branch, draft: pr.draft }
    }
}

impl Gitea {
    pub(crate) fn new(launcher: &Launcher, site: &Site) -> Result<Self> {
        let scopes = "the `write:repository` and `read:issue` scopes";
        let http = Http::new(launcher, site, "api/v1", TOKEN_VARIABLE, scopes)?;
        Ok(Self {
            api: Api::new(launcher, site, Wire::Http(http)),
            repo: format!("repos/{}", site.repository),
        })
    }

    fn path(&self, number: u64, rest: &str) -> String {
        format!("{}/pulls/{number}{rest}", self.repo)
    }
}

fn fields(proposal: &Proposal<'_>) -> Value {
    let title = format!("{}{}", if proposal.draft { "WIP: " } else { "" }, proposal.title);
    json!({"title": title, "body": proposal.body, "base": proposal.base})
}

impl Service for Gitea {
    type Method = &'static str;

    fn api(&self) -> &Api {
        &self.api
    }

    async fn check(&self) -> Result<()> {
        self.api.get::<Value>(&self.repo).await.map(drop)
    }

    async fn find(&self, head: &str) -> Result<Option<View>> {
        // It can be asked by head only together with the base, which may have changed.
        let open: Vec<PullRequest> =
            self.api.pages(&format!("{}/pulls?state=open&limit=50", self.repo), "").await?;
        Ok(open
            .into_iter()
            .find(|pr| pr.head.branch == head && pr.head.repo_id == pr.base.repo_id)
            .map(View::from))
    }

    async fn view(&self, number: u64) -> Result<View> {
        Ok(self.api.get::<PullRequest>(&self.path(number, "")).await?.into())
    }

    async fn create(&self, proposal: &Proposal<'_>) -> Result<Pull> {
        let mut fields = fields(proposal);
        fields["head"] = json!(proposal.head);
        let created: PullRequest = self.api.post(&format!("{}/pulls", self.repo), &fields).await?;
        Ok(View::from(created).pull)
    }

    async fn update(&self, number: u64, proposal: &Proposal<'_>) -> Result<()> {
        self.api.send(Method::PATCH, &self.path(number, ""), Some(&fields(proposal))).await.map(drop)
    }

    async fn ready(&self, number: u64) -> Result<()> {
        let PullRequest { title, .. } = self.api.get(&self.path(number, "")).await?;
        let fields = json!({"title": without_marks(&title, &["WIP:", "[WIP]"])});
        self.api.send(Method::PATCH, &self.path(number, ""), Some(&fields)).await.map(drop)
    }

    async fn close(&self, number: u64) -> Result<()> {
        self.api
            .send(Method::PATCH, &self.path(number, ""), Some(&json!({"state": "closed"})))
            .await
            .map(drop)
    }

    async fn protection(&self, base: &str) -> Result<Protection<&'static str>> {
        let Self { api, repo } = self;
        let branch: Value = api.get(&format!("{repo}/branches/{}", escape(base))).await?;
        // With no check named, an empty list of results can count as passing.
        if branch["enable_status_check"] != true || branch["status_check_contexts"][0].is_null() {
            return Ok(Protection::Lacking("has no required checks"));
        }
        let name = branch["effective_branch_protection_name"].as_str().unwrap_or_default();
        if name.is_empty() {
            return Ok(Protection::Lacking(
                "has protection that only the repository's administrators can read",
            ));
        }
        let rule: Value = api.get(&format!("{repo}/branch_protections/{}", escape(name))).await?;
        if rule["block_on_outdated_branch"] != true {
            return Ok(Protection::Lacking("does not require an up-to-date branch"));
        }
        let settings: Value = api.get(repo).await?;
        let allowed = STYLES.into_iter().filter(|(_, setting)| settings[setting] == true);
        Ok(match allowed.min_by_key(|(style, _)| settings["default_merge_style"] != *style) {
            Some((style, _)) => Protection::Enforced(style),
            None => Protection::Lacking("cannot be merged into: the repository allows no merge style"),
        })
    }

    async fn enable_auto_merge(&self, number: u64, commit: &str, style: &&'static str) -> Result<()> {
        let fields = json!({"Do": style, "head_commit_id": commit, "merge_when_checks_succeed": true});
        // A conflict here means that it is scheduled already.
        unless(&[409], self.api.send(Method::POST, &self.path(number, "/merge"), Some(&fields)).await)
            .map(drop)
    }

    async fn disable_auto_merge(&self, number: u64) -> Result<()> {
        unless(&[404], self.api.send(Method::DELETE, &self.path(number, "/merge"), None).await).map(drop)
    }

    async fn ci(&self, _number: u64, head: &str) -> Result<Ci> {
        ci::read(self, head).await
    }

    async fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        comments::read(self, number).await
    }
}
