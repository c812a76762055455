use super::*;

#[test]
fn filing_starts_nothing_and_promoting_builds_each_task_on_the_last() {
    let env = planned_project();
    let id = file(&env, &feature(["a", "b", "c"].map(|name| creating(name, &[]))));
    assert_eq!(env.runs(&["ls"]).json(), json!([]));

    assert_eq!(column(&build(&env, &id, 0), "verdict"), "pass pass pass");
    assert_eq!(env.read(env.path("built")), "a.txt:\nb.txt: a.txt\nc.txt: a.txt b.txt\n");
    env.ptln(["plan", "promote", &id]).expect_exit(2).expect_text("promoted already");
}
