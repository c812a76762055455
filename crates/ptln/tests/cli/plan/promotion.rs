use ptln_testkit::wait_until;

use super::*;

fn built(env: &TestEnv) -> String {
    env.read(env.path("built"))
}

fn child(env: &TestEnv, at: usize) -> String {
    text(&listed(env)[at + 1]["id"]).to_owned()
}

#[test]
fn a_feature_is_a_chain_in_which_each_task_builds_on_the_last() {
    let env = planned_project();
    let id = file(&env, &feature(["a", "b", "c"].map(|name| creating(name, &[]))));
    let run = build(&env, &id, 0);
    assert_eq!(
        (column(&run, "verdict"), column(&run, "landed")),
        ("pass pass pass".into(), "false false false".into())
    );
    assert_eq!(built(&env), "a.txt:\nb.txt: a.txt\nc.txt: a.txt b.txt\n");
    let second = run["tasks"][1]["gate"].to_string();
    assert!(second.contains("test -f b.txt") && !second.contains("test -f a.txt"), "{second}");
    env.ptln(["plan", "promote", &id]).expect_exit(2).expect_text("promoted already");
    env.ptln(["plan", "rm", &id]).expect_exit(2).expect_text("has been promoted");
}

#[test]
fn a_chain_halts_at_a_task_that_misses_its_criteria() {
    let env = planned_project();
    let unmet =
        with(creating("b", &[]), json!({"acceptance_criteria": [{"command": "grep -q other b.txt"}]}));
    let id = file(&env, &feature([creating("a", &[]), unmet, creating("c", &[])]));
    let run =
        env.ptln(["plan", "promote", &id, "--wait", "--json", "--max-repairs", "0"]).expect_exit(4).json();
    assert_eq!(column(&run, "status"), "done blocked queued");

    env.ptln(["plan", "promote", &id]).expect_exit(2).expect_text("promoted already");
    let second = format!("{}/2", text(&run["run"]));
    env.runs(&["discard", &second]);
    env.runs(&["retry", &second]).expect_exit(2).expect_text("back to the backlog");
    env.ptln(["plan", "edit", &child(&env, 1), "--check", "test -f b.txt"]).expect_exit(0);
    build(&env, &id, 0);
    assert!(built(&env).ends_with("b.txt: a.txt\nc.txt: a.txt b.txt\n"), "{}", built(&env));
}

#[test]
fn a_chain_does_not_go_past_a_link_that_failed_by_itself() {
    let env = planned_project();
    let id = file(&env, &feature(["a", "b", "c"].map(|name| creating(name, &[]))));
    env.ptln(["plan", "promote", &child(&env, 0), "--wait", "--cmd", "true"]).expect_exit(1);
    env.ptln(["plan", "promote", &id]).expect_exit(2).expect_text("which is not done");
    env.ptln(["plan", "promote", &child(&env, 2), "--wait"]).expect_exit(0).expect_text("is built without");
}

#[test]
fn each_container_whose_parts_say_nothing_of_each_other_is_a_chain() {
    let env = planned_project();
    let [first, second] =
        [["a", "b"], ["c", "d"]].map(|names| feature(names.map(|name| creating(name, &[]))));
    let parts = [with(second, json!({"depends_on": "first"})), with(first, json!({"key": "first"}))];
    let id = file(&env, &json!({"title": "Alphabet", "children": parts}));
    let (second, c) = (child(&env, 0), child(&env, 1));
    env.ptln(["plan", "add", "Create e.txt", "--check", "test -f e.txt", "--parent", &second, "--after", &c])
        .expect_exit(0);
    build(&env, &id, 0);
    assert_eq!(
        built(&env).lines().map(|line| line.matches(".txt").count()).collect::<Vec<_>>(),
        [1, 2, 3, 4, 5]
    );
}

#[test]
fn one_command_cannot_prove_two_links_of_a_chain() {
    let env = planned_project();
    let same = with(creating("c", &[]), json!({"acceptance_criteria": [{"command": "test -f a.txt"}]}));
    let id = file(&env, &feature([creating("a", &[]), creating("b", &[]), same]));
    env.ptln(["plan", "promote", &id]).expect_exit(2).expect_text("will pass before it begins");
}

