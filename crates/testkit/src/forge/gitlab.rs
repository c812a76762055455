//! GitLab's REST API, below a sub-path, for a project in a subgroup.

use std::net::TcpListener;

use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::fake::{Dialect, Request, job_log, refuse, reply, text};
use super::world::{Pull, World};
use super::{Fake, Person, Protection, PullRecord, PullState, Remark, Status};
use crate::TestEnv;

const PAGES: &str = "http://localhost/lab/acme/tools/widget/-";

static DIALECT: Dialect = Dialect {
    remote: "git@127.0.0.1:acme/tools/widget.git",
    settings: || json!({"id": 1, "merge_method": "merge", "only_allow_merge_if_pipeline_succeeds": false}),
    protect: |world, protection| {
        let settings = &mut world.settings;
        settings["only_allow_merge_if_pipeline_succeeds"] = json!(true);
        settings["merge_method"] =
            json!(if protection == Protection::UpToDateChecks { "ff" } else { "merge" });
        for setting in ["merge_trains_enabled", "merge_pipelines_enabled"] {
            settings[setting] = json!(protection == Protection::Queue);
        }
    },
    on_push: |pull| pull.record.auto_merge = false,
    answer,
};

impl Fake {
    /// The checks of a commit are the jobs of one pipeline. One called `optional` may fail.
    pub fn gitlab(env: &mut TestEnv) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        env.set_var("GITLAB_URL", format!("http://{}/lab", listener.local_addr().unwrap()));
        env.set_var("GITLAB_TOKEN", Self::TOKEN);
        Self::start(env, &DIALECT, || tokio::net::TcpListener::from_std(listener).unwrap())
    }
}

fn answer(world: &mut World, request: &Request) -> Response {
    let (method, path) = request.route();
    let Some(path) = path.strip_prefix(&["lab", "api", "v4", "projects", "acme/tools/widget"]) else {
        return refuse(404, "404 Project Not Found");
    };
    match (method, path) {
        ("GET", []) => reply(200, world.settings.clone()),
        ("GET", ["issues", iid @ ..]) => {
            let issues = world.issues.iter().map(|it| {
                json!({
                    "id": it.number + 9000, "iid": it.number, "title": it.title, "labels": it.labels, "assignees": [],
                    "description": Some(&it.body).filter(|body| !body.is_empty()),
                    "state": if it.is_closed { "closed" } else { "opened" },
                    "web_url": format!("http://gitlab.localhost/acme/tools/widget/-/issues/{}", it.number),
                })
            });
            request.issues(issues, "iid", iid.first())
        }
        ("GET", ["merge_requests"]) => {
            let all = world.pulls.iter().map(|pull| merge_request(world, pull));
            let is_wanted = |mr: &Value| {
                ["state", "source_branch"]
                    .iter()
                    .all(|key| request.query.get(*key).is_none_or(|value| mr[key] == *value))
            };
            request.page(all.filter(is_wanted).collect(), None)
        }
        ("POST", ["merge_requests"]) => {
            let [head, base] = ["source_branch", "target_branch"].map(|key| text(&request.body[key]));
            match world.open(PullRecord { head, base, ..PullRecord::default() }) {
                Ok(index) => edit(world, index, &request.body, 201),
                Err(message) => reply(409, json!({"message": [message]})),
            }
        }
        (_, ["merge_requests", iid, rest @ ..] | ["merge_trains", "merge_requests", iid, rest @ ..]) => {
            let index = iid.parse::<usize>().unwrap() - 1;
            match (method, rest) {
                _ if index >= world.pulls.len() => refuse(404, "404 Not found"),
                ("GET", []) => edit(world, index, &Value::Null, 200),
                ("PUT", []) => edit(world, index, &request.body, 200),
                ("PUT", ["merge"]) => accept(world, index, &request.body, 200),
                ("POST", []) if world.protection == Some(Protection::Queue) => {
                    accept(world, index, &request.body, 202)
                }
                ("POST", ["cancel_merge_when_pipeline_succeeds"]) => {
                    world.pulls[index].record.auto_merge = false;
                    reply(201, json!({"status": "success"}))
                }
                ("GET", ["discussions"]) => request.page(discussions(&world.pulls[index]), None),
                _ => refuse(404, "404 Not found"),
            }
        }
        ("GET", ["members", "all", "0"]) => reply(200, json!({"access_level": 30})),
        ("GET", ["members", "all", "1"]) => reply(200, json!({"access_level": 20})),
        ("GET", ["repository", "commits", commit]) => {
            let parents = world.git(&["log", "-1", "--format=%P", commit]).unwrap();
            reply(200, json!({"id": commit, "parent_ids": parents.split_whitespace().collect::<Vec<_>>()}))
        }
        ("GET", ["pipelines", id, "jobs"]) => {
            let runs = world.latest(&world.runs[id.parse::<usize>().unwrap()].commit).into_iter();
            let jobs = runs
                .filter(|(_, run)| request.query.get("scope").is_none_or(|scope| scope == word(run.status)));
            let jobs = jobs.map(|(id, run)| {
                json!({
                    "id": id, "name": run.check, "status": word(run.status), "allow_failure": run.check == "optional",
                    "failure_reason": "script_failure", "web_url": format!("{PAGES}/jobs/{id}"),
                })
            });
            request.page(jobs.collect(), None)
        }
        ("GET", ["jobs", _, "trace"]) => format!("{}3 tests failed\n", job_log()).into_response(),
        _ => refuse(404, "404 Not found"),
    }
}

