//! What a release stored must open in every later one. Add a file for each new format, and change none.

use crate::support::*;

#[test]
fn the_database_of_0_1_opens_whole() {
    let env = bare_project();
    env.write(env.home().join(".partyline/hub.sqlite"), include_bytes!("stored/0.1.sqlite"));
    let runs = env.runs(&["ls", "--all"]).expect_exit(0).json();
    let show = |at: usize| env.runs(&["show", text(&runs[at]["run"])]).expect_exit(0).json();

    let (paused, demo) = (show(0), show(1));
    assert_eq!((text(&paused["pause"]["reason"]), &paused["cost_usd"]), ("budget", &2.5.into()));
    assert_eq!(
        (column(&paused, "task").as_str(), column(&paused, "tokens").as_str()),
        ("Greet in French", "1200")
    );
    assert_eq!(column(&demo, "verdict"), "null pass fail");
    assert_eq!(column(&demo, "discarded"), "true false false");
    assert_eq!(demo["tasks"][2]["accepted"]["by"], "ada");
    env.ptln(["runs", "show", text(&demo["run"]), "3"]).expect_text("accepted, overriding reviewer.rejected");
}
