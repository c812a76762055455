//! Who may start the server, and whom it answers.

use super::*;

#[test]
fn every_request_needs_its_credential() {
    let (env, id) = with_example();
    let server = Server::start(&env, &[&id[..8]]);
    let frame = server.view(&id)["versions"][0]["frame"].as_str().unwrap().to_owned();
    let key = frame.rsplit('/').next().unwrap();
    assert_eq!((server.path.clone(), server.token.len()), (format!("/w/{id}"), 48));

    for wrong in ["", key, &server.token[..47], &format!("{}0", server.token)] {
        let bearer = format!("Authorization: Bearer {wrong}");
        for path in ["/", &server.path, "/api/examples", &format!("/api/examples/{id}"), "/nothing"] {
            assert_eq!(server.get(&format!("{path}?token={wrong}"), &[&bearer]).status, 401, "{path}");
        }
        for path in [format!("/assets/{wrong}/main.js"), format!("/open/{wrong}")] {
            assert_eq!(server.get(&path, &[]).status, 401, "{path}");
        }
    }
    assert_eq!(server.get(&frame.replace("/1/", "/2/"), &["Sec-Fetch-Dest: iframe"]).status, 401);

    let link = format!("{}?token={}", server.path, server.token);
    let page = server.get(&link, &[]);
    has(&page.head, &["200 OK", "referrer-policy: no-referrer", "frame-ancestors 'none'", "no-store"]);
    assert!(!page.head.contains("set-cookie"));
    for origin in ["Origin: null", "Origin: http://127.0.0.1:1", "Origin: https://example.com"] {
        assert_eq!(server.get(&link, &[origin]).status, 403, "{origin}");
    }
    for host in [format!("Host: {}", server.host.replace("127.0.0.1", "example.com")), "Accept: */*".into()] {
        assert_eq!(server.send(&format!("GET {link}"), &[&host], "").status, 403, "{host}");
    }

    let framed = server.get(&frame, &["Sec-Fetch-Dest: iframe"]);
    has(&framed.head, &["sandbox allow-scripts allow-forms; default-src 'none'"]);
    assert!(framed.body.ends_with(PAGE) && !format!("{frame}{framed:?}").contains(&server.token));
    assert_eq!(server.get(&frame, &["Sec-Fetch-Dest: document"]).status, 403);
}

#[test]
fn a_server_for_one_example_has_no_other_and_serve_has_all() {
    let (env, id) = with_example();
    let other = file(&env, &creating("b", &[]));
    publish(&env, &other, PAGE);
    let one = Server::start(&env, &[&id]);
    assert_eq!(one.post(&other, "markup", mark("scope", "No")).status, 404);

    let all = Server::of(Running::start(
        env.ptln_command().args(["review", "--serve", "--port", "0", "--json"]).current_dir(env.home()),
    ));
    let index: Value = serde_json::from_str(&all.api("GET", "", "").body).unwrap();
    assert_eq!(json!([index[0]["title"], index[1]["id"], all.path]), json!(["Create b.txt", id, "/"]));
    let port = all.host.rsplit(':').next().unwrap();
    env.ptln(["review", &id, "--port", port]).expect_exit(2).expect_text("Cannot listen");

    env.ptln(["plan", "rm", &other]).expect_exit(0);
    assert_eq!(all.api("GET", &format!("/{other}/versions/1"), "").status, 409);
    assert!(!all.api("GET", "", "").body.contains(&other));
}

#[test]
fn the_browser_is_given_a_link_that_works_once() {
    let (mut env, id) = with_example();
    env.set_var("BROWSER", r#"sh -c 'echo "$0" >"$ROOT/opened"'"#);
    let server = Server::of(env.start(["review", &id, "--version", "1"]));
    let opened = || std::fs::read_to_string(env.path("opened")).unwrap_or_default();
    wait_until("the browser", || opened().ends_with('\n'));

    let path = opened().trim().replace(&format!("http://{}", server.host), "");
    assert!(!path.contains(&server.token));
    has(&server.get(&path, &[]).head, &["303", &format!("/w/{id}?token={}&version=1", server.token)]);
    assert_eq!(server.get(&path, &[]).status, 401);
}

#[test]
fn a_builder_cannot_start_it() {
    let (env, id) = with_example();
    let builder = format!("'{}' review {id} --no-open >\"$ROOT/said\" 2>&1", env!("CARGO_BIN_EXE_ptln"));
    env.ptln(["work", "--cmd", &builder, "--no-review", "Try"]).expect_exit(1);
    has(&env.read(env.path("said")), &["Only a person may"]);
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let (env, id) = with_example();
    let big = "<p>".repeat(1 << 20);
    for (content, says) in [(&b""[..], "not HTML"), (b"\xff\xfe<\0", "UTF-8"), (big.as_bytes(), "2 MiB")] {
        env.write(env.path("bad.html"), content);
        env.ptln(["review", &id, "--publish", "../bad.html"]).expect_exit(2).expect_text(says);
        env.ptln(["review", "--file", "../bad.html"]).expect_exit(2).expect_text(says);
    }
    env.ptln(["review", &id, "--version", "2"]).expect_exit(2).expect_text("the latest is 1");

    let server = Server::start(&env, &[&id]);
    server.mark(&id, "question", "Which?");
    let before = server.view(&id);
    for (markup, says) in [
        (mark("scope", " \n"), "from 1 to 2000"),
        (mark("scope", &"é".repeat(2001)), "from 1 to 2000"),
        (mark("wish", "A pony"), "unknown variant"),
        (with(mark("scope", "A"), json!({"version": 2})), "no version 2"),
        (with(mark("scope", "A"), json!({"shape": {"kind": "arrow", "points": []}})), "0 points"),
        (json!({"do": "resolve", "mark": 1}), "by answering"),
        (json!({"do": "reopen", "mark": 2}), "no mark 2"),
        (json!({"do": "accept", "version": 0}), "no version 0"),
    ] {
        has(&server.post(&id, "markup", markup).body, &[says]);
    }
    assert_eq!(server.view(&id), before);

    publish(&env, &id, &format!("\u{feff}{}", PAGE.replace('\n', "\r\n")));
    assert_eq!(server.api("GET", &format!("/{id}/versions/2"), "").body, PAGE);
}
