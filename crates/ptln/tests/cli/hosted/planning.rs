//! Planning with the engines that take no turns.

use super::{ENGINE, machine, open, start_of};

#[test]
fn they_plan_a_stored_draft_in_a_session_once_they_have_the_tools() {
    for (engine, program, is_held) in [("antigravity", "agy", true), ("prime-agent", "prime-agent", false)] {
        let env = machine();
        env.write(env.path("bin").join(program), ENGINE);
        let plan = ["plan", "Add some letters", "--engine", engine];
        env.ptln(plan).expect_exit(2).expect_text("ptln thread connect");
        env.ptln(["thread", "connect", engine]).expect_exit(0);
        env.ptln([&plan[..], &["--max-cost", "1"]].concat()).expect_exit(2).expect_text("takes no limit");

        let opened = open(&env, &plan);
        let (dir, args) = start_of(&env, &opened);
        let draft = env.ptln(["plan", "ls", "--json"]).json()[0]["id"].to_string();
        assert!(
            args.last().unwrap().contains(&format!("`planning_open` with `draft` set to {draft}")),
            "{args:?}"
        );
        assert_eq!((dir, args.contains(&"--mode=plan".to_owned())), (env.repo(), is_held));
        assert_eq!(opened["notices"].as_array().unwrap().is_empty(), is_held, "{opened}");
    }
}
