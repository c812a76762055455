//! A real Gitea on loopback, with a public repository `acme/widget` and a few people.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use ureq::http::Request;

use super::fake::text;
use super::{Host, IssueRecord, Person, Protection, PullRecord, PullState, REQUIRED_CHECK, Remark, Status};
use crate::tools::Tool;
use crate::{Running, TestEnv, wait_until};

const OWNER: &str = "owner";
const PASSWORD: &str = "dummy-password";
const REPO: &str = "repos/acme/widget";
/// The id of `nobody`. Gitea will not run as root.
const UNPRIVILEGED: u32 = 65534;

/// Stops when dropped.
pub struct Gitea {
    address: String,
    agent: ureq::Agent,
    _server: Running,
    _dir: tempfile::TempDir,
}

impl Gitea {
    pub fn start(env: &mut TestEnv) -> Self {
        let dir = tempfile::Builder::new().prefix("ptln-gitea-").tempdir().unwrap();
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let gitea = install(dir.path(), address.port());
        let server = Running::start(gitea().arg("web"));
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .max_redirects(0)
            .build()
            .into();
        let this = Self { address: address.to_string(), agent, _server: server, _dir: dir };
        wait_until("Gitea to start", || this.agent.get(format!("{}/api/healthz", this.url())).call().is_ok());

        let create = format!(
            "admin user create --admin --username admin --password {PASSWORD} --email admin@example.com"
        );
        Running::start(gitea().args(create.split(' '))).finish().expect_exit(0);
        for login in Person::ALL.map(Person::login).into_iter().chain([OWNER]) {
            let email = format!("{login}@example.com");
            let user = json!({"username": login, "email": email, "password": PASSWORD, "must_change_password": false});
            this.call("admin", "POST", "admin/users", user);
        }
        this.call(OWNER, "POST", "orgs", json!({"username": "acme"}));
        this.call(OWNER, "POST", "orgs/acme/repos", json!({"name": "widget", "default_branch": "main"}));
        this.call(OWNER, "PUT", &format!("{REPO}/collaborators/writer"), json!({"permission": "write"}));
        this.call(OWNER, "PUT", &format!("{REPO}/collaborators/reader"), json!({"permission": "read"}));

        env.set_var("GITEA_URL", this.url());
        this.sign_in(env, OWNER);
        env.git(["remote", "add", "origin", &format!("http://{OWNER}:{PASSWORD}@{address}/acme/widget.git")]);
        env.git(["push", "--quiet", "--set-upstream", "origin", "main"]);
        wait_until("Gitea to see the push", || this.get("")["empty"] == false);
        this
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Gives the environment a token with no more scopes than the manual asks for.
    pub fn sign_in(&self, env: &mut TestEnv, login: &str) {
        let token = json!({"name": "test", "scopes": ["write:repository", "read:issue"]});
        env.set_var(
            "GITEA_TOKEN",
            text(&self.call(login, "POST", &format!("users/{login}/tokens"), token)["sha1"]),
        );
    }

    /// A request to the API that must succeed.
    #[track_caller]
    pub fn call(&self, login: &str, method: &str, path: &str, body: Value) -> Value {
        let (status, answer) = self.send(login, method, path, &body);
        assert!(status < 300, "{method} {path}: {status} {answer}");
        answer
    }

    fn send(&self, login: &str, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let request = Request::builder()
            .method(method)
            .uri(format!("http://{login}:{PASSWORD}@{}/api/v1/{path}", self.address));
        let request = request.header("content-type", "application/json").body(body.to_string()).unwrap();
        let mut response = self.agent.run(request).unwrap();
        (response.status().as_u16(), response.body_mut().read_json().unwrap_or_default())
    }

    fn get(&self, rest: &str) -> Value {
        self.call(OWNER, "GET", &format!("{REPO}{rest}"), Value::Null)
    }

    /// Only the web pages can resolve a thread.
    fn resolve(&self, comment: &Value) {
        let form = [("user_name", OWNER), ("password", PASSWORD)];
        let signed_in = self.agent.post(format!("{}/user/login", self.url())).send_form(form).unwrap();
        let cookies_of = |response: &ureq::http::Response<ureq::Body>| -> Vec<String> {
            let lines = response.headers().get_all("set-cookie").iter();
            lines.map(|line| line.to_str().unwrap().split(';').next().unwrap().to_owned()).collect()
        };
        let session =
            cookies_of(&signed_in).into_iter().rfind(|cookie| cookie.starts_with("i_like_gitea=")).unwrap();
        let page = self.agent.get(self.url()).header("cookie", &session).call().unwrap();
        let csrf = cookies_of(&page)
            .iter()
            .find_map(|cookie| cookie.strip_prefix("_csrf=").map(str::to_owned))
            .unwrap();
        let request = self.agent.post(format!("{}/acme/widget/issues/resolve_conversation", self.url()));
        let form = [
            ("_csrf", &*csrf),
            ("origin", "diff"),
            ("action", "Resolve"),
            ("comment_id", &comment["id"].to_string()),
        ];
        assert_eq!(request.header("cookie", &session).send_form(form).unwrap().status(), 200);
    }
}

/// Gives the way to run it. Under root, the program is copied to where `nobody` can reach it.
fn install(dir: &Path, port: u16) -> impl Fn() -> Command + use<> {
    let (dir, program) = (dir.to_owned(), dir.join("gitea"));
    let user = (dir.metadata().unwrap().uid() == 0).then_some(UNPRIVILEGED);
    let installed = Tool::Gitea.executable();
    fs::hard_link(&installed, &program).or_else(|_| fs::copy(&installed, &program).map(drop)).unwrap();
    let settings = format!(
        "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = http://127.0.0.1:{port}/\n\
         DISABLE_SSH = true\nOFFLINE_MODE = true\n\
         [database]\nDB_TYPE = sqlite3\nSQLITE_TIMEOUT = 60000\nSQLITE_JOURNAL_MODE = WAL\n\
         [security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1\n\
         [api]\nMAX_RESPONSE_ITEMS = 3\n[cron.update_checker]\nENABLED = false\n[log]\nLEVEL = Error\n"
    );
    fs::write(dir.join("app.ini"), settings).unwrap();
    for path in [dir.clone(), dir.join("app.ini")] {
        chown(path, user, user).unwrap();
    }
    move || {
        let mut command = Command::new(&program);
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", &dir)
            .env("USER", "gitea");
        command.current_dir(&dir).arg("--work-path").arg(&dir).arg("--config").arg(dir.join("app.ini"));
        if let Some(id) = user {
            command.uid(id).gid(id);
        }
        command
    }
}

impl Host for Gitea {
    fn protect(&self, protection: Protection) {
        assert_ne!(protection, Protection::Queue, "Gitea has no merge queue");
        self.send(OWNER, "DELETE", &format!("{REPO}/branch_protections/ma*"), &Value::Null);
        let rule = json!({
            "rule_name": "ma*", "enable_status_check": true, "status_check_contexts": [REQUIRED_CHECK],
            "block_on_outdated_branch": protection == Protection::UpToDateChecks,
        });
        self.call(OWNER, "POST", &format!("{REPO}/branch_protections"), rule);
    }

