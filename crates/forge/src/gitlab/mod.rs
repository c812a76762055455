//! GitLab, where a pull request is a merge request.

mod ci;
mod comments;

use ptln_process::Launcher;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::api::{Api, Http, Method, Wire, escape};
use crate::error::Result;
use crate::service::{Protection, Service, View, without_marks};
use crate::site::Site;
use crate::{Ci, Comment, Proposal, Pull, State};

pub(crate) const TOKEN_VARIABLE: &str = "GITLAB_TOKEN";

pub(crate) struct Gitlab {
    api: Api,
    project: String,
}

pub(crate) enum Route {
    Direct,
    Train,
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: u64,
    web_url: String,
    state: String,
    /// Null for a moment after it is opened.
    sha: Option<String>,
    target_branch: String,
    source_project_id: Option<u64>,
    target_project_id: u64,
    title: String,
    #[serde(default)]
    draft: bool,
    merge_commit_sha: Option<String>,
    squash_commit_sha: Option<String>,
    /// True for any kind of auto-merge.
    #[serde(default)]
    merge_when_pipeline_succeeds: bool,
    head_pipeline: Option<ci::Pipeline>,
}

impl From<MergeRequest> for View {
    fn from(mr: MergeRequest) -> Self {
        let state = match mr.state.as_str() {
            // A fast-forward makes no commit of its own.
            "merged" => {
                State::Merged { commit: mr.merge_commit_sha.or(mr.squash_commit_sha).or(mr.sha.clone()) }
            }
            "closed" => State::Closed,
            _ => State::Open,
        };
        let pull = Pull { number: mr.iid, url: mr.web_url };
        Self { pull, state, head: mr.sha.unwrap_or_default(), base: mr.target_branch, draft: mr.draft }
    }
}

impl Gitlab {
    pub(crate) fn new(launcher: &Launcher, site: &Site) -> Result<Self> {
        let http = Http::new(launcher, site, "api/v4", TOKEN_VARIABLE, "the `api` scope")?;
        let project = format!("projects/{}", escape(&site.repository));
        Ok(Self { api: Api::new(launcher, site, Wire::Http(http)), project })
    }

    fn path(&self, number: u64, rest: &str) -> String {
        format!("{}/merge_requests/{number}{rest}", self.project)
    }

    async fn merge_request(&self, number: u64) -> Result<MergeRequest> {
        self.api.get(&self.path(number, "")).await
    }
}

fn fields(proposal: &Proposal<'_>) -> Value {
    // A line that starts with a slash would be run as a quick action, such as `/merge`.
    let description = format!("\n{}", proposal.body).replace("\n/", "\n\\/");
    json!({
        "title": format!("{}{}", if proposal.draft { "Draft: " } else { "" }, proposal.title),
        "description": description[1..],
        "target_branch": proposal.base,
    })
}

impl Service for Gitlab {
    type Method = Route;

    fn api(&self) -> &Api {
        &self.api
    }

    async fn check(&self) -> Result<()> {
        self.api.get::<Value>(&self.project).await.map(drop)
    }

    async fn find(&self, head: &str) -> Result<Option<View>> {
        let path = format!(
            "{}/merge_requests?state=opened&source_branch={}&per_page=100",
            self.project,
            escape(head)
        );
        let open: Vec<MergeRequest> = self.api.pages(&path, "").await?;
        Ok(open.into_iter().find(|mr| mr.source_project_id == Some(mr.target_project_id)).map(View::from))
    }

    async fn view(&self, number: u64) -> Result<View> {
        Ok(self.merge_request(number).await?.into())
    }

    async fn create(&self, proposal: &Proposal<'_>) -> Result<Pull> {
        let mut fields = fields(proposal);
        fields["source_branch"] = json!(proposal.head);
        let created: MergeRequest =
            self.api.post(&format!("{}/merge_requests", self.project), &fields).await?;
        Ok(View::from(created).pull)
    }

    async fn update(&self, number: u64, proposal: &Proposal<'_>) -> Result<()> {
        self.api.send(Method::PUT, &self.path(number, ""), Some(&fields(proposal))).await.map(drop)
    }

    async fn ready(&self, number: u64) -> Result<()> {
        let title = self.merge_request(number).await?.title;
        let fields = json!({"title": without_marks(&title, &["Draft:", "[Draft]", "(Draft)"])});
        self.api.send(Method::PUT, &self.path(number, ""), Some(&fields)).await.map(drop)
    }

    async fn close(&self, number: u64) -> Result<()> {
        self.api
            .send(Method::PUT, &self.path(number, ""), Some(&json!({"state_event": "close"})))
            .await
            .map(drop)
    }

    /// GitLab sets these for a whole project, not for a branch.
    async fn protection(&self, _base: &str) -> Result<Protection<Route>> {
        let project: Value = self.api.get(&self.project).await?;
        let is_on = |setting: &str| project[setting] == true;
        Ok(if is_on("merge_trains_enabled") && is_on("merge_pipelines_enabled") {
            Protection::Enforced(Route::Train)
        } else if !is_on("only_allow_merge_if_pipeline_succeeds") {
            Protection::Lacking("has no merge train, and does not require a pipeline to succeed")
        } else if is_on("allow_merge_on_skipped_pipeline") {
            Protection::Lacking("counts a skipped pipeline as a success")
        } else if !matches!(project["merge_method"].as_str(), Some("ff" | "rebase_merge"))
            // That rebases at the last moment, and runs no pipeline on the result.
            || is_on("automatic_rebase_enabled")
        {
            Protection::Lacking("has no merge train, and does not require an up-to-date branch")
        } else {
            Protection::Enforced(Route::Direct)
        })
    }

    /// Each sends the name that `auto_merge` had before 17.11 too. Without either, it would not wait.
    async fn enable_auto_merge(&self, number: u64, commit: &str, route: &Route) -> Result<()> {
        let (method, path, old_name) = match route {
            Route::Direct => (Method::PUT, self.path(number, "/merge"), "merge_when_pipeline_succeeds"),
            Route::Train => {
                let path = format!("{}/merge_trains/merge_requests/{number}", self.project);
                (Method::POST, path, "when_pipeline_succeeds")
            }
        };
        if self.merge_request(number).await?.merge_when_pipeline_succeeds {
            return Ok(());
        }
        let fields = json!({"sha": commit, "auto_merge": true, old_name: true});
        self.api.send(method, &path, Some(&fields)).await.map(drop)
    }

    async fn disable_auto_merge(&self, number: u64) -> Result<()> {
        if !self.merge_request(number).await?.merge_when_pipeline_succeeds {
            return Ok(());
        }
        let path = self.path(number, "/cancel_merge_when_pipeline_succeeds");
        self.api.send(Method::POST, &path, Some(&json!({}))).await.map(drop)
    }

    async fn ci(&self, number: u64, head: &str) -> Result<Ci> {
        match self.merge_request(number).await?.head_pipeline {
            Some(pipeline) => ci::read(self, pipeline, head).await,
            None => Ok(Ci::None),
        }
    }

    async fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        comments::read(self, number).await
    }
}
