//! The board and the plan's commands, with few work items and with many.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use ptln_testkit::{Terminal, TestEnv};
use serde_json::{Value, json};

use super::memory::Client;
use super::{cpu_seconds, high_water_mb, median, project, row, time};

const ROUNDS: usize = 21;
const IDLE: Duration = Duration::from_secs(5);

pub(super) fn speed(ptln: &Path) -> Result<()> {
    [100, 10_000].into_iter().try_for_each(|items| speed_at(ptln, items))
}

fn speed_at(ptln: &Path, items: usize) -> Result<()> {
    let env = project(ptln);
    let say = |measure: &str, result, target: Option<(&str, bool)>| {
        row(&format!("{items} items: {measure}"), result, target.filter(|_| items == 10_000));
    };
    let first = fill(&env, items)?;

    let (mut frames, mut gits) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        gits.push(time(env.command(env.path("bin/git")).arg("--version"))?);
        let started = Instant::now();
        frames.push(until_shown(&env.terminal(["board"]), "Report 0", started)?);
    }
    let (frame, git) = (median(frames), median(gits));
    let result = format!("{frame:.0} ms, {:.0}x `git --version`", frame / git);
    say("the board's first frame", result, Some(("30x", frame < 30.0 * git)));

    let board = env.terminal(["board"]);
    board.wait_for("Report 0");
    let change = |round| {
        let title = format!("Take{round:02} src/0.txt");
        let editing = env.start(["plan", "edit", &first, "--title", &title]);
        until_shown(&board, &title[..6], Instant::now())?;
        let shown = Utc::now();
        editing.finish().expect_exit(0);
        // It is stamped inside its transaction, so the time to commit counts too.
        let detail = env.ptln(["board", "show", &first, "--json"]).expect_exit(0).json();
        let made: DateTime<Utc> = serde_json::from_value(detail["card"]["updated"].clone())?;
        Ok((shown - made).as_seconds_f64() * 1e3)
    };
    let shown = median((0..ROUNDS).map(change).collect::<Result<_>>()?);
    say("another process's change shows", format!("{shown:.0} ms"), Some(("100 ms", shown < 100.0)));

    sleep(Duration::from_secs(1));
    let before = cpu_seconds(board.pid());
    sleep(IDLE);
    let share = 100.0 * (cpu_seconds(board.pid()) - before) / IDLE.as_secs_f64();
    let peak_mb = high_water_mb(board.pid()).context("measuring memory needs Linux")?;
    say("an idle board", format!("{share:.3}% of a core, {peak_mb:.0} MB"), Some(("0.1%", share < 0.1)));
    drop(board);

    let add = ["plan", "add", "Sort src/1.txt", "--check", "test -f sorted"];
    for (name, args) in [
        ("`ptln board`, piped", &["board"][..]),
        ("`ptln plan ls`", &["plan", "ls"]),
        ("`ptln plan add`", &add),
    ] {
        let rounds = (0..ROUNDS).map(|_| time(env.ptln_command().args(args)));
        say(name, format!("{:.0} ms", median(rounds.collect::<Result<_>>()?)), None);
    }
    let mut client = Client::start(env.ptln_command().arg("cg-mcp"))?;
    for (tool, arguments) in [("read_board", json!({})), ("search_work_items", json!({"query": "report 7"}))]
    {
        let rounds = (0..ROUNDS).map(|_| client.call((tool, arguments.clone())));
        say(&format!("MCP `{tool}`"), format!("{:.1} ms", median(rounds.collect::<Result<_>>()?)), None);
    }
    Ok(())
}

/// Files an epic of features of 20 tasks each, and gives the first task's id.
fn fill(env: &TestEnv, tasks: usize) -> Result<String> {
    let task = |n: usize| {
        json!({
            "title": format!("Report {n} totals in src/{}.txt", n % 20),
            "document": "Add the month's total below the last row, rounded as the ledger rounds it. ".repeat(6),
            "acceptance_criteria": [{"text": "The total is there", "command": "test -f total"}],
        })
    };
    let feature = |n: usize| json!({"title": format!("Ledger {n}"), "children": (n * 20..n * 20 + 20).map(task).collect::<Value>()});
    let epic = json!({"title": "Totals", "children": (0..tasks / 20).map(feature).collect::<Value>()});
    env.write(env.path("epic.json"), epic.to_string());
    let filed = env.ptln(["plan", "add", "--file", "../epic.json", "--json"]).expect_exit(0).json();
    Ok(filed["children"][0]["children"][0]["id"].as_str().context("no task was filed")?.to_owned())
}

/// It looks more often than a test's wait does.
fn until_shown(terminal: &Terminal, text: &str, started: Instant) -> Result<f64> {
    let mut seen = 0;
    loop {
        let written = terminal.raw().len();
        if std::mem::replace(&mut seen, written) != written && terminal.screen().contains(text) {
            return Ok(started.elapsed().as_secs_f64() * 1e3);
        }
        ensure!(started.elapsed() < Duration::from_secs(60), "no {text:?} on\n{}", terminal.screen());
        sleep(Duration::from_micros(300));
    }
}