fn edit(world: &mut World, index: usize, fields: &Value, status: u16) -> Response {
    let record = &mut world.pulls[index].record;
    if let Some(title) = fields["title"].as_str() {
        if !(1..=255).contains(&title.chars().count()) {
            return reply(400, json!({"message": {"title": ["is blank or too long"]}}));
        }
        (record.title, record.draft) = (title.to_owned(), title.starts_with("Draft:"));
    }
    if let Some(description) = fields["description"].as_str() {
        record.body = description.to_owned();
    }
    if let Some(base) = fields["target_branch"].as_str().filter(|base| *base != record.base) {
        (record.base, record.auto_merge) = (base.to_owned(), false);
    }
    // A description can hold quick actions.
    if fields["state_event"] == "close" || record.body.lines().any(|line| line == "/close") {
        record.state = PullState::Closed;
    }
    reply(status, merge_request(world, &world.pulls[index]))
}

fn accept(world: &mut World, index: usize, fields: &Value, status: u16) -> Response {
    let pull = &world.pulls[index];
    if fields["sha"].as_str().is_some_and(|sha| sha != pull.tip) {
        return refuse(409, "SHA does not match HEAD of source branch");
    }
    match (world.meets_protection(pull), fields["auto_merge"] == true) {
        _ if pull.record.draft => return refuse(405, "405 Method Not Allowed"),
        (false, false) => return refuse(405, "405 Method Not Allowed"),
        (false, true) => world.pulls[index].record.auto_merge = true,
        (true, _) => world.merge(index),
    }
    reply(status, merge_request(world, &world.pulls[index]))
}

fn merge_request(world: &World, pull: &Pull) -> Value {
    let PullRecord { number, title, body, head, base, draft, state, auto_merge } = &pull.record;
    let state = match state {
        PullState::Open => "opened",
        PullState::Merged => "merged",
        PullState::Closed => "closed",
    };
    // Until a push has a pipeline of its own, the last one stays.
    let is_on_branch =
        |commit: &str| world.git(&["merge-base", "--is-ancestor", commit, &pull.tip]).is_some();
    let pipeline =
        world.runs.iter().enumerate().rfind(|(_, run)| is_on_branch(&run.commit)).map(|(id, last)| {
            let has = |status| {
                world
                    .latest(&last.commit)
                    .iter()
                    .any(|(_, run)| run.status == status && run.check != "optional")
            };
            let status = [Status::Pending, Status::Failed].into_iter().find(|status| has(*status));
            json!({
                "id": id, "sha": last.commit, "status": word(status.unwrap_or(Status::Passed)),
                "web_url": format!("{PAGES}/pipelines/{id}"), "yaml_errors": null,
            })
        });
    json!({
        "iid": number, "title": title, "description": body, "state": state, "draft": draft, "sha": pull.tip,
        "source_branch": head, "target_branch": base, "web_url": format!("{PAGES}/merge_requests/{number}"),
        "source_project_id": if pull.is_fork { 2 } else { 1 }, "target_project_id": 1,
        "merge_commit_sha": null, "squash_commit_sha": pull.merge_commit,
        "merge_when_pipeline_succeeds": auto_merge, "head_pipeline": pipeline,
    })
}

fn word(status: Status) -> &'static str {
    match status {
        Status::Pending => "running",
        Status::Passed => "success",
        Status::Failed => "failed",
    }
}

/// An approval is a system note, and pending comments are in another list.
fn discussions(pull: &Pull) -> Vec<Value> {
    let remarks = pull.remarks.iter().enumerate().filter(|(_, (_, kind, _))| *kind != Remark::OnCodePending);
    let discussion = |(id, (who, kind, body)): (usize, &(Person, Remark, String))| {
        let mut note = json!({
            "id": id, "body": body, "author": {"id": *who as usize, "username": who.login()},
            "system": *kind == Remark::Approval,
        });
        if matches!(kind, Remark::OnCode | Remark::OnCodeResolved) {
            note["resolved"] = json!(*kind == Remark::OnCodeResolved);
            note["position"] = json!({"new_path": "feature.txt", "new_line": 1, "old_line": null});
        }
        json!({"id": format!("d{id}"), "notes": [note]})
    };
    remarks.map(discussion).collect()
}
