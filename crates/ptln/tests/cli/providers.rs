//! Waiting, falling back and budgets, against an executable that prints what Claude Code would.
//! The e2e suite shows that the real engines print these things.

use ptln_testkit::{TestEnv, wait_until};

use crate::support::*;

/// Plays the script `$ROOT/turn`, which has these functions and the turn's number in `$n`.
const ENGINE: &str = r#"#!/bin/sh
case "$*" in *stream-json*) ;; *) echo '9.9.9 (Claude Code)'; exit ;; esac
cat >/dev/null
echo "$*" >>"$ROOT/turns"
n=$(grep -c stream-json "$ROOT/turns")
begin() { echo '{"type":"system","subtype":"init","session_id":"11111111-1111-4111-8111-111111111111","model":"m","tools":[]}'; }
spend() { echo '{"type":"stream_event","event":{"type":"message_start","message":{"usage":{"input_tokens":100}}}}'; }
finish() { touch "turn-$n"; echo '{"type":"result","subtype":"success","is_error":false,"result":"Done."}'; }
fail() {
    echo '{"type":"assistant","error":"'$1'","api_error":"'$3'","message":{"model":"<synthetic>","content":[]}}'
    echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":'$2',"api_error":"'$3'","result":"'$1'"}'
    exit 1
}
limit() {
    echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + $1))'}}'
    fail rate_limit 429 usage_limit_reached
}
. "$ROOT/turn"
"#;

fn with_engine(turn: &str) -> TestEnv {
    let env = project();
    env.write(env.path("bin/claude"), ENGINE);
    env.write(env.path("turn"), turn);
    env.worklist(3);
    env
}

fn args<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&["crank", "-f", "../tasks.txt", "--json", "--review-cmd", APPROVE], flags].concat()
}

#[test]
fn a_usage_limit_and_an_outage_are_waited_out_and_count_as_nothing() {
    let env = with_engine(
        "begin; case $n in 1) limit 1 ;; 3) fail server_error null connection_failed ;; *) finish ;; esac",
    );
    let report = env
        .ptln(args(&["--halt-on-fail", "1", "--max-repairs", "0"]))
        .expect_exit(0)
        .expect_text("trying again")
        .json();
    assert_eq!(column(&report, "status"), "done done done");
    assert_eq!(report["tasks"][0]["builder"]["version"], "9.9.9");
}

#[test]
fn what_only_time_or_a_person_can_mend_pauses_the_run_at_the_first_task() {
    for (turn, reason, message) in [
        ("begin; limit 9000", "rate_limit", "claude is paused"),
        ("begin; fail billing_error 400", "entitlement", "billing"),
        ("echo \"error: unknown option '--tools'\" >&2; exit 1", "stall", "unknown option"),
        ("echo 'Welcome to a new kind of stream'", "stall", "claude is paused"),
    ] {
        let env = with_engine(turn);
        let report = env.ptln(args(&["--max-wait", "1h"])).expect_exit(5).expect_text(message).json();
        assert_eq!(
            (text(&report["pause"]["reason"]), column(&report, "status").as_str()),
            (reason, "blocked queued queued")
        );
        env.write(env.path("turn"), "begin; finish");
        env.runs(&["resume"]).expect_exit(0);
    }
}

#[test]
fn a_person_can_cut_a_wait_short() {
    let env = with_engine("begin; [ $n = 1 ] && limit 9000; finish");
    let owner = env.start(args(&[]));
    wait_until("the wait to begin", || env.runs(&["ls"]).json()[0]["pause"]["reason"] == "rate_limit");
    env.runs(&["resume"]).expect_exit(0);
    owner.finish().expect_exit(0);
}

#[test]
fn parallel_turns_divide_the_money_that_is_left() {
    let spend_it_all = r#"begin; usd=$(echo "$*" | sed 's/.*--max-budget-usd=\([0-9.]*\).*/\1/'); sleep 0.5
        echo '{"type":"result","subtype":"error_max_budget_usd","is_error":true,"total_cost_usd":'$usd'}'"#;
    let env = with_engine(spend_it_all);
    let finished = env.ptln([
        "crank",
        "-f",
        "../tasks.txt",
        "--json",
        "--no-review",
        "--workers",
        "3",
        "--max-cost",
        "6",
    ]);
    assert_eq!(finished.expect_exit(3).json()["cost_usd"], 6.0);

    let env = with_engine(spend_it_all);
    env.ptln(["settings", "set", "workers", "3"]).expect_exit(0);
    env.ptln(["work", "a task", "--no-review", "--max-cost", "6"]).expect_exit(3);
    assert!(env.read("turns").contains("--max-budget-usd=6.0"), "a lone task has it all");
}

#[test]
fn a_budget_that_cannot_be_measured_pauses_the_run() {
    let finished = with_engine("begin; finish").ptln(args(&["--max-tokens", "1000"]));
    let report = finished.expect_exit(3).expect_text("reported no tokens").json();
    assert_eq!(column(&report, "status"), "done queued queued");
}

#[test]
fn a_budget_stops_a_turn_in_flight_and_can_be_raised() {
    let env = with_engine("begin; spend; spend; [ $n = 2 ] && sleep 600; finish");
    let report = env.ptln(args(&["--max-tokens", "350"])).expect_exit(3).json();
    assert_eq!((column(&report, "status").as_str(), &report["tokens"]), ("done queued queued", &400.into()));
    env.runs(&["resume"]).expect_exit(3);
    let report = env.runs(&["resume", "--max-tokens", "5000"]).expect_exit(0).json();
    assert_eq!(column(&report, "tokens"), "200 400 200");
}

#[test]
fn a_task_that_keeps_stalling_is_held_and_a_second_pauses_the_engine() {
    let env = with_engine("begin; [ $PARTYLINE_TASK_INDEX = 1 ] && sleep 600; finish");
    let report = env.ptln(args(&["--stall-timeout", "1s"])).expect_exit(4).json();
    assert_eq!(column(&report, "code"), "provider.timeout ok ok");

    let report =
        with_engine("begin; sleep 600").ptln(args(&["--stall-timeout", "200ms"])).expect_exit(5).json();
    assert_eq!(
        (text(&report["pause"]["reason"]), column(&report, "held").as_str()),
        ("stall", "true false false")
    );
}

#[test]
fn a_budget_raised_while_the_run_winds_down_carries_it_on() {
    let env = with_engine("begin; spend; finish");
    env.commit(&[(".partyline/teardown", &waiting("winding-down"))]);
    let owner = env.start(args(&["--max-tokens", "100"]));
    env.wait_for_file("winding-down");
    env.runs(&["resume", "--max-tokens", "none"]).expect_exit(0);
    env.sh("touch ../go");
    owner.finish().expect_exit(0);
}
