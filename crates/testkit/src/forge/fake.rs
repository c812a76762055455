//! What the fake GitHub and the fake GitLab share: the server, git over "SSH", faults and paging.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::serve::Listener;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::world::{Pull, Run, World};
use super::{Host, IssueRecord, Person, Protection, PullRecord, Remark, Status};
use crate::TestEnv;

/// Stops serving when dropped.
pub struct Fake {
    world: Arc<Mutex<World>>,
    dialect: &'static Dialect,
    _stop: oneshot::Sender<()>,
}

/// What happens to the next request whose `METHOD path body` contains `when`.
#[derive(Clone, Debug, Default)]
pub struct Fault {
    pub when: &'static str,
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub message: &'static str,
    /// It is carried out, and only the answer is lost.
    pub takes_effect: bool,
}

pub(super) struct Dialect {
    pub remote: &'static str,
    pub settings: fn() -> Value,
    pub protect: fn(&mut World, Protection),
    pub on_push: fn(&mut Pull),
    pub answer: fn(&mut World, &Request) -> Response,
}

pub(super) struct Request {
    pub method: Method,
    /// Decoded.
    pub path: Vec<String>,
    pub query: BTreeMap<String, String>,
    pub body: Value,
}

impl Fake {
    pub const TOKEN: &str = "dummy-forge-token";

    pub(super) fn start<L: Listener<Addr: std::fmt::Debug>>(
        env: &mut TestEnv,
        dialect: &'static Dialect,
        listen: impl FnOnce() -> L + Send + 'static,
    ) -> Self {
        // Stands in for `ssh`, and runs git's half of the conversation here.
        env.write(
            env.path("ssh"),
            "#!/bin/sh\nname=${2%% *}\nexec git \"${name#git-}\" \"$ROOT/forge.git\"\n",
        );
        env.set_var("GIT_SSH", env.path("ssh"));
        env.set_var("GIT_SSH_VARIANT", "simple");
        env.git(["init", "--quiet", "--bare", "--initial-branch=main", "../forge.git"]);
        env.git(["remote", "add", "origin", dialect.remote]);
        env.git(["push", "--quiet", "--set-upstream", "origin", "main"]);

        let world = World { bare: env.path("forge.git"), settings: (dialect.settings)(), ..World::default() };
        let world = Arc::new(Mutex::new(world));
        let shared = world.clone();
        let app = axum::Router::new().fallback(move |method, uri, headers, body| async move {
            serve(&mut shared.lock().unwrap(), dialect, method, &uri, &headers, &body)
        });
        let (stop, stopped) = oneshot::channel();
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                tokio::spawn(axum::serve(listen(), app).into_future());
                stopped.await.ok();
            });
        });
        Self { world, dialect, _stop: stop }
    }

    /// Changes a setting of the repository, by the name that the forge's API gives it.
    pub fn set(&self, setting: &str, value: Value) {
        self.world().settings[setting] = value;
    }

    pub fn fail(&self, fault: Fault) {
        self.world().faults.push_back(fault);
    }

    /// `METHOD path body` of each so far.
    pub fn requests(&self) -> Vec<String> {
        self.world().requests.clone()
    }

    /// A stranger's pull request, from a branch of their fork.
    pub fn open_from_fork(&self, head: &str) {
        let mut world = self.world();
        let number = world.pulls.len() as u64 + 1;
        let record = PullRecord { number, head: head.into(), base: "main".into(), ..PullRecord::default() };
        world.pulls.push(Pull { record, is_fork: true, tip: "f".repeat(40), ..Pull::default() });
    }

    fn world(&self) -> MutexGuard<'_, World> {
        let mut world = self.world.lock().unwrap();
        world.settle(self.dialect.on_push);
        world
    }
}

