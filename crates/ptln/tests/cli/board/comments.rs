use super::*;

/// Keeps its last prompt, and changes something each time.
const REVISE: &str = r#"cat >"$ROOT/prompt"; echo turn >>"$ROOT/turns"; echo "line $$" >>a.txt"#;

#[test]
fn a_comment_on_a_line_goes_back_to_the_builder_and_the_reviewer() {
    let env = project();
    let reviewer = format!(r#"cat >"$ROOT/review"; {APPROVE}"#);
    let [card] = names(&env.reviewed_work(REVISE, &reviewer, &[]).expect_exit(0).json());
    let before = env.card(&card)["commit"].take();
    let line = env.git(["show", &format!("{}:a.txt", text(&before))]);
    env.board(&["comment", &card, "x", "--on", "a.txt:2"]).expect_exit(2).expect_text("no line 2 in a.txt");
    env.board(&["comment", &card, " \n"]).expect_exit(2).expect_text("from 1 character");

    env.board(&["comment", &card, "Say it in French", "--on", "a.txt:1", "--wait"]).expect_exit(0);
    let said = format!("On a.txt:1\n> {}\nSay it in French", line.trim());
    assert!(
        env.read("prompt").contains(&said) && env.read("review").contains(&said),
        "{}",
        env.read("prompt")
    );
    let detail = env.board(&["show", &card, "--json"]).json();
    assert_eq!((standing(&detail["card"]), &detail["comments"]), ("review: done".into(), &[said].into()));
    assert_ne!(detail["card"]["commit"], before);
    assert_eq!(lines_in(&env, "turns"), 2);
}

#[test]
fn a_comment_on_a_running_task_reaches_its_builder_before_it_can_land() {
    let env = project();
    let builder = format!("{REVISE}; {}", waiting("started"));
    let card = worked(&env, &builder, &["--detach", "--land"], 0);
    env.wait_for_file("started");
    for comment in ["First thought", "Second thought"] {
        env.board(&["comment", &card, comment]).expect_exit(0).expect_text("before the task ends");
    }
    env.board(&["accept", &card]).expect_exit(2).expect_text("it is building");
    env.write(env.path("go"), "");
    env.wait_for_card(&card, "accepted: landed");
    assert!(env.read("prompt").contains("First thought\n\nSecond thought"), "{}", env.read("prompt"));
    assert_eq!((lines_in(&env, "turns"), lines_in(&env, "my repo/a.txt")), (2, 2));
}

#[test]
fn a_comment_on_a_queued_task_is_in_its_first_prompt() {
    let env = project();
    env.worklist(2);
    let [_, queued] = names(&env.crank(REVISE, &["--max", "1"]).json());
    env.board(&["comment", &queued, "Mind the gap", "--wait"]).expect_exit(0);
    assert_eq!(env.make(&queued, "continue-run"), "review: done");
    assert!(env.read("prompt").contains("Mind the gap"));
    assert_eq!(lines_in(&env, "turns"), 2);
}

#[test]
fn a_comment_stays_with_a_planned_task_and_goes_back_to_the_backlog_with_it() {
    let env = planned_project();
    env.ptln(["settings", "set", "cmd", REVISE]).expect_exit(0);
    let id = file(&env, &creating("a", &[]));
    env.board(&["comment", &id, "While planned"]).expect_exit(0);
    assert_eq!(env.make(&id, "start"), "review: done");
    env.board(&["comment", &id, "While in review", "--wait"]).expect_exit(0);
    env.make(&id, "backlog");
    assert_eq!(env.make(&id, "start"), "review: done");
    assert!(env.read("prompt").contains("- While planned\n- While in review"), "{}", env.read("prompt"));
}

#[test]
fn a_comment_takes_back_an_acceptance_and_what_builds_on_it_still_lands() {
    let (env, [a, b, _]) = built_letters();
    assert_eq!(env.make(&b, "accept"), "accepted: waiting to land");
    env.board(&["comment", &b, "Once more", "--wait"]).expect_exit(0);
    assert_eq!((env.make(&a, "accept"), on_main(&env)), ("accepted: landed".into(), "a.txt".into()));
    assert_eq!(env.standing(&b), "review: done");
    env.board(&["comment", &a, "Too late"]).expect_exit(2).expect_text("has landed");
}

#[test]
fn a_queued_task_waits_again_for_a_prerequisite_that_goes_back_to_its_builder() {
    let env = project();
    env.write(env.path("tasks.txt"), "one\ntwo\nthree\nfour (after 1)\n");
    let builder = r#"n=$PARTYLINE_TASK_INDEX; [ -e "$ROOT/at-$n" ] && n=again; echo >"$ROOT/at-$n"; echo $n >$n.txt
        case $n in 2|3|again) until [ -e "$ROOT/go-$n" ]; do sleep 0.05; done; esac"#;
    let [one, _, three, four] =
        names(&env.crank(builder, &["--detach", "--workers", "2"]).expect_exit(0).json());
    env.wait_for_file("at-3");
    env.board(&["comment", &one, "Once more"]).expect_exit(0);
    env.write(env.path("go-2"), "");
    env.wait_for_file("at-again");
    env.write(env.path("go-3"), "");
    env.wait_for_card(&three, "review: done");
    env.write(env.path("go-again"), "");
    env.wait_for_card(&four, "review: done");
    assert_eq!(env.files_on(&env.card(&four)["commit"]), ["1.txt", "4.txt", "README.md", "again.txt"]);
}

#[test]
fn a_comment_on_a_started_feature_reaches_each_task_that_has_not_ended() {
    let env = planned_project();
    let builder = format!(
        r#"cat >"$ROOT/prompt-$PARTYLINE_TASK_INDEX"; {BUILD}; touch a.txt; [ ! -e task-2.txt ] || touch b.txt; {}"#,
        waiting("started")
    );
    env.ptln(["settings", "set", "cmd", &builder]).expect_exit(0);
    let id = file(&env, &feature([creating("a", &[]), creating("b", &["a"])]));
    env.board(&["move", &id, "start"]).expect_exit(0);
    env.wait_for_file("started");
    env.board(&["comment", &id, "For all of it"]).expect_exit(0);
    env.write(env.path("go"), "");
    env.wait_for_card(&id, "review: started");
    assert!(["prompt-1", "prompt-2"].iter().all(|name| env.read(name).contains("For all of it")));
}

#[test]
fn a_dependent_says_that_its_prerequisite_has_changed_and_its_next_round_has_that() {
    let env = project();
    env.write(env.path("tasks.txt"), "one\ntwo (after 1)\n");
    let builder = r#"n=$PARTYLINE_TASK_INDEX; echo round >>$n.txt; cp 1.txt "$ROOT/seen-$n""#;
    let [one, two] = names(&env.crank(builder, &[]).expect_exit(0).json());
    assert!(env.card(&two)["note"].is_null());
    env.board(&["comment", &one, "More", "--wait"]).expect_exit(0);
    assert!(text(&env.card(&two)["note"]).starts_with(&format!("{one} has changed")));

    env.board(&["comment", &two, "Use that", "--wait"]).expect_exit(0);
    assert_eq!((lines_in(&env, "seen-2"), env.card(&two)["note"].take()), (2, Value::Null));
    assert!(!env.board(&["show", &two, "--diff"]).expect_text("2.txt").stdout.contains("1.txt"));
    env.make(&one, "accept");
    assert_eq!(env.make(&two, "accept"), "accepted: landed");
}
