use super::*;

fn checked_by(criteria: Value) -> Value {
    with(creating("a", &[]), json!({"acceptance_criteria": criteria}))
}

#[test]
fn a_tree_is_filed_with_its_scores_and_nothing_starts() {
    let env = planned_project();
    let thin =
        with(creating("b", &["a"]), json!({"document": "", "readiness": 2, "readiness_note": "a guess"}));
    let questions = json!([{"question": "Which letters?", "answer": "The first two"}]);
    let epic = json!({"title": "Alphabet", "children": [feature([creating("a", &[]), thin])], "open_questions": questions});
    let filed = add(&env, &epic).expect_exit(0).json();
    let (letters, id) = (&filed["children"][0], text(&filed["id"]));
    let [a, b] = [0, 1].map(|at| &letters["children"][at]);
    assert_eq!([&filed, letters, a].map(|it| text(&it["kind"])), ["epic", "feature", "task"]);
    assert_eq!([&filed, a, b].map(|it| it["readiness"].as_u64().unwrap()), [2, 5, 2]);
    assert_eq!(b["readiness_reasons"], json!(["its document says little", "its author gives it 2: a guess"]));
    assert_eq!((&b["depends_on"], &filed["started"]), (&json!([a["id"]]), &json!(false)));
    assert_eq!((env.runs(&["ls"]).json(), env.git(["branch"])), (json!([]), "* main".to_owned()));

    env.ptln(["plan", "show", &id[..8]])
        .expect_text("Which letters? → The first two")
        .expect_text("After: \"Create a.txt\"");
    assert_eq!(env.ptln(["plan", "ls", "B.TXT", "--json"]).json()[0]["id"], b["id"]);
    assert_eq!(env.ptln(["plan", "ls", "%", "--json"]).json(), json!([]));
    env.ptln(["plan", "rm", text(&a["id"])]).expect_exit(2).expect_text("is needed by");
    assert_eq!(listed(&env).as_array().unwrap().len(), 4);
    env.ptln(["plan", "rm", id]).expect_exit(0).expect_text("and its 3 parts");
    assert_eq!(listed(&env), json!([]));
}

