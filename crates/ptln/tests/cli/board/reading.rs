use serde_json::json;

use super::*;

#[test]
fn piped_it_prints_each_column_once() {
    let env = planned_project();
    file(&env, &letters());
    worked(&env, BUILD, &[], 0);
    worked(&env, "echo crash >bug", &["--max-repairs", "0"], 4);
    let printed = env.board(&[]).expect_exit(0).stdout;
    insta::with_settings!({filters => vec![(r"\b[0-9a-f]{7,12}\b", "ID")]}, {
        insta::assert_snapshot!(printed, @"
        BACKLOG (3)
          ID  Letters
            ID  Create a.txt  [planned · readiness 5/5]
            ID  Create b.txt  [planned · readiness 5/5]
            ID  Create c.txt  [planned · readiness 5/5]

        BUILDING (0)

        BLOCKED (1)
          ID/1  add a feature  [held · ID]
            check test exited with 1

        REVIEW (1)
          ID/1  add a feature  [done · ID · verified · grade A]

        ACCEPTED (0)
        ");
    });
}

#[test]
fn a_long_column_is_cut_unless_all_is_asked_for() {
    let env = planned_project();
    let task = |n| json!({"title": format!("Create n{n}.txt"), "acceptance_criteria": [{"command": "test -f a.txt"}]});
    file(&env, &feature((0..53).map(task)));
    env.board(&[]).expect_text("BACKLOG (53)").expect_text("and 3 more");
    assert_eq!(titles(&env, "backlog")[52], "Create n52.txt");
}

#[test]
fn a_card_shows_the_evidence_about_its_commit() {
    let env = planned_project();
    env.ptln(["settings", "set", "review-cmd", REJECT]).expect_exit(0);
    let id = file(&env, &creating("a", &[]));
    assert_eq!(env.board(&["show", &id, "--json"]).json()["criteria"][0]["status"], Value::Null);
    let run = build(&env, &id, 4);
    env.write(std::path::Path::new(text(&run["tasks"][0]["worktree"])).join("a.txt"), "edited since\n");

    let detail = env.board(&["show", &id, "--json"]).json();
    assert_eq!([&detail["criteria"][0]["status"], &detail["card"]["grade"]], ["pass", "F"]);
    assert_eq!(
        [&detail["card"]["commit"], &detail["card"]["rejected"]],
        [&run["tasks"][0]["commit"], &true.into()]
    );
    env.board(&["show", &id]).expect_text("✓ It is there").expect_text("not good enough");
    env.board(&["show", &id, "--log"]).expect_text("$ test -f a.txt");
    let diff = env.board(&["show", &id, "--diff"]).expect_text("+made").stdout;
    assert!(!diff.contains("edited since"), "{diff}");
}

#[test]
fn a_name_that_is_no_card_is_refused() {
    let env = project();
    let card = worked(&env, BUILD, &[], 0);
    assert_eq!(env.card(&card[..6].to_uppercase())["id"], card);
    for (name, why) in
        [("", "no card"), ("zzz", "no card"), ("/1", "no card"), (&format!("{card}x"), "not a task's number")]
    {
        env.board(&["show", name]).expect_exit(2).expect_text(why);
    }
}

#[test]
fn what_a_builder_or_a_task_says_cannot_drive_the_terminal() {
    let env = project();
    let (title, builder) = ("add \x1b]0;owned\x07 it", r"printf '\033]0;owned\007\n' | tee bug");
    let run = env.ptln(["work", title, "--json", "--cmd", builder, "--no-review", "--max-repairs", "0"]);
    let [card] = names(&run.expect_exit(4).json());
    for args in [&[][..], &["show", &card], &["show", &card, "--diff"], &["show", &card, "--log"]] {
        let printed = env.board(args).expect_text("owned").stdout;
        assert!(!printed.contains(['\x1b', '\x07']), "{printed:?}");
    }
}
