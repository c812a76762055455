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
    assert_eq!(titles(&env, "review"), ["Create a.txt", "Create b.txt", "Create c.txt"]);
    assert_eq!([env.standing(&letters), moves(&env.card(&letters))], ["review: started", ""]);
    env.board(&["comment", &letters, "Late"]).expect_exit(2).expect_text("All its tasks have ended");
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
    env.board(&["comment", &first, "Later"]).expect_exit(0).expect_text("Nothing is running it");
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
    let refusal = env.board(&["move", &first, "restart"]).expect_exit(2);
    assert!(refusal.stderr.contains("backlog first") && !refusal.stderr.contains("comment"));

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

#[test]
fn a_task_whose_round_came_to_nothing_is_still_built_on() {
    let env = project();
    env.write(env.path("tasks.txt"), "one\ntwo (after 1)\n");
    let builder = format!(r#"if [ -e "$ROOT/undo" ]; then rm task-1.txt; else {BUILD}; fi"#);
    let [one, two] = names(&env.crank(&builder, &[]).expect_exit(0).json());
    env.write(env.path("undo"), "");
    env.board(&["comment", &one, "Undo it", "--wait"]).expect_exit(4).expect_text("nothing was changed");
    for chosen in ["restart", "backlog", "discard"] {
        env.board(&["move", &one, chosen]).expect_exit(2).expect_text(&format!("Card {two} builds on"));
    }
    env.runs(&["discard", &one]).expect_exit(2).expect_text("Task 2 builds on");
}

#[test]
fn discard_says_whether_the_item_stays() {
    for (after, stays) in [(&["a"][..], true), (&[], false)] {
        let env = planned_project();
        env.ptln(["settings", "set", "review-cmd", REJECT]).expect_exit(0);
        let [a] = names(&build(&env, &file(&env, &feature([creating("a", &[]), creating("b", after)])), 4));
        let said = env.board(&["move", &a, "discard", "--wait"]).expect_exit(0).stdout;
        let is_planned = titles(&env, "backlog").contains(&"Create a.txt".to_owned());
        assert_eq!([said.contains("stays planned"), is_planned], [stays; 2], "{said}");
    }
}

#[test]
fn a_cancelled_task_stays_so_while_another_has_a_round_and_is_discarded() {
    let env = project();
    env.worklist(2);
    let builder = format!(
        r#"{BUILD}; if [ $PARTYLINE_TASK_INDEX = 2 ]; then {}; elif [ -e "$ROOT/second" ]; then {}; fi"#,
        waiting("second"),
        waiting("again")
    );
    let [first, second] = names(&env.crank(&builder, &["--detach"]).expect_exit(0).json());
    env.wait_for_file("second");
    env.make(&second, "cancel");
    env.board(&["comment", &first, "More"]).expect_exit(0);
    env.wait_for_file("again");
    assert_eq!([titles(&env, "building"), titles(&env, "blocked")], [["task 1"], ["task 2"]]);
    env.board(&["move", &first, "discard"]).expect_exit(0);
    env.write(env.path("go"), "");
    env.wait_for_card(&first, "backlog: discarded");
    env.board(&["comment", &second, "Wait", "--wait"]).expect_exit(4);
    assert_eq!([env.standing(&second), env.read("built")], ["blocked: stopped", "1\n2\n1\n"]);
}

#[test]
fn restart_in_a_paused_run_builds_only_that_task() {
    let env = project();
    env.write(env.path("tasks.txt"), "one\ntwo (after 1)\n");
    let builder = format!("{BUILD}; {}", waiting("started"));
    let [one, two] = names(&env.crank(&builder, &["--detach"]).expect_exit(0).json());
    env.wait_for_file("started");
    env.make(&one, "pause");
    env.write(env.path("go"), "");
    assert_eq!([env.make(&one, "restart"), env.standing(&two)], ["review: done", "backlog: queued"]);
}

#[test]
fn a_card_at_a_limit_says_how_to_change_it_and_does_not_claim_to_carry_on() {
    let env = planned_project();
    let id = file(&env, &creating("a", &[]));
    env.ptln(["plan", "promote", &id, "--min-free-disk", "900TiB", "--wait"]);
    env.board(&["show", &id]).expect_text("over budget").expect_text("--min-free-disk");
    for chosen in ["continue-run", "restart"] {
        env.board(&["move", &id, chosen]).expect_exit(2).expect_text("ptln runs resume");
    }
    assert_eq!(env.make(&id, "backlog"), "backlog: planned");
}

#[test]
fn a_trial_that_the_cache_answers_clears_up_after_one_that_was_killed() {
    let env = planned_project();
    let mut slow = creating("b", &[]);
    let command = format!(r#"[ ! -e "$ROOT/slow" ] || {{ {}; }}; test -f b.txt"#, waiting("trying"));
    slow["acceptance_criteria"][0]["command"] = command.into();
    let slow = file(&env, &slow);
    env.commit(&[("base.txt", "moved\n")]);
    let known = file(&env, &creating("a", &[]));
    env.write(env.path("slow"), "");
    let start = env.start(["board", "move", &slow, "start"]);
    env.wait_for_file("trying");
    start.signal("KILL");
    start.finish();
    env.write(env.path("go"), "");
    assert!(env.git(["worktree", "list"]).contains("--gate-"));
    env.make(&known, "start");
    assert!(!env.git(["worktree", "list"]).contains("--gate-"));
}
