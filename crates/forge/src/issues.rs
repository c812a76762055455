//! A repository's issues. The three forges differ only in a few names.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::api::{Api, escape};
use crate::error::{Result, unless};
use crate::site::Site;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Issue {
    pub number: u64,
    pub title: String,
    pub body: String,
    pub url: String,
    pub labels: Vec<String>,
    pub is_assigned: bool,
    pub is_open: bool,
}

#[derive(Deserialize)]
struct Record {
    #[serde(alias = "iid")]
    number: u64,
    title: String,
    #[serde(alias = "description")]
    body: Option<String>,
    #[serde(alias = "web_url")]
    html_url: String,
    state: String,
    labels: Option<Vec<Label>>,
    assignees: Option<Vec<serde::de::IgnoredAny>>,
    /// To GitHub and Gitea a pull request is an issue that has this.
    pull_request: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Label {
    Name(String),
    Record { name: String },
}

impl Record {
    fn into_issue(self) -> Option<Issue> {
        let labels =
            self.labels.into_iter().flatten().map(|(Label::Name(name) | Label::Record { name })| name);
        self.pull_request.is_none().then(|| Issue {
            number: self.number,
            title: self.title,
            body: self.body.unwrap_or_default(),
            url: self.html_url,
            labels: labels.collect(),
            is_assigned: self.assignees.is_some_and(|all| !all.is_empty()),
            is_open: self.state != "closed",
        })
    }
}

/// Where one repository's issues are.
pub(crate) struct Issues {
    /// `host/owner/name`.
    pub(crate) repository: String,
    path: String,
    only_open: &'static str,
}

impl Issues {
    pub(crate) fn of(site: &Site) -> Self {
        use ptln_vocabulary::GitProvider::{Gitea, Github, Gitlab};
        let name = &site.repository;
        let (path, only_open) = match site.provider {
            Github => (format!("repos/{name}/issues"), "state=open&per_page=100"),
            Gitea => (format!("repos/{name}/issues"), "state=open&type=issues&limit=50"),
            Gitlab => (format!("projects/{}/issues", escape(name)), "state=opened&per_page=100"),
        };
        let repository = format!("{}{}/{name}", site.host(), site.root.path().trim_end_matches('/'));
        Self { repository: repository.to_lowercase(), path, only_open }
    }

    pub(crate) async fn open(&self, api: &Api) -> Result<Vec<Issue>> {
        let records: Vec<Record> = api.pages(&format!("{}?{}", self.path, self.only_open), "").await?;
        // Pages overlap when the list changes while it is read.
        let issues = records.into_iter().filter_map(Record::into_issue).map(|issue| (issue.number, issue));
        Ok(issues.collect::<BTreeMap<_, _>>().into_values().collect())
    }

    pub(crate) async fn one(&self, api: &Api, number: u64) -> Result<Option<Issue>> {
        // GitHub answers 410 for one that was deleted.
        let record = unless(&[404, 410], api.get(&format!("{}/{number}", self.path)).await)?;
        Ok(record.and_then(Record::into_issue))
    }
}
