//! The whole loop: a real engine plans over MCP, and its tasks are promoted, built, accepted on the board and landed.

use ptln_testkit::engines::{self, CODEX, GOOSE, Pinned};
use ptln_testkit::{Step, wait_until};
use serde_json::{Value, json};

use crate::hosted::{SERVER, approve_until, machine, say, wait_for_status};
use crate::stage::then_pass;

macro_rules! stories {
    ($($name:ident: $engine:ident,)+) => {$(
        #[test]
        #[ignore = "needs the real engines: cargo xtask e2e"]
        fn $name() {
            from_an_idea_to_the_base(engines::$engine);
        }
    )+};
}

stories! { claude: CLAUDE, codex: CODEX, gemini: GEMINI, opencode: OPENCODE, goose: GOOSE, }

const FILES: [&str; 3] = ["one.txt", "two.txt", "three.txt"];

/// Its check needs the files of the tasks before it too.
fn task(at: usize) -> Value {
    json!({
        "key": FILES[at],
        "title": format!("Create {}", FILES[at]),
        "document": format!("This is step {at} of the count."),
        "acceptance_criteria": [{"text": "The count gets this far", "command": format!("cat {}", FILES[..=at].join(" "))}],
        "depends_on": FILES[..at],
    })
}

fn from_an_idea_to_the_base(engine: Pinned) {
    let (env, model) = machine(&[engine], "classic");
    let set = |key, value| env.ptln(["settings", "set", key, value]).expect_exit(0);
    set("engine", engine.name);
    let call = |tool, arguments| Step::mcp(SERVER, tool, arguments);
    let plan = json!({"title": "Count to three", "children": [task(0), task(1), task(2)], "open_questions": ["In words?"]});
    model.on(
        "Plan a count",
        [
            call("planning_open", json!({"idea": "A count"})),
            call("planning_note", plan),
            call("planning_finalize", json!({})),
            Step::say("Shall it be in words?"),
        ],
    );
    model.on(
        "Yes, in words",
        [
            call("planning_note", json!({"answers": [{"index": 1, "answer": "Yes"}]})),
            call("planning_finalize", json!({})),
            Step::say("It is filed."),
        ],
    );
    for (at, file) in FILES.into_iter().enumerate() {
        model.on(&format!("This is step {at}"), [Step::write(file, "counted\n"), Step::say("I added it.")]);
    }
    model.on("VERDICT", then_pass([]));

    let session = env.terminal(["new", "--prompt", "Plan a count"]);
    let until_said = |words: &str| {
        approve_until(&env, &session, words, || session.screen().contains(words));
        wait_for_status(&env, &session, "idle");
    };
    let last_result = |cue| {
        model.requests_for(cue).into_iter().filter_map(|mut it| it.tool_results.pop()).next_back().unwrap()
    };
    until_said("Shall it be in words?");
    assert!(last_result("Plan a count").contains("unanswered: In words?"));
    say(&session, "Yes, in words");
    until_said("It is filed.");
    assert!(last_result("Yes, in words").contains("Nothing has started"));
    assert_eq!(env.ptln(["runs", "ls", "--json"]).json(), json!([]));

    let id = env.ptln(["plan", "ls", "--json"]).json()[0]["id"].as_str().unwrap().to_owned();
    env.ptln(["plan", "promote", &id]).expect_exit(2).expect_text("Nobody has approved");
    env.ptln(["plan", "approve", &id]).expect_exit(0).expect_text("Approved 3 commands");
    let shell = matches!(engine, CODEX | GOOSE).then_some("--allow-bash");
    env.ptln(["plan", "promote", &id].into_iter().chain(shell)).expect_exit(0);

    let tasks = || env.ptln(["runs", "show", "--json"]).json();
    wait_until("the run to end", || tasks()["live"] == false);
    assert_eq!(tasks()["status"], "done", "{}", tasks());
    assert!(tasks()["tasks"].as_array().unwrap().iter().all(|task| task["gate"]["grade"] == "A"));
    let mut board = env.terminal(["board"]);
    for left in (1..=3).rev() {
        board.wait_for(&format!("Review {left}"));
        assert!(!env.repo().join("three.txt").exists());
        // The first card under the heading in Review.
        board.send("hkkkj\r");
    }
    wait_until("all to land", || {
        tasks()["tasks"].as_array().unwrap().iter().all(|task| task["landed"] == true)
    });
    board.wait_for("Accepted 3");
    board.send("q");
    assert_eq!(board.finish(), 0);
    assert_eq!(env.sh("cat one.txt two.txt three.txt"), "counted\ncounted\ncounted");
}