    fn report(&self, commit: &str, check: &str, status: Status) {
        let (state, description) = match status {
            Status::Pending => ("pending", ""),
            Status::Passed => ("success", ""),
            Status::Failed => ("failure", "3 tests failed"),
        };
        let status = json!({"context": check, "state": state, "description": description, "target_url": "http://localhost/job"});
        self.call(OWNER, "POST", &format!("{REPO}/statuses/{commit}"), status);
    }

    fn remark(&self, number: u64, who: Person, kind: Remark, body: &str) {
        let (reviews, conversation) =
            (format!("{REPO}/pulls/{number}/reviews"), format!("{REPO}/issues/{number}/comments"));
        let on_code = json!([{"path": "feature.txt", "new_position": 1, "body": body}]);
        let (path, fields) = match kind {
            Remark::Conversation => (&conversation, json!({"body": body})),
            Remark::ChangesRequested => (&reviews, json!({"event": "REQUEST_CHANGES", "body": body})),
            Remark::Approval => (&reviews, json!({"event": "APPROVED", "body": body})),
            Remark::OnCode | Remark::OnCodeResolved => {
                (&reviews, json!({"event": "COMMENT", "comments": on_code}))
            }
            Remark::OnCodePending => {
                (&reviews, json!({"event": "PENDING", "body": body, "comments": on_code}))
            }
        };
        let made = self.call(who.login(), "POST", path, fields);
        if kind == Remark::OnCodeResolved {
            self.resolve(&self.get(&format!("/pulls/{number}/reviews/{}/comments", made["id"]))[0]);
        }
    }

    fn merge(&self, number: u64) {
        let (path, fields) =
            (format!("{REPO}/pulls/{number}/merge"), json!({"Do": "squash", "force_merge": true}));
        wait_until("Gitea to merge", || self.send(OWNER, "POST", &path, &fields).0 == 200);
    }

    fn put_issue(&self, IssueRecord { number, title, body, labels, is_closed }: IssueRecord) -> u64 {
        if number > 0 {
            let fields =
                json!({"title": title, "body": body, "state": if is_closed { "closed" } else { "open" }});
            self.call(OWNER, "PATCH", &format!("{REPO}/issues/{number}"), fields);
            return number;
        }
        let label = |name| {
            self.call(OWNER, "POST", &format!("{REPO}/labels"), json!({"name": name, "color": "#00aabb"}))["id"].take()
        };
        let labels: Value = labels.into_iter().map(label).collect();
        let fields = json!({"title": title, "body": body, "labels": labels, "closed": is_closed});
        self.call(OWNER, "POST", &format!("{REPO}/issues"), fields)["number"].as_u64().unwrap()
    }

    fn pulls(&self) -> Vec<PullRecord> {
        let all = |list: String| -> Vec<Value> {
            let pages = (1..).map(|page| self.get(&format!("{list}page={page}&limit=3")));
            pages
                .map_while(|page| page.as_array().filter(|items| !items.is_empty()).cloned())
                .flatten()
                .collect()
        };
        let record = |pull: Value| {
            let number = pull["number"].as_u64().unwrap();
            let events = all(format!("/issues/{number}/timeline?"));
            let scheduling = events.iter().rfind(|event| text(&event["type"]).ends_with("scheduled_merge"));
            let state = match (pull["merged"] == true, pull["state"] == "open") {
                (true, _) => PullState::Merged,
                (_, true) => PullState::Open,
                _ => PullState::Closed,
            };
            let [title, body, head, base] =
                [&pull["title"], &pull["body"], &pull["head"]["label"], &pull["base"]["ref"]].map(text);
            let auto_merge = scheduling.is_some_and(|event| event["type"] == "pull_scheduled_merge");
            PullRecord { number, title, body, head, base, draft: pull["draft"] == true, state, auto_merge }
        };
        let mut records: Vec<_> = all("/pulls?state=all&".into()).into_iter().map(record).collect();
        records.sort_by_key(|record| record.number);
        records
    }
}
