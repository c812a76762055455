//! The turn that draws the next version.

use super::*;

const DRAW: &str =
    r#"cat >"$ROOT/prompt"; printf 'Made it green.\n```html\n<!doctype html><html>green</html>\n```'"#;

/// Asks for a turn, and gives the view once it has ended.
#[track_caller]
fn revise(server: &Server, id: &str, from: Option<u32>) -> Value {
    let reply = server.post(id, "revision", json!({"from": from}));
    assert_eq!(reply.status, 202, "{reply:?}");
    wait_until("the turn to end", || server.view(id)["turn"]["state"] != "working");
    server.view(id)
}

#[test]
fn the_first_version_comes_from_the_plan_and_the_next_from_the_marks() {
    let env = planned_project();
    let id = file(&env, &creating("a", &[]));
    let server = Server::start(&env, &[&id, "--cmd", DRAW]);
    assert_eq!(revise(&server, &id, None)["versions"][0]["note"], "Made it green.");
    has(&env.read(env.path("prompt")), &["Create a.txt", "Draw the first version"]);
    has(&server.post(&id, "revision", json!({"from": 1})).body, &["make a mark first"]);

    server.mark(&id, "behaviour", "Make it greener");
    let view = revise(&server, &id, Some(1));
    has(&env.read(env.path("prompt")), &["Make it greener", "#pay", "<html>green</html>"]);
    assert_eq!(json!([view["versions"][1]["number"], view["marks"][0]["resolved_in"]]), json!([2, null]));
}

#[test]
fn a_turn_that_fails_says_why_and_stores_nothing() {
    let (env, id) = with_example();
    Server::start(&env, &[&id]).mark(&id, "scope", "Less");
    for (flags, says) in [
        (&["--cmd", "echo '<html>half'"][..], "no whole HTML page"),
        (&["--cmd", "echo broken >&2; exit 3"], "gave no reply"),
        (&["--cmd", "sleep 600", "--timeout", "1s"], "--timeout"),
    ] {
        let server = Server::start(&env, &[&[id.as_str()], flags].concat());
        let view = revise(&server, &id, Some(1));
        has(text(&view["turn"]["message"]), &[says]);
        assert_eq!(view["versions"][1], Value::Null);
    }
}

#[test]
fn one_turn_runs_at_a_time_and_ends_when_it_or_the_server_is_stopped() {
    let (env, id) = with_example();
    let server = Server::start(&env, &[&id, "--cmd", &waiting("pid")]);
    server.mark(&id, "scope", "Less");
    let start = || {
        env.write(env.path("pid"), "");
        assert_eq!(server.post(&id, "revision", json!({"from": 1})).status, 202);
        wait_until("the turn", || env.read(env.path("pid")).ends_with('\n'));
        env.read(env.path("pid")).trim().to_owned()
    };
    let pid = start();
    has(&server.post(&id, "revision", json!({"from": 1})).body, &["under way"]);
    server.api("DELETE", &format!("/{id}/revision"), "");
    wait_for_exit(&pid);
    wait_until("the turn to end", || server.view(&id)["turn"].is_null());

    let pid = start();
    server.process.signal("TERM");
    server.process.finish().expect_exit(143);
    wait_for_exit(&pid);
    assert_eq!(env.git(["worktree", "list"]).lines().count(), 1);
}

#[test]
fn a_file_is_revised_in_or_out_of_a_repository_and_nothing_is_saved() {
    let env = planned_project();
    let path = env.path("page.html");
    env.write(&path, PAGE);
    for dir in [env.repo(), env.home()] {
        let mut command = env.ptln_command();
        command.args(["review", "--no-open", "--cmd", DRAW, "--file"]).arg(&path).current_dir(dir);
        let server = Server::of(Running::start(&mut command));
        server.mark("file", "behaviour", "Green");
        assert_eq!(revise(&server, "file", Some(1))["turn"], Value::Null);
        assert_eq!(server.api("GET", "/file/versions/2", "").body, "<!doctype html><html>green</html>\n");
    }
    assert_eq!(env.read(&path), PAGE);
    assert_eq!(Server::start(&env, &["--serve", "--port", "0"]).api("GET", "", "").body, "[]");
}
