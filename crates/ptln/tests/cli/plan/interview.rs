//! The interview, with a command that plays a list of replies as its agent.

use ptln_testkit::{Finished, TestEnv};
use serde_json::{Value, json};

use super::{creating, feature, file};
use crate::support::*;

/// Keeps its nth prompt, runs the script for that turn if there is one, and gives the nth reply.
const AGENT: &str = r#"n=$(($(ls "$ROOT/prompts" | wc -l) + 1)); cat >"$ROOT/prompts/$n"
[ ! -e "$ROOT/scripts/$n" ] || . "$ROOT/scripts/$n"; cat "$ROOT/replies/$n""#;

fn replying(replies: impl IntoIterator<Item = Value>) -> TestEnv {
    let env = project();
    std::fs::create_dir(env.path("prompts")).unwrap();
    for (reply, n) in replies.into_iter().zip(1..) {
        let reply = reply.as_str().map_or(format!("Let me see.\n```json\n{reply:#}\n```\n"), str::to_owned);
        env.write(env.path(format!("replies/{n}")), reply);
    }
    env
}

fn asking(question: &str) -> Value {
    let question =
        json!({"text": question, "choices": ["Red", "Blue"], "recommended": 2, "why": "It is calm."});
    json!({"message": "I read the code.", "question": question, "plan": {"title": "Letters"}})
}

fn planning() -> Value {
    let mut plan = feature([creating("a", &[]), creating("b", &["a"])]);
    plan["assumptions"] = json!(["Nobody else needs them"]);
    json!({"message": "That settles it.", "question": null, "plan": plan})
}

fn begin(env: &TestEnv, flags: &[&str]) -> Finished {
    env.ptln([&["plan", "Add some letters", "--cmd", AGENT], flags].concat())
}

/// Begins, and gives the draft's id.
#[track_caller]
fn draft(env: &TestEnv) -> String {
    text(&begin(env, &["--json"]).expect_exit(0).json()["id"]).to_owned()
}

fn resume(env: &TestEnv, id: &str, answer: &[&str]) -> Finished {
    env.ptln([&["plan", "--json", "--resume", id], answer].concat())
}

fn only_id(env: &TestEnv) -> String {
    text(&env.ptln(["plan", "ls", "--json"]).json()[0]["id"]).to_owned()
}

fn show(env: &TestEnv, id: &str) -> Value {
    env.ptln(["plan", "show", id, "--json"]).expect_exit(0).json()
}

fn conversation(env: &TestEnv, id: &str) -> Vec<String> {
    let room = env.ptln(["plan", "show", id, "--conversation", "--json"]).expect_exit(0).json();
    room.as_array()
        .unwrap()
        .iter()
        .map(|it| format!("{}: {}", text(&it["speaker"]), text(&it["text"])))
        .collect()
}

fn prompt(env: &TestEnv, n: usize) -> String {
    env.read(env.path(format!("prompts/{n}")))
}

fn turns(env: &TestEnv) -> usize {
    std::fs::read_dir(env.path("prompts")).unwrap().count()
}

