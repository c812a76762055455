//! GitHub, for the real `gh`, which is configured to send everything to a socket of ours.
//!
//! Beside the repository's own settings, `protection` and `rules` hold what those endpoints give.

mod schema;

use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::fake::{Dialect, Request, job_log, refuse, reply, text};
use super::world::World;
use super::{Fake, Protection, REQUIRED_CHECK, Status, graphql};
use crate::TestEnv;
use crate::tools::Tool;

/// `gh` treats this name as it does github.com, and it cannot lead off this machine.
const HOST: &str = "github.localhost";
const PAGES: &str = "http://github.localhost/acme/widget";

static DIALECT: Dialect = Dialect {
    remote: "git@github.localhost:acme/widget.git",
    settings: || {
        json!({
            "full_name": "acme/widget", "allow_auto_merge": true, "rules": [],
            "allow_squash_merge": true, "allow_merge_commit": true, "allow_rebase_merge": true,
        })
    },
    protect: |world, protection| {
        let strict = protection == Protection::UpToDateChecks;
        world.settings["protection"] =
            json!({"required_status_checks": {"strict": strict, "contexts": [REQUIRED_CHECK]}});
    },
    // Only a push by someone without write access turns auto-merge off.
    on_push: |_| {},
    answer,
};

impl Fake {
    /// A check whose name starts with `status` is a commit status, and any other a job of Actions.
    pub fn github(env: &mut TestEnv) -> Self {
        let socket = env.path("github.sock");
        let listener = UnixListener::bind(&socket).unwrap();
        listener.set_nonblocking(true).unwrap();
        symlink(Tool::Gh.executable(), env.path("bin/gh")).unwrap();
        let config = format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display());
        env.write(env.home().join(".config/gh/config.yml"), config);
        for (name, value) in [
            ("GH_HOST", HOST),
            ("GH_TOKEN", Self::TOKEN),
            ("GH_NO_UPDATE_NOTIFIER", "1"),
            ("GH_TELEMETRY", "0"),
        ] {
            env.set_var(name, value);
        }
        Self::start(env, &DIALECT, || tokio::net::UnixListener::from_std(listener).unwrap())
    }
}

fn answer(world: &mut World, request: &Request) -> Response {
    let (method, path) = request.route();
    if path == ["graphql"] {
        let mut resolve =
            |parent: &Value, field: &str, arguments: &Value| schema::resolve(world, parent, field, arguments);
        return reply(200, graphql::execute(&request.body, &mut resolve));
    }
    let Some(path) = path.strip_prefix(&["repos", "acme", "widget"]) else { return refuse(404, "Not Found") };
    match (method, path) {
        ("GET", []) => reply(200, world.settings.clone()),
        ("GET", ["issues", number @ ..]) => {
            let pulls = world.pulls.iter().map(|pull| {
                let (number, url) = (pull.record.number, format!("{PAGES}/pull/{}", pull.record.number));
                json!({
                    "number": number, "title": pull.record.title, "state": "open", "html_url": url, "labels": [],
                    "pull_request": {"html_url": url},
                })
            });
            let issues = world.issues.iter().map(|it| {
                json!({
                    "number": it.number, "title": it.title, "body": Some(&it.body).filter(|body| !body.is_empty()),
                    "state": if it.is_closed { "closed" } else { "open" }, "assignees": [],
                    "labels": it.labels.iter().map(|name| json!({"name": name})).collect::<Value>(),
                    "html_url": format!("{PAGES}/issues/{}", it.number),
                })
            });
            request.issues(pulls.chain(issues), "number", number.first())
        }
        ("GET", ["rules", "branches", "main"]) => {
            request.page(world.settings["rules"].as_array().unwrap().clone(), None)
        }
        ("GET", ["rules", "branches", _]) => reply(200, json!([])),
        ("GET", ["branches", "main", "protection"]) if world.settings["protection"].is_object() => {
            reply(200, world.settings["protection"].clone())
        }
        ("GET", ["collaborators", login, "permission"]) => {
            reply(200, json!({"permission": if *login == "writer" { "write" } else { "read" }}))
        }
        ("PATCH", ["pulls", number]) => {
            let Some(pull) = world.pull(number.parse().unwrap()) else { return refuse(404, "Not Found") };
            let [title, body, base] = ["title", "body", "base"].map(|field| text(&request.body[field]));
            if let Err(message) = check_lengths(&title, &body) {
                return refuse(422, message);
            }
            (pull.record.title, pull.record.body, pull.record.base) = (title, body, base);
            reply(200, json!({"number": pull.record.number}))
        }
        ("GET", ["commits", commit, list @ ("check-runs" | "status")]) => {
            let runs = world
                .latest(commit)
                .into_iter()
                .filter(|(_, run)| is_status(&run.check) == (*list == "status"));
            let runs = runs.map(|(id, run)| {
                let said = (run.status == Status::Failed).then_some("3 tests failed");
                match *list {
                    "status" => json!({"context": run.check, "description": said, "target_url": job_url(id)}),
                    _ => json!({
                        "id": id, "name": run.check, "details_url": job_url(id), "app": {"slug": "github-actions"},
                        "output": {"title": said, "summary": null},
                    }),
                }
            });
            request.page(runs.collect(), Some(if *list == "status" { "statuses" } else { "check_runs" }))
        }
        ("GET", ["actions", "jobs", _, "logs"]) => {
            let tidying = "Post job cleanup.\n".repeat(1000);
            format!("{}##[error]Process completed with exit code 1.\n{tidying}", job_log()).into_response()
        }
        _ => refuse(404, "Not Found"),
    }
}

fn check_lengths(title: &str, body: &str) -> Result<(), &'static str> {
    match (title.chars().count(), body.chars().count()) {
        (1..=256, ..=65_536) => Ok(()),
        _ => Err("Title or body is too long"),
    }
}

fn is_status(check: &str) -> bool {
    check.starts_with("status")
}

fn job_url(id: usize) -> String {
    format!("{PAGES}/actions/runs/1/job/{id}")
}
