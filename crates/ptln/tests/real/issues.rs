//! Importing issues from a real Gitea, the real `gh` with a fake GitHub, and a fake GitLab.

use ptln_testkit::forge::{Host, IssueRecord};
use ptln_testkit::{TestEnv, on_every_forge};
use serde_json::Value;

use crate::support::{BUILD, Verbs, project, text};

const SPECIFIC: &str = "Add `greeting.txt`.\r\n\r\n## Acceptance\r\n- [ ] `test -f greeting.txt` passes";

on_every_forge! {
    play:
    an_issue_is_filed_or_drafted_and_importing_it_again_updates_it,
    every_page_is_read_and_no_pull_request_or_closed_issue,
}

fn play<H>(start: fn(&mut TestEnv) -> H, story: fn(&TestEnv, &H)) {
    let mut env = project();
    let host = start(&mut env);
    story(&env, &host);
}

fn issue(title: &str, body: &str) -> IssueRecord {
    IssueRecord { title: title.into(), body: body.into(), ..IssueRecord::default() }
}

#[track_caller]
fn import(env: &TestEnv, args: &[&str]) -> Vec<Value> {
    let report = env.ptln([&["plan", "import", "--json"], args].concat()).expect_exit(0).json();
    assert_eq!(report["started"], false);
    report["imported"].as_array().unwrap().clone()
}

fn an_issue_is_filed_or_drafted_and_importing_it_again_updates_it(env: &TestEnv, host: &impl Host) {
    let number = host.put_issue(issue("Greet", SPECIFIC));
    let vague = host.put_issue(issue("It is slow", "")).to_string();
    let [item, draft] = &import(env, &[&format!("#{number}"), &vague])[..] else { panic!() };
    assert_eq!(
        [&item["status"], &item["unproven"][0], &draft["status"]],
        ["planned", "test -f greeting.txt", "draft"]
    );
    assert!(text(&item["source"]["id"]).ends_with(&format!("/widget#{number}")), "{item}");

    host.put_issue(IssueRecord { number, ..issue("Greet warmly", SPECIFIC) });
    let link = format!("http://{}", text(&item["source"]["id"]).replace('#', "/issues/"));
    let again = &import(env, &[&link])[0];
    assert_eq!(
        [&again["id"], &again["title"], &again["change"]],
        [text(&item["id"]), "Greet warmly", "updated"]
    );
    env.ptln(["plan", "import", &vague])
        .expect_exit(0)
        .expect_text("unchanged")
        .expect_text("Nothing has started");
    env.ptln(["plan", "import", "999"]).expect_exit(2).expect_text("is not an issue of");
    assert_eq!(env.runs(&["ls"]).json().to_string(), "[]");
}

fn every_page_is_read_and_no_pull_request_or_closed_issue(env: &TestEnv, host: &impl Host) {
    env.work(BUILD, &["--merge-policy", "pr"]).expect_exit(0);
    host.put_issue(IssueRecord { labels: vec!["Bug"], ..issue("Oldest", "") });
    host.put_issue(IssueRecord { is_closed: true, ..issue("Closed", "") });
    (0..101).for_each(|n| _ = host.put_issue(issue(&format!("Wish {n}"), "")));
    let [labelled] = &import(env, &["--label", "bug"])[..] else { panic!() };
    assert_eq!(labelled["title"], "Oldest");
    assert_eq!(import(env, &["--all"]).len(), 102);
    env.ptln(["plan", "import", &host.pulls()[0].number.to_string()])
        .expect_exit(2)
        .expect_text("not an issue");
}