#[test]
fn independent_tasks_run_at_once_and_a_dependent_one_has_them_all() {
    let env = planned_project();
    // Neither of the first two can end until the other has begun.
    let meet = r#"touch "$ROOT/began-$PARTYLINE_TASK_INDEX"
        until [ -e "$ROOT/began-1" ] && [ -e "$ROOT/began-2" ]; do sleep 0.02; done"#;
    env.ptln(["settings", "set", "cmd", &format!("{meet}\n{MAKE}")]).expect_exit(0);
    let id = file(&env, &feature([creating("c", &["a", "b"]), creating("a", &[]), creating("b", &[])]));
    build(&env, &id, 0);
    assert_eq!(built(&env).lines().map(str::len).collect::<Vec<_>>(), [6, 6, 18]);
    assert!(built(&env).ends_with("c.txt: a.txt b.txt\n"));
}

#[test]
fn a_task_that_starts_later_still_builds_on_its_prerequisites() {
    let env = planned_project();
    file(&env, &feature([creating("a", &[]), creating("b", &[]), creating("c", &["a", "b"])]));
    let [a, b, c] = [0, 1, 2].map(|at| child(&env, at));
    env.ptln(["plan", "promote", &c]).expect_exit(2).expect_text("has not been promoted");
    let (first, second) = (build(&env, &a, 0), build(&env, &b, 0));
    env.ptln(["plan", "promote", &c]).expect_exit(2).expect_text("is not in the base yet");
    env.ptln(["land", text(&second["run"])]).expect_exit(0);

    let joined = build(&env, &c, 0);
    assert_eq!(built(&env), "a.txt:\nb.txt:\nc.txt: a.txt b.txt\n");
    assert!(
        joined["run"] == first["run"] && joined["tasks"][1]["gate"].to_string().contains("test -f c.txt")
    );
    env.ptln(["land"]).expect_exit(0);
    assert_eq!(env.sh("ls *.txt"), "a.txt\nb.txt\nc.txt");
    env.ptln(["log", "verify", text(&first["run"])]).expect_exit(0);
}

#[test]
fn the_rest_of_a_chain_carries_on_from_a_task_that_started_by_itself() {
    let env = planned_project();
    let whole = json!({"acceptance_criteria": [{"command": "cat a.txt"}]});
    let id = file(&env, &with(feature(["a", "b"].map(|name| creating(name, &[]))), whole));
    assert!(!build(&env, &child(&env, 0), 0).to_string().contains("cat a.txt"));
    assert!(build(&env, &id, 0)["tasks"][1]["gate"].to_string().contains("cat a.txt"));
    assert_eq!(built(&env), "a.txt:\nb.txt: a.txt\n");
}

#[test]
fn a_features_own_criteria_hold_for_the_whole_of_it() {
    for (command, exit, statuses) in
        [("test -f a.txt", 0, "done done done"), ("test -f z.txt", 4, "done done blocked")]
    {
        let env = planned_project();
        let criteria = json!([{"command": format!("{command} || false")}, {"command": "test -f README.md", "direction": "guard"}]);
        let tasks = [creating("a", &[]), creating("b", &[]), creating("c", &["b"])];
        let id = file(&env, &with(feature(tasks), json!({"acceptance_criteria": criteria})));
        let run = env
            .ptln(["plan", "promote", &id, "--wait", "--json", "--max-repairs", "0"])
            .expect_exit(exit)
            .json();
        assert_eq!(column(&run, "status"), statuses);
        assert!(built(&env).ends_with("c.txt: a.txt b.txt\n"), "{}", built(&env));
        assert!(run["tasks"][0]["gate"].to_string().contains("test -f README.md"), "{run}");
    }
}

#[test]
fn the_gate_is_applied_again_at_the_start() {
    let env = planned_project();
    let id = file(&env, &creating("a", &[]));
    env.commit(&[("a.txt", "by hand")]);
    env.ptln(["plan", "promote", &id])
        .expect_exit(2)
        .expect_text("already passes")
        .expect_text("Nothing has started");
    assert_eq!((env.runs(&["ls"]).json(), listed(&env)[0]["status"].take()), (json!([]), json!("planned")));
}

