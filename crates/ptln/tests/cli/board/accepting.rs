use super::*;

#[test]
fn dependent_tasks_land_in_order_however_they_are_accepted() {
    for order in [[0, 1, 2], [2, 1, 0], [1, 0, 2], [2, 0, 1]] {
        let (env, cards) = built_letters();
        for (step, &at) in order.iter().enumerate() {
            env.board(&["accept", &cards[at], "--wait"]).expect_exit(0);
            let landed = (0..3).take_while(|at| order[..=step].contains(at)).count();
            assert_eq!(
                on_main(&env),
                ["a.txt", "b.txt", "c.txt"][..landed].join(" "),
                "{order:?}, step {step}"
            );
        }
        assert_eq!(cards.each_ref().map(|card| env.standing(card)), ["accepted: landed"; 3]);
        env.ptln(["log", "verify", &cards[0][..8]]).expect_exit(0);
    }
}

#[test]
fn accepts_that_are_made_at_once_all_land() {
    let (env, cards) = built_letters();
    let accepts = cards.each_ref().map(|card| env.start(["board", "accept", card, "--wait"]));
    accepts.into_iter().for_each(|accept| drop(accept.finish().expect_exit(0)));
    cards.iter().for_each(|card| env.wait_for_card(card, "accepted: landed"));
    assert_eq!(on_main(&env), "a.txt b.txt c.txt");
}

#[test]
fn a_dependent_says_what_it_waits_for_and_brings_only_what_was_accepted() {
    let (env, [a, b, _]) = built_letters();
    env.board(&["accept", &b, "--wait"]).expect_text(&format!("It will land once you accept {a}"));
    assert_eq!(env.card(&b)["note"], format!("it builds on {a}, which nobody has accepted"));
    assert_eq!((env.make(&b, "land"), on_main(&env)), ("accepted: waiting to land".into(), String::new()));

    env.runs(&["accept", &a]).expect_exit(0);
    assert_eq!((env.standing(&a), on_main(&env)), ("accepted: accepted".into(), String::new()));
    assert_eq!((env.make(&b, "land"), on_main(&env)), ("accepted: landed".into(), "a.txt b.txt".into()));
}

#[test]
fn accept_is_bound_to_the_commit_that_was_shown() {
    let env = project();
    let card = worked(&env, "echo more >>a.txt", &[], 0);
    let shown = text(&env.card(&card)["commit"]).to_owned();
    env.runs(&["retry", &card]).expect_exit(0);
    env.board(&["accept", &card, "--commit", &shown]).expect_exit(2).expect_text("has moved on from");
    env.board(&["accept", &card, "--commit", ""]).expect_exit(2).expect_text("takes a commit's id");
    assert_eq!((env.standing(&card), on_main(&env)), ("review: done".into(), String::new()));

    env.board(&["accept", &card, "--wait", "--commit", &text(&env.card(&card)["commit"])[..7]])
        .expect_exit(0);
    assert_eq!(env.read("my repo/a.txt"), "more\nmore\n");
}

#[test]
fn an_explicit_manual_policy_only_records_and_then_offers_land() {
    let env = project();
    let card = worked(&env, BUILD, &["--merge-policy", "manual"], 0);
    assert_eq!((env.make(&card, "accept"), on_main(&env)), ("accepted: accepted".into(), String::new()));
    assert_eq!((env.make(&card, "land"), on_main(&env)), ("accepted: landed".into(), "task-1.txt".into()));
    assert_eq!(moves(&env.card(&card)), "");
}

#[test]
fn a_landing_that_is_refused_shows_on_the_card() {
    let env = project();
    let card = worked(&env, BUILD, &[], 0);
    env.write("task-1.txt", "mine\n");
    assert_eq!(env.make(&card, "accept"), "blocked: not landed");
    assert!(text(&env.card(&card)["note"]).contains("uncommitted changes to task-1.txt"));
    env.sh("rm task-1.txt");
    assert_eq!(env.make(&card, "land"), "accepted: landed");
}