#[test]
fn what_is_missing_is_named_and_nothing_is_stored() {
    let env = planned_project();
    let task = |fields| with(creating("a", &[]), fields);
    let guard = |command| json!([{"command": "test -f a.txt"}, {"command": command, "direction": "guard"}]);
    for (item, said) in [
        (task(json!({"title": "Make it better", "document": "People want that."})), "names no target"),
        (task(json!({"title": " "})), "has no title"),
        (checked_by(json!([])), "no acceptance criteria"),
        (checked_by(json!(["It reads well"])), "no executable check"),
        (checked_by(json!([{"command": "true", "direction": "guard"}])), "all guards"),
        (task(json!({"open_questions": ["Which letter?"]})), "open question 1 is unanswered: Which letter?"),
        (feature([task(json!({"open_questions": [{"question": "Why?", "answer": " "}]}))]), "Why?"),
        (task(json!({"open_question": ["Which letter?"]})), "unknown field `open_question`"),
        (task(json!({"document": "é".repeat(4000)})), "over the 4000"),
        (checked_by(json!([{"command": "test -f README.md"}])), "already passes"),
        (checked_by(guard("exit 3")), "on the base exited with 3"),
        (checked_by(json!([{"command": "no-such-tool a.txt"}])), "`no-such-tool`: command not found"),
        (
            checked_by(json!([{"command": "cd . && no-such-tool | grep a"}])),
            "`no-such-tool`: command not found",
        ),
        (checked_by(json!([{"command": "./chekc.sh"}])), "`./chekc.sh`: command not found"),
        (checked_by(json!([{"command": "test -f 'a.txt"}])), "the shell cannot read it"),
        (feature([creating("a", &["c"]), creating("b", &["a"]), creating("c", &["2"])]), "in a cycle"),
        (feature([creating("a", &["a"])]), "in a cycle"),
        (feature([creating("a", &["z"])]), "depends on `z`"),
        (json!({"title": "Empty", "kind": "feature"}), "has no tasks"),
        (with(feature([creating("a", &[])]), json!({"kind": "task"})), "cannot be part of a task"),
        (feature([feature([feature([creating("a", &[])])])]), "three levels at most"),
    ] {
        add(&env, &item).expect_exit(2).expect_text(said);
    }
    let vague = json!({"title": "Improve things", "open_questions": ["Which?"]});
    add(&env, &vague).expect_text("Which?").expect_text("no target").expect_text("no acceptance criteria");
    env.write(env.path("twice.json"), creating("a", &[]).to_string().replacen('{', r#"{"title":"x","#, 1));
    env.ptln(["plan", "add", "--file", "../twice.json"])
        .expect_exit(2)
        .expect_text("duplicate field `title`");
    let asking = |name, answer| {
        with(creating(name, &[]), json!({"open_questions": [{"question": "Why?", "answer": answer}]}))
    };
    add(&env, &feature([asking("a", "Because"), asking("b", "TBD")]))
        .expect_exit(2)
        .expect_text("b.txt\": Why?");
    assert_eq!(listed(&env), json!([]));
    assert!(!env.home().join(".partyline/approved").exists());
}

#[test]
fn commands_are_tried_on_a_clean_base_and_not_in_the_checkout() {
    let env = planned_project();
    env.write("a.txt", "not committed");
    file(&env, &checked_by(json!([{"command": "touch left; test -f a.txt"}])));
    assert_eq!(env.git(["status", "--short"]), "?? a.txt");

    let script = json!({"title": "Add check.sh", "acceptance_criteria": [{"command": "./check.sh"}]});
    file(&env, &script);
    let guarded = json!([{"command": "test -f c.txt"}, {"command": "test -s b.txt", "direction": "guard"}]);
    let second = with(creating("c", &[]), json!({"acceptance_criteria": guarded}));
    add(&env, &feature([creating("b", &[]), second]))
        .expect_exit(0)
        .expect_text("tasks before it must make it pass");
}

#[test]
fn a_pinned_test_and_the_same_work_twice_are_warned_of() {
    let env = planned_project();
    let first = file(&env, &creating("a", &[]));
    let again = add(&env, &checked_by(json!([{"command": "sh tests/letters.sh"}]))).expect_exit(0).json();
    assert!(text(&again["warnings"][0]).contains("pins `tests/letters.sh`"), "{again}");
    assert_eq!(again["overlaps"], json!([{"id": first, "title": "Create a.txt"}]));
    assert_eq!(add(&env, &creating("b", &[])).json()["overlaps"], json!([]));
}

#[test]
fn flags_file_and_edit_through_the_same_gate() {
    let env = planned_project();
    let letters = file(&env, &feature([creating("a", &[])]));
    let args = [
        "plan",
        "add",
        "Create b.txt \x1b]0;x\x07",
        "--check",
        "test -f b.txt",
        "--guard",
        "test -d .",
        "--parent",
        &letters[..8],
    ];
    let said = env.ptln(args).expect_exit(0).expect_text("Nothing has started");
    assert!(!said.stdout.contains('\x1b'), "{said}");
    let b = listed(&env)[2].take();
    let edit = |flags: &[&str]| env.ptln([&["plan", "edit", text(&b["id"])], flags].concat());
    assert_eq!(b["parent"], letters);

    edit(&["--check", "true"]).expect_exit(2).expect_text("already passes");
    edit(&["--title", "Something"]).expect_exit(2).expect_text("no target");
    assert_eq!(listed(&env)[2], b);
    edit(&["--title", "Create c.txt", "--check", "test -f c.txt"]).expect_exit(0);
    assert_eq!(listed(&env)[0]["readiness"], 4);
    assert_eq!(listed(&env)[2]["acceptance_criteria"][1]["command"], "test -d .");
    build(&env, &letters, 0);
    assert_eq!(env.read(env.path("built")), "a.txt:\nc.txt: a.txt\n");
}

#[test]
fn a_file_is_read_however_an_editor_saved_it() {
    let env = planned_project();
    let item = with(creating("a", &[]), json!({"kind": "Task", "open_questions": null, "children": []}));
    env.write(env.path("item.json"), format!("\u{feff}\n{item:#}\n\n").replace('\n', "\r\n"));
    env.ptln(["plan", "add", "--file", "../item.json"]).expect_exit(0);
    env.write(env.path("item.json"), &item.to_string()[..30]);
    env.ptln(["plan", "add", "--file", "../item.json"]).expect_exit(2).expect_text("it is not JSON");
}