#[test]
fn an_interview_goes_turn_by_turn_to_a_filed_plan_with_unproven_commands() {
    let env = replying([asking("Which colour?"), planning()]);
    env.ptln(["memory", "add", "constraint", "Letters are lower case"]).expect_exit(0);
    let asked = begin(&env, &[]).expect_exit(0);
    let id = only_id(&env);
    insta::assert_snapshot!(asked.stdout.replace(&id[..8], "ID"), @r#"
    I read the code.

    Which colour?
      1. Red
      2. Blue (recommended)
         It is calm.

    `ptln plan --resume ID "<answer>"` goes on. An answer is words, a number or /quick.
    "#);
    assert!(
        ["Add some letters", "Letters are lower case", "! cat bug"]
            .iter()
            .all(|it| prompt(&env, 1).contains(it))
    );

    let resting = resume(&env, &id, &["1"]).expect_exit(0).json();
    assert_eq!((&resting["question"], &resting["missing"]), (&Value::Null, &json!([])));
    assert!(prompt(&env, 2).contains("Which colour? → Red"));

    let filed = resume(&env, &id, &["/done"]).expect_exit(0).json();
    assert_eq!((&filed["id"], &filed["started"], turns(&env)), (&json!(id), &json!(false), 2));
    assert_eq!(filed["unproven"], json!(["test -f a.txt", "test -f b.txt"]));
    assert_eq!(filed["questions"], json!([{"question": "Which colour?", "answer": "Red"}]));
    insta::assert_snapshot!(conversation(&env, text(&filed["children"][1]["id"])).join("\n"), @r"
    person: Add some letters
    agent: I read the code.
    person: Red
    agent: That settles it.
    person: /done
    system: Filed. Nothing has started.
    ");
    assert_eq!((env.runs(&["ls", "--json"]).json(), env.worktree_count()), (json!([]), 0));
}

#[test]
fn an_agent_cannot_answer_its_own_question_or_touch_the_checkout() {
    let mut first = planning();
    first["question"] = json!({"text": "Which colour?", "answer": "Green"});
    first["plan"]["answers"] = json!([{"index": 1, "answer": "Green"}]);
    first["plan"]["open_questions"] = json!([{"question": "Which size?", "answer": "Large"}]);
    let env = replying([first, json!({"message": "Noted.", "plan": {"answers": [{"answer": "Large"}]}})]);
    let ptln = env!("CARGO_BIN_EXE_ptln");
    let script = format!(
        r#"echo x >README.md; id=$({ptln} plan ls | cut -c1-8)
        {ptln} plan --resume $id Green >"$ROOT/tried" 2>&1; {ptln} plan rm $id >>"$ROOT/tried" 2>&1"#
    );
    env.write(env.path("scripts/1"), script);

    let id = text(&begin(&env, &["--quick", "--json"]).expect_exit(4).json()["id"]).to_owned();
    assert_eq!(env.read(env.path("tried")).matches("Only a person").count(), 2);
    assert_eq!(env.git(["status", "--porcelain"]), "");
    assert_eq!(resume(&env, &id, &["/done"]).expect_exit(4).json()["question"]["text"], "Which colour?");
    assert_eq!(resume(&env, &id, &["Red"]).expect_exit(4).json()["question"]["text"], "Which size?");
    let questions =
        json!([{"question": "Which size?", "answer": null}, {"question": "Which colour?", "answer": "Red"}]);
    assert_eq!(show(&env, &id)["questions"], questions);
}

#[test]
fn a_kill_in_a_turn_loses_no_answer_and_asks_nothing_twice() {
    let env = replying([asking("Which colour?"), json!(""), asking("Which border?")]);
    env.write(env.path("scripts/2"), waiting("thinking"));
    let id = draft(&env);
    let running = env.start(["plan", "--resume", &id, "Mauve, please"]);
    let agent = env.wait_for_file("thinking");
    resume(&env, &id, &["Green"]).expect_exit(2).expect_text("Another process");
    running.signal("KILL");
    running.finish();
    wait_for_exit(&agent);

    for _ in 0..2 {
        assert_eq!(resume(&env, &id, &[]).expect_exit(0).json()["question"]["text"], "Which border?");
    }
    assert!(prompt(&env, 3).contains("Which colour? → Mauve, please"));
    assert_eq!((turns(&env), conversation(&env, &id).len(), env.worktree_count()), (3, 4, 0));
}

#[test]
fn a_turn_that_is_interrupted_or_out_of_time_keeps_the_draft_and_leaves_nothing_behind() {
    let env = replying([json!(""), json!(""), asking("Which colour?")]);
    env.write(env.path("scripts/1"), waiting("thinking"));
    env.write(env.path("scripts/2"), waiting("again"));
    let running = env.start(["plan", "Add some letters", "--cmd", AGENT]);
    let agent = env.wait_for_file("thinking");
    running.signal("INT");
    running.finish().expect_exit(130).expect_text("The draft is kept");
    wait_for_exit(&agent);
    assert_eq!(env.worktree_count(), 0);

    let id = only_id(&env);
    resume(&env, &id, &["--timeout", "3s"]).expect_exit(1).expect_text("ran out of time");
    assert_eq!(resume(&env, &id, &["--timeout", "1h"]).expect_exit(0).json()["question"]["recommended"], 2);
}

#[test]
fn an_unreadable_reply_gets_one_repair() {
    let env = replying([
        json!("Which colour?"),
        json!({"plan": {"tilte": "T"}}),
        json!("{"),
        asking("Which colour?"),
    ]);
    begin(&env, &[]).expect_exit(1).expect_text("could not be read, twice").expect_text("tilte");
    assert!(
        turns(&env) == 2 && prompt(&env, 2).contains("Your reply could not be used: it has no JSON block")
    );
    assert_eq!(resume(&env, &only_id(&env), &[]).expect_exit(0).json()["question"]["text"], "Which colour?");
}

#[test]
fn an_agent_with_no_tools_is_shown_committed_files_a_few_times() {
    let read = json!({"read": ["README.md", "../prompts/1", "secret"]});
    let env = replying(vec![read; 6]);
    env.write("secret", "swordfish");
    begin(&env, &[]).expect_exit(1).expect_text("it asks for files");
    let shown = prompt(&env, 2);
    assert!(
        shown.contains("### README.md\n# Test") && shown.matches("no text file of that name").count() == 2
    );
    assert_eq!(turns(&env), 5);
}

#[test]
fn the_gate_sends_a_plan_back_only_so_often() {
    let vague = json!({"message": "Done.", "plan": {"title": "Be better"}});
    let env = replying([vague.clone(), vague.clone(), vague, planning()]);
    let refused = begin(&env, &["--quick", "--json"]).expect_exit(2).json();
    assert_eq!((&refused["missing"][0]["requirement"], turns(&env)), (&json!("target"), 3));
    assert!(prompt(&env, 2).contains("it names no target"));

    let id = text(&refused["id"]);
    resume(&env, id, &[]).expect_exit(2);
    assert_eq!(turns(&env), 3);
    assert_eq!(
        resume(&env, id, &["/done"]).expect_exit(0).json()["assumptions"][0],
        "Nobody else needs them"
    );
}

#[test]
fn quick_takes_the_recommendation_and_files_under_a_parent() {
    let task = json!({"message": "Ready.", "plan": creating("c", &[])});
    let env = replying([asking("Which colour?"), task]);
    let parent = file(&env, &feature([creating("a", &[])]));
    begin(&env, &["--parent", &parent, "--kind", "epic"]).expect_exit(2).expect_text("cannot hold that");
    let asked = begin(&env, &["--parent", &parent[..8], "--kind", "task", "--json"]).expect_exit(0).json();
    assert!(prompt(&env, 1).contains("as one task") && prompt(&env, 1).contains("\"Letters\""));
    let filed = resume(&env, text(&asked["id"]), &["--quick"]).expect_exit(0).json();
    assert_eq!(filed["parent"], parent);
    assert_eq!(filed["questions"][0]["answer"], "Blue (the recommendation, taken with /quick)");
}

#[test]
fn what_cannot_be_an_interview_is_refused_before_anything_is_stored() {
    let env = replying([]);
    env.ptln(["plan"]).expect_exit(2).expect_text("no idea");
    env.ptln(["plan", "--resume"]).expect_exit(2).expect_text("no draft");
    env.ptln(["plan", " ", "--cmd", AGENT]).expect_exit(2).expect_text("empty");
    env.ptln(["plan", "--quick", "ls"]).expect_exit(2).expect_text("takes no command");
    begin(&env, &["--thread", "nowhere"]).expect_exit(2);
    begin(&env, &["--timeout", "0s"]).expect_exit(2);
    begin(&env, &["--max-tokens", "1"]).expect_exit(2).expect_text("with --timeout instead");
    env.ptln(["plan", "An idea", "--engine", "goose"]).expect_text("not installed");
    env.ptln(["plan", "export", "the", "cart"]).expect_exit(2).expect_text("\"export the cart\"");
    assert_eq!(env.ptln(["plan", "--json", "ls"]).json(), json!([]));
}

#[test]
fn at_a_terminal_a_person_picks_pastes_files_and_approves() {
    let env = replying([asking("Which colour?"), asking("Which border?"), asking("Which font?"), planning()]);
    file(&env, &json!({"title": "Some letters in z.txt", "criteria": [{"command": "test -f z.txt"}]}));
    let mut terminal = env.terminal(["shape", "Add some letters", "--cmd", AGENT]);
    let reply = |cue: &str, keys: &str| {
        terminal.wait_until(cue, |screen| screen.contains(cue) && screen.trim_end().ends_with('>'));
        terminal.send(keys);
    };
    terminal.wait_for("may overlap");
    reply("Enter takes 2", "\r");
    reply("Which border?", "/dnoe\r");
    reply("There is no /dnoe", "1\r");
    reply("Which font?", "\x1b[200~Serif,\rbut not\r/done\x1b[201~\r");
    reply("/done files it", "/plan\r");
    reply("Decision log", "/done\r");
    terminal.wait_for("Nothing has started");
    terminal.wait_for("[y/N]");
    terminal.send("y\r");
    terminal.wait_for("Approved 2 commands");
    assert_eq!(terminal.finish(), 0);
    terminal.assert_restored();

    let filed = show(&env, text(&env.ptln(["plan", "ls", "--json"]).json()[1]["id"]));
    let answers: Vec<_> =
        filed["questions"].as_array().unwrap().iter().map(|it| text(&it["answer"])).collect();
    assert_eq!(answers, ["Blue", "Red", "Serif,\nbut not\n/done"]);
    assert_eq!(filed["children"][0]["unproven"], json!([]));
}

#[test]
fn several_drafts_are_offered_and_an_early_enter_answers_nothing() {
    let env = replying([asking("Which colour?"), asking("Which size?"), asking("Which border?")]);
    env.write(env.path("scripts/3"), waiting("thinking"));
    let (older, newer) = (draft(&env), draft(&env));
    env.ptln(["plan", "--resume"]).expect_exit(2).expect_text("2 drafts");
    let mut terminal = env.terminal(["plan"]);
    let wait_at_prompt =
        |cue: &str| terminal.wait_until(cue, |it| it.contains(cue) && it.trim_end().ends_with('>'));
    assert!(wait_at_prompt("or a new idea").contains(&format!("2  {}", &older[..8])));
    terminal.send("/help\r");
    wait_at_prompt("/quit to leave");
    terminal.send("2\r");
    wait_at_prompt("Which colour?");
    terminal.send("Teal\r");
    env.wait_for_file("thinking");
    terminal.send("early\r");
    terminal.wait_for("early");
    env.write(env.path("go"), "");
    terminal.wait_until("what was typed", |it| {
        it.contains("Which border?") && it.trim_end().ends_with("> early")
    });
    terminal.signal("TERM");
    assert_eq!(terminal.finish(), 143);
    terminal.assert_restored();
    assert_eq!(show(&env, &older)["questions"][1], json!({"question": "Which border?", "answer": null}));
    assert_eq!(show(&env, &newer)["questions"], json!([{"question": "Which size?", "answer": null}]));
}

#[test]
fn a_reply_cannot_drive_the_terminal_or_carry_a_secret() {
    let nasty = "a\x1b]52;c;aGk=\x07b\x1b[2Jc\u{9b}2J hunter2hunter2";
    let question = json!({"text": nasty, "choices": [nasty], "recommended": 1, "why": nasty});
    let env = replying([json!({"message": nasty, "question": question, "plan": {"title": nasty}})]);
    env.commit(&[(".gitignore", ".env\n"), (".worktreeinclude", ".env\n")]);
    env.write(".env", "PASSWORD=hunter2hunter2\n");
    let mut terminal = env.terminal(["plan", "Add some letters", "--cmd", AGENT]);
    terminal.wait_until("the prompt", |screen| screen.trim_end().ends_with('>'));
    terminal.send("/quit\r");
    assert_eq!(terminal.finish(), 0);
    let (id, mut printed) = (only_id(&env), String::from_utf8(terminal.raw()).unwrap());
    for args in [&["--resume", &id][..], &["--resume", &id, "--json"], &["show", &id, "--conversation"]] {
        printed += &env.ptln([&["plan"], args].concat()).expect_exit(0).stdout;
    }
    assert!(printed.contains("aGk="));
    for sequence in ["\x1b]52", "\x1b[2J", "\u{9b}", "hunter2"] {
        assert!(!printed.contains(sequence), "{sequence:?} in {printed:?}");
    }
}

#[test]
fn what_could_be_misread_is_not_recorded() {
    let amounts = json!({"message": "m", "question": {"text": "How many?", "choices": ["3", "5", "1"]}});
    let env = replying([amounts, asking("Which colour?"), asking("Red or blue?"), planning()]);
    let id = draft(&env);
    resume(&env, &id, &["3"]).expect_exit(2).expect_text("Type `1.` for");
    env.ptln(["plan", "--resume", "1."]).expect_exit(0).expect_text("Recorded: 3");
    for slip in ["7", "/quit", "/plan", "/done now"] {
        resume(&env, &id, &[slip]).expect_exit(2);
    }
    resume(&env, &id, &["What is the difference?"]).expect_exit(0);
    resume(&env, &id, &["1", "--engine", "goose"]).expect_text("not installed").expect_text("Recorded: Red");
    let decided =
        json!([{"question": "How many?", "answer": "3"}, {"question": "Red or blue?", "answer": "Red"}]);
    resume(&env, &id, &[]).expect_exit(0);
    assert_eq!(show(&env, &id)["questions"], decided);
}

#[test]
fn a_wish_to_file_outlasts_a_choice_and_not_second_thoughts() {
    let env = replying([asking("Which colour?"), planning(), asking("Which border?"), planning()]);
    let id = text(&begin(&env, &["--quick", "--json"]).expect_exit(4).json()["id"]).to_owned();
    assert_eq!(resume(&env, &id, &["wait, do not file yet"]).expect_exit(0).json()["status"], "draft");
    resume(&env, &id, &["Give them a border"]).expect_exit(0);
    env.ptln(["plan", "--resume", "/done"]).expect_exit(4);
    assert_ne!(resume(&env, &id, &["1"]).expect_exit(0).json()["status"], "draft");
}

#[test]
fn an_agent_corrects_its_assumptions_and_withdraws_only_what_was_never_asked() {
    let questions =
        ["Which colour?", "Which shade?", "Which border?"].map(|it| asking(it)["question"].take());
    let env = replying([
        json!({"questions": questions, "plan": {"assumptions": ["In cents"]}}),
        json!({"plan": {"assumptions": ["In euros"], "withdraw": ["Which shade?", "Which colour?"]}}),
    ]);
    env.commit(&[("folder/file", "x")]);
    env.ptln(["settings", "set", "cmd", AGENT]).expect_exit(0);
    let id = text(&env.ptln(["plan", "Add some letters", "--json"]).expect_exit(0).json()["id"]).to_owned();
    assert!(prompt(&env, 1).contains("\nfolder/file") && !prompt(&env, 1).contains("\nfolder\n"));
    // The draft keeps the agent that it began with.
    env.ptln(["settings", "set", "cmd", "false"]).expect_exit(0);
    let next = resume(&env, &id, &["1"]).expect_exit(0).json();
    assert_eq!((&next["question"], &next["assumptions"]), (&questions[2], &json!(["In euros"])));
    assert_eq!(show(&env, &id)["questions"].as_array().unwrap().len(), 2);
}
