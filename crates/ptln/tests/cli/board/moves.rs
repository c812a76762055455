use super::*;

/// A run of two tasks in the background, whose first builder waits for the file `go`.
fn building(env: &TestEnv) -> [String; 2] {
    env.worklist(2);
    let cards =
        names(&env.crank(&format!("{BUILD}; {}", waiting("started")), &["--detach"]).expect_exit(0).json());
    env.wait_for_file("started");
    cards
}

fn rescued(env: &TestEnv, path: &str) -> String {
    let refs = env.git(["for-each-ref", "--format=%(refname)", "refs/partyline/rescue"]);
    env.git(["show", &format!("{}:{path}", refs.lines().next().expect("a rescue ref"))])
}

#[test]
fn a_container_starts_whole_and_a_planned_task_can_be_deleted() {
    let env = planned_project();
    let (letters, lone) = (file(&env, &letters()), file(&env, &creating("z", &[])));
    assert_eq!(moves(&env.card(&lone)), "start delete");
    env.board(&["move", &lone, "accept"]).expect_exit(2).expect_text("Its moves are start, delete");
    assert_eq!(env.make(&lone, "delete"), "gone");
    env.make(&letters, "start");
    assert_eq!(titles(&env, "review"), ["Create c.txt", "Create b.txt", "Create a.txt"]);
    assert!(titles(&env, "backlog").is_empty());
}

#[test]
fn a_run_pauses_resumes_stops_and_carries_on() {
    let env = project();
    let [first, second] = building(&env);
    assert_eq!(moves(&env.card(&first)), "pause cancel restart backlog discard");
    assert_eq!([env.standing(&first), env.standing(&second)], ["building: building", "backlog: queued"]);
    assert_eq!(env.make(&first, "pause"), "building: paused");
    env.board(&["move", &first, "resume"]).expect_exit(0);
    assert_eq!(env.standing(&first), "building: building");

    assert_eq!(env.make(&first, "cancel"), "blocked: stopped");
    assert_eq!((titles(&env, "blocked"), titles(&env, "building").len()), (vec!["task 1".to_owned()], 0));
    env.write(env.path("go"), "");
    assert_eq!([env.make(&first, "continue-run"), env.standing(&second)], ["review: done"; 2]);
}

#[test]
fn a_task_whose_owner_has_died_is_interrupted() {
    let env = project();
    env.worklist(1);
    let owner = env.start(crank_args(&format!("{BUILD}; {}", waiting("started")), &[]));
    env.wait_for_file("started");
    owner.signal("KILL");
    owner.finish();
    let [card] = names(&env.runs(&["show"]).json());
    assert_eq!((env.standing(&card), titles(&env, "blocked").len()), ("blocked: interrupted".into(), 1));
    env.write(env.path("go"), "");
    assert_eq!(env.make(&card, "continue-run"), "review: done");
}

#[test]
fn a_failed_task_cannot_be_accepted_and_continuing_it_carries_its_chain_on() {
    let env = project();
    env.worklist(2);
    let builder = format!(r#"[ -e "$ROOT/go" ] || exit 1; {BUILD}"#);
    let [first, second] = names(&env.crank(&builder, &["--branch", "chain"]).expect_exit(1).json());
    assert_eq!(moves(&env.card(&first)), "continue restart backlog discard");
    env.board(&["accept", &first]).expect_exit(2).expect_text("it is failed");
    assert_eq!(env.make(&first, "continue"), "blocked: failed");
    env.write(env.path("go"), "");
    assert_eq!([env.make(&first, "continue"), env.standing(&second)], ["review: done"; 2]);

    assert_eq!(
        (env.make(&second, "accept"), on_main(&env)),
        ("accepted: waiting to land".into(), String::new())
    );
    env.make(&first, "accept");
    assert_eq!(on_main(&env), "task-1.txt task-2.txt");
}

#[test]
fn restart_builds_from_the_base_and_keeps_the_old_work() {
    let env = project();
    let card = worked(&env, r#"echo turn >>"$ROOT/turns"; wc -l <"$ROOT/turns" | tr -d ' ' >>a.txt"#, &[], 0);
    assert_eq!(env.make(&card, "restart"), "review: done");
    assert_eq!(env.git(["show", &format!("{}:a.txt", text(&env.card(&card)["commit"]))]).trim(), "2");
    assert_eq!(rescued(&env, "a.txt").trim(), "1");
}

#[test]
fn restart_is_refused_under_a_task_that_is_built_on_it() {
    let (env, [a, _, c]) = built_letters();
    for chosen in ["restart", "backlog", "discard"] {
        env.board(&["move", &a, chosen]).expect_exit(2).expect_text(&format!("Card {c} builds on that one"));
    }
    assert_eq!(env.make(&c, "restart"), "review: done");
}

#[test]
fn a_running_task_goes_to_the_backlog_as_a_draft_and_its_run_carries_on() {
    let env = project();
    let [first, second] = building(&env);
    env.board(&["move", &first, "backlog"]).expect_exit(0).expect_text("as draft");
    env.wait_for_card(&second, "building: building");
    env.write(env.path("go"), "");
    env.wait_for_card(&second, "review: done");
    assert_eq!(
        (titles(&env, "backlog"), rescued(&env, "task-1.txt").trim()),
        (vec!["task 1".to_owned()], "work")
    );

    let draft = env.board(&["--json"]).json()["columns"][0]["cards"][0].take();
    assert_eq!(moves(&draft), "plan delete");
    env.board(&["move", text(&draft["id"]), "plan"]).expect_exit(2).expect_text("ptln plan --resume");
    assert_eq!(env.make(text(&draft["id"]), "delete"), "gone");
}

#[test]
fn a_promoted_task_takes_what_waits_for_it_back_to_the_backlog() {
    let env = planned_project();
    env.ptln(["settings", "set", "review-cmd", REJECT]).expect_exit(0);
    let id = file(&env, &letters());
    for chosen in ["backlog", "discard"] {
        let [a] = names(&build(&env, &id, 4));
        env.make(&a, chosen);
        assert_eq!(titles(&env, "backlog"), ["Create a.txt", "Create b.txt", "Create c.txt"]);
        assert!(titles(&env, "blocked").is_empty());
    }
}

#[test]
fn discard_removes_an_item_that_nothing_needs() {
    let (env, [.., c]) = built_letters();
    env.make(&c, "discard");
    assert_eq!((titles(&env, "review").len(), titles(&env, "backlog").len()), (2, 0));
    assert!(!env.ptln(["plan", "ls"]).stdout.contains("c.txt"));
    assert_eq!(rescued(&env, "c.txt").trim(), "made");
}

#[test]
fn restarting_a_running_task_leaves_the_rest_of_its_run_going() {
    let env = project();
    let [first, second] = building(&env);
    env.board(&["move", &first, "restart"]).expect_exit(0);
    wait_until("a second builder", || lines_in(&env, "built") == 2);
    env.write(env.path("go"), "");
    env.wait_for_card(&second, "review: done");
    assert_eq!([env.standing(&first), env.read("built")], ["review: done", "1\n1\n2\n"]);
}