#[test]
fn a_conflict_that_the_builder_resolves_comes_back_for_review() {
    let env = project();
    let card = worked(&env, "echo $$ >a.txt", &[], 0);
    env.commit(&[("a.txt", "theirs\n")]);
    assert_eq!(env.make(&card, "accept"), "review: done");
    assert_eq!(env.read("my repo/a.txt"), "theirs\n");
    assert_eq!(env.make(&card, "accept"), "accepted: landed");
}

#[test]
fn a_train_that_dies_before_landing_leaves_a_move() {
    let env = bare_project();
    let check = r#"test: if [ -e base.txt ] && [ -e task-1.txt ]; then touch "$ROOT/landing"; until [ -e "$ROOT/go" ]; do sleep 0.05; done; fi"#;
    env.commit(&[(".partyline/verify", check)]);
    let card = worked(&env, BUILD, &["--merge-policy", "manual"], 0);
    env.commit(&[("base.txt", "moved\n")]);
    env.make(&card, "accept");
    let train = env.start(["land"]);
    wait_until("the train's check", || env.path("landing").exists());
    train.signal("KILL");
    train.finish();

    assert_eq!((env.standing(&card), on_main(&env)), ("accepted: waiting to land".into(), "base.txt".into()));
    assert_eq!(
        env.card(&card)["note"],
        format!("nothing is landing it; `ptln board move {card} land` carries on")
    );
    env.write(env.path("go"), "");
    assert_eq!(
        (env.make(&card, "land"), on_main(&env)),
        ("accepted: landed".into(), "base.txt task-1.txt".into())
    );
}

#[test]
fn what_is_accepted_lands_while_the_rest_of_its_run_is_building() {
    let env = project();
    env.worklist(2);
    let builder = format!("{BUILD}; [ $PARTYLINE_TASK_INDEX = 1 ] || {{ {}; }}", waiting("second"));
    let [first, second] = names(&env.crank(&builder, &["--detach"]).expect_exit(0).json());
    env.wait_for_file("second");
    env.board(&["accept", &first]).expect_exit(0);
    env.wait_for_card(&first, "accepted: landed");
    env.write(env.path("go"), "");
    env.wait_for_card(&second, "review: done");
    assert_eq!(on_main(&env), "task-1.txt");
}

#[test]
fn accepting_a_held_link_lets_the_rest_carry_on() {
    let env = planned_project();
    let reviewer = format!("if [ -e b.txt ]; then {APPROVE}; else {REJECT}; fi");
    env.ptln(["settings", "set", "review-cmd", &reviewer]).expect_exit(0);
    let [a, b, c] = names(&build(&env, &file(&env, &letters()), 4));
    assert_eq!(moves(&env.card(&a)), "accept continue restart backlog discard");
    env.board(&["move", &c, "continue-run"])
        .expect_exit(2)
        .expect_text(&format!("waits for {a}, which is held"));
    assert_eq!(env.make(&a, "accept"), "accepted: landed");
    assert_eq!(
        [env.standing(&b), env.standing(&c), on_main(&env)],
        ["review: done", "review: done", "a.txt"]
    );
}

#[test]
fn a_builder_can_neither_accept_nor_move_nor_comment() {
    let env = project();
    let card = worked(&env, BUILD, &[], 0);
    let attempts =
        ["accept CARD", "move CARD accept", "move CARD discard", "comment CARD hello"].map(|args| {
            format!(
                r#"'{}' board {} 2>>"$ROOT/refusals"; "#,
                env!("CARGO_BIN_EXE_ptln"),
                args.replace("CARD", &card)
            )
        });
    env.work(&(attempts.concat() + BUILD), &[]).expect_exit(0);
    assert_eq!(env.read("refusals").matches("Only a person").count(), 4, "{}", env.read("refusals"));
    assert_eq!((env.standing(&card), on_main(&env)), ("review: done".into(), String::new()));
}