impl Host for Fake {
    fn protect(&self, protection: Protection) {
        let mut world = self.world();
        world.protection = Some(protection);
        (self.dialect.protect)(&mut world, protection);
        let hook = world.bare.join("hooks/update");
        fs::create_dir_all(hook.parent().unwrap()).unwrap();
        fs::write(
            &hook,
            "#!/bin/sh\n[ \"$1\" != refs/heads/main ] || { echo protected branch >&2; exit 1; }\n",
        )
        .unwrap();
        fs::set_permissions(hook, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn report(&self, commit: &str, check: &str, status: Status) {
        let mut world = self.world();
        world.runs.push(Run { commit: commit.into(), check: check.into(), status });
        world.settle(self.dialect.on_push);
    }

    fn remark(&self, number: u64, who: Person, kind: Remark, body: &str) {
        self.world.lock().unwrap().pull(number).unwrap().remarks.push((who, kind, body.into()));
    }

    fn merge(&self, number: u64) {
        self.world().merge(number as usize - 1);
    }

    fn put_issue(&self, mut issue: IssueRecord) -> u64 {
        let issues = &mut self.world().issues;
        if let Some(old) = issues.iter_mut().find(|old| old.number == issue.number) {
            *old = IssueRecord { labels: old.labels.clone(), ..issue };
            return old.number;
        }
        // Clear of the pull requests' numbers, which on GitHub are from the same series.
        issue.number = issues.len() as u64 + 101;
        issues.push_mut(issue).number
    }

    fn pulls(&self) -> Vec<PullRecord> {
        self.world().pulls.iter().map(|pull| pull.record.clone()).collect()
    }
}

fn serve(
    world: &mut World,
    dialect: &Dialect,
    method: Method,
    uri: &Uri,
    headers: &HeaderMap,
    body: &Bytes,
) -> Response {
    let line = format!("{method} {} {}", uri.path(), String::from_utf8_lossy(body));
    world.requests.push(line.clone());
    let credentials = headers.get("authorization").and_then(|value| value.to_str().ok()).unwrap_or_default();
    if credentials.split(' ').nth(1) != Some(Fake::TOKEN) {
        return refuse(401, "Bad credentials");
    }
    let segments = uri.path().split('/').skip(1);
    let request = Request {
        method,
        path: segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy().into_owned()).collect(),
        query: url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).into_owned().collect(),
        body: serde_json::from_slice(body).unwrap_or_default(),
    };
    world.settle(dialect.on_push);
    let Some(fault) = world.faults.pop_front_if(|fault| line.contains(fault.when)) else {
        return (dialect.answer)(world, &request);
    };
    if fault.takes_effect {
        (dialect.answer)(world, &request);
    }
    let mut response = refuse(fault.status, fault.message);
    for (name, value) in fault.headers {
        response.headers_mut().insert(name, value.parse().unwrap());
    }
    response
}

pub(super) fn reply(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), axum::Json(body)).into_response()
}

pub(super) fn refuse(status: u16, message: &str) -> Response {
    reply(status, json!({"message": message}))
}

impl Request {
    pub(super) fn route(&self) -> (&str, Vec<&str>) {
        (self.method.as_str(), self.path.iter().map(String::as_str).collect())
    }

    /// The one of `all` whose `key` is `number`, or else those in the state that was asked for, newest first.
    pub(super) fn issues(
        &self,
        all: impl DoubleEndedIterator<Item = Value>,
        key: &str,
        number: Option<&&str>,
    ) -> Response {
        let mut all = all.rev();
        match number.map(|number| number.parse::<u64>().unwrap()) {
            Some(number) => {
                all.find(|it| it[key] == number).map_or(refuse(404, "Not Found"), |it| reply(200, it))
            }
            None => self.page(all.filter(|it| it["state"] == self.query["state"]).collect(), None),
        }
    }

    /// The page that was asked for, as the body or under `key`, with a `Link` if more follow.
    pub(super) fn page(&self, items: Vec<Value>, key: Option<&str>) -> Response {
        let number =
            |name: &str, default| self.query.get(name).map_or(default, |text| text.parse::<usize>().unwrap());
        let (size, page) = (number("per_page", 20).min(100), number("page", 1));
        let has_more = items.len() > size * page;
        let items: Value = items.into_iter().skip(size * (page - 1)).take(size).collect();
        let mut response = reply(200, key.map_or(items.clone(), |key| json!({key: items})));
        if has_more {
            response
                .headers_mut()
                .insert("link", format!("<?page={}>; rel=\"next\"", page + 1).parse().unwrap());
        }
        response
    }
}

pub(super) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// A failed job's log, long and coloured as they are.
pub(super) fn job_log() -> String {
    format!("{}\x1b[31massertion failed: left != right\x1b[0m\n", "Compiling something\n".repeat(2000))
}