#[test]
fn the_builder_is_told_what_was_decided() {
    let env = planned_project();
    env.ptln(["settings", "set", "cmd", r#"cat >"$ROOT/prompt"; touch a.txt"#]).expect_exit(0);
    let task = with(creating("a", &[]), json!({"title": "Create a.txt (after 7)"}));
    let background = json!({
        "document": "For the sign.",
        "open_questions": [{"question": "Which case?", "answer": "Lower"}],
        "assumptions": ["ASCII will do"],
    });
    build(&env, &file(&env, &with(feature([task]), background)), 0);
    let prompt = env.read(env.path("prompt"));
    for told in [
        "any line of text",
        "For the sign.",
        "Which case? → Lower",
        "ASCII will do",
        "`test -f a.txt` must pass",
    ] {
        assert!(prompt.contains(told), "{told}: {prompt}");
    }
}

#[test]
fn the_worker_outlives_the_terminal_and_an_item_starts_once() {
    let env = planned_project();
    env.ptln(["settings", "set", "cmd", &format!("{}\n{MAKE}", waiting("builder"))]).expect_exit(0);
    let id = file(&env, &creating("a", &[]));
    let rival = env.start(["plan", "promote", &id]);
    let mut exits = [env.terminal(["plan", "promote", &id]).finish(), rival.finish().code];
    exits.sort();
    assert_eq!(exits, [0, 2]);
    env.wait_for_file("builder");
    env.write(env.path("go"), "");
    wait_until("the run to end", || env.runs(&["ls"]).json()[0]["status"] == "done");
    assert_eq!(built(&env), "a.txt:\n");
}

#[test]
fn a_builder_cannot_file_approve_or_promote() {
    let env = planned_project();
    let (id, ptln) = (file(&env, &creating("a", &[])), env!("CARGO_BIN_EXE_ptln"));
    let tries = [
        "add 'Create b.txt' --check false".to_owned(),
        format!("promote {id}"),
        format!("approve {id}"),
        format!("rm {id}"),
    ];
    let tries = tries.map(|it| format!("'{ptln}' plan {it} >>said 2>&1; echo $? >>exits"));
    let done = task(env.work(&tries.join("\n"), &[]), 0);
    assert_eq!(env.git(["show", &format!("{}:exits", text(&done["branch"]))]), "2\n2\n2\n2");
    assert_eq!(
        env.git(["show", &format!("{}:said", text(&done["branch"]))]).matches("Only a person").count(),
        4
    );
    assert_eq!(
        (listed(&env).as_array().unwrap().len(), listed(&env)[0]["status"].take()),
        (1, json!("planned"))
    );
}

#[test]
fn what_a_prerequisite_has_dropped_does_not_land_by_way_of_its_dependent() {
    let env = planned_project();
    let first = r#"if [ $PARTYLINE_TASK_INDEX = 2 ]; then touch b.txt
        elif [ -e key.pem ]; then git rm -q key.pem; git commit -q --amend --no-edit
        else echo secret >key.pem; touch a.txt; fi"#;
    env.ptln(["settings", "set", "cmd", first]).expect_exit(0);
    let run = build(&env, &file(&env, &feature(["a", "b"].map(|name| creating(name, &[])))), 0);
    env.runs(&["retry", &format!("{}/1", text(&run["run"])), "--note", "Take the key out"]).expect_exit(0);

    env.ptln(["land"]).expect_exit(4).expect_text("has since dropped");
    assert_eq!(
        (env.sh("ls *.txt"), env.git(["log", "--oneline", "main", "--", "key.pem"])),
        ("a.txt".into(), "".into())
    );
}

#[test]
fn what_a_hosted_agent_files_from_its_shell_is_an_agents() {
    let mut env = crate::hosted::machine();
    env.set_var("PTLN", env!("CARGO_BIN_EXE_ptln"));
    let terminal = env.terminal(["new"]);
    terminal.wait_for("ready in");
    terminal.send("\"$PTLN\" plan add 'Create a.txt' --check 'test -f a.txt'\r");
    terminal.wait_for("Unproven");
    let id = text(&listed(&env)[0]["id"]).to_owned();
    terminal.send(format!("clear; \"$PTLN\" plan promote {id} --allow-bash\r"));
    terminal.wait_for("Only a person");
    assert_eq!(json!([listed(&env)[0]["author"], listed(&env)[0]["status"]]), json!(["agent", "planned"]));
}
