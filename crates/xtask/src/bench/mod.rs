//! Measures the release binary against its targets, with each baseline taken in the same run.

mod board;
mod corpus;
mod memory;
mod mux;
mod sessions;
mod ship;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ptln_testkit::{Running, TestEnv};

const BUILDER: &str = "cat >/dev/null; echo $PARTYLINE_RUN $PARTYLINE_TASK_INDEX >task.txt";
const REVIEWER: &str = "cat >/dev/null; echo 'VERDICT: PASS'";
const FILES: usize = 20;

/// The same worktrees, commit, check and review as a person would script them, with no journal,
/// guard, read-only proof or rescue.
const PLAIN_SCRIPT: &str = r#"for n in $(seq "$1"); do
    git worktree add -q -b "plain-$n" ../build main
    (cd ../build; echo task | PARTYLINE_TASK_INDEX=$n sh -c "$2"; git add -A; git commit -qm task)
    git worktree add -q --detach ../gate "plain-$n"
    (cd ../gate; sh -c true; git diff main | sh -c "$3")
    git worktree remove ../gate
    git worktree remove ../build
done"#;

/// An executable that answers as Claude Code would, after a gigabyte of events.
const FLOODING_ENGINE: &str = r#"#!/bin/sh
case "$*" in *stream-json*) ;; *) echo 0.0.0; exit ;; esac
echo done >task.txt
echo '{"type":"system","subtype":"init","session_id":"s","model":"m","tools":[]}'
yes "{\"type\":\"assistant\",\"message\":{\"id\":\"m\",\"content\":[{\"type\":\"text\",\"text\":\"$(printf '%0920d' 0)\"}]}}" | head -n 1000000
echo '{"type":"result","subtype":"success","is_error":false,"result":"Done."}'
"#;

type Bench = fn(&Path) -> Result<()>;

pub(crate) fn run(filters: &[String]) -> Result<()> {
    let ptln = crate::release_binary()?;
    let benches: [(&str, Bench); 11] = [
        ("start", start),
        ("tasks", tasks),
        ("flood", flood),
        ("mux", mux::speed),
        ("train", ship::train),
        ("large", ship::large_repository),
        ("rust", ship::rust_project),
        ("recall", memory::quality),
        ("memory", memory::speed),
        ("sessions", sessions::speed),
        ("board", board::speed),
    ];
    println!("| Measure | Result | Target | |\n|---|---|---|---|");
    let chosen =
        benches.iter().filter(|(name, _)| filters.is_empty() || filters.iter().any(|filter| filter == name));
    chosen.into_iter().try_for_each(|(_, bench)| bench(&ptln))
}

fn row(measure: &str, result: String, target: Option<(&str, bool)>) {
    let (target, verdict) =
        target.map_or(("", ""), |(target, met)| (target, if met { "met" } else { "MISSED" }));
    println!("| {measure} | {result} | {target} | {verdict} |");
}

fn start(ptln: &Path) -> Result<()> {
    let env = TestEnv::new(ptln);
    let (mut ours, mut gits) = (Vec::new(), Vec::new());
    for _ in 0..300 {
        ours.push(time(env.ptln_command().arg("version"))?);
        gits.push(time(env.command(env.path("bin/git")).arg("--version"))?);
    }
    let (ours, git) = (median(ours), median(gits));
    let result = format!("{ours:.2} ms against {git:.2} ms, {:.1}x", ours / git);
    row("`ptln version` beside `git --version`", result, Some(("3x", ours < 3.0 * git)));
    Ok(())
}

fn tasks(ptln: &Path) -> Result<()> {
    let env = project(ptln);
    let one =
        || time(env.ptln_command().args(["work", "a task", "--cmd", BUILDER, "--review-cmd", REVIEWER]));
    let one = median((0..21).map(|_| one()).collect::<Result<_>>()?);
    row("`ptln work`, start to exit", format!("{one:.0} ms"), Some(("150 ms", one < 150.0)));

    // The faster of two, so that a slow start cannot hide growth.
    let ((_, before), (env, thousand), (_, after)) =
        (crank(ptln, 100)?, crank(ptln, 1000)?, crank(ptln, 100)?);
    let hundred = if before.millis < after.millis { before } else { after };
    for (tasks, Measured { millis, peak_mb }) in [(100.0, hundred), (1000.0, thousand)] {
        let result = format!("{:.0} ms a task, {peak_mb:.0} MB", millis / tasks);
        row(
            &format!("`ptln crank`, {tasks} tasks"),
            result,
            Some(("150 ms, 40 MB", millis / tasks < 150.0 && peak_mb < 40.0)),
        );
    }
    let growth = thousand.millis / hundred.millis / 10.0;
    row(
        "A task among 1000 against one among 100",
        format!("{growth:.2}x"),
        Some(("the same, within 10%", growth < 1.1)),
    );
    let show = time(env.ptln_command().args(["runs", "show", "--json"]))?;
    row("`ptln runs show --json`, 1000 tasks", format!("{show:.0} ms"), None);

    let env = project(ptln);
    let plain = time(env.command("sh").args(["-ec", PLAIN_SCRIPT, "sh", "100", BUILDER, REVIEWER]))?;
    let result = format!("{:.0} ms a task; `ptln` takes {:.1}x that", plain / 100.0, hundred.millis / plain);
    row("A plain script, 100 tasks", result, None);
    Ok(())
}

fn flood(ptln: &Path) -> Result<()> {
    let env = project(ptln);
    env.write(env.path("bin/claude"), FLOODING_ENGINE);
    let work = |args: &[&str]| measure(env.ptln_command().args(["work", "a task", "--no-review"]).args(args));
    let quiet = work(&["--cmd", "sleep 0.2; echo done >task.txt"])?.peak_mb;
    let cases: [(&str, &[&str]); 2] = [
        ("An engine prints 1 GB of events", &[]),
        (
            "A command prints 1 GB on one line",
            &["--cmd", "head -c 1000000000 /dev/zero; echo done >task.txt"],
        ),
    ];
    for (case, args) in cases {
        let Measured { millis, peak_mb } = work(args)?;
        let result = format!("{peak_mb:.0} MB against {quiet:.0} MB when quiet, in {:.1} s", millis / 1e3);
        row(case, result, Some(("within 5 MB", peak_mb < quiet + 5.0)));
    }
    Ok(())
}

fn project(ptln: &Path) -> TestEnv {
    let env = TestEnv::new(ptln);
    (0..FILES).for_each(|n| env.write(format!("src/{n}.txt"), format!("file {n}\n").repeat(100)));
    env.git(["add", "."]);
    env.commit(&[(".partyline/verify", "test: true\n")]);
    env
}

fn crank(ptln: &Path, tasks: usize) -> Result<(TestEnv, Measured)> {
    let env = project(ptln);
    env.write(env.path("tasks.txt"), (1..=tasks).map(|n| format!("task number {n}\n")).collect::<String>());
    let measured = measure(env.ptln_command().args([
        "crank",
        "--file",
        "../tasks.txt",
        "--cmd",
        BUILDER,
        "--review-cmd",
        REVIEWER,
    ]))?;
    Ok((env, measured))
}

#[derive(Clone, Copy)]
struct Measured {
    millis: f64,
    peak_mb: f64,
}

/// The kernel's high-water mark of the process's resident memory, as last seen before it exits.
fn measure(command: &mut Command) -> Result<Measured> {
    let (started, running) = (Instant::now(), Running::start(command));
    let mut peak_mb = None;
    while let Some(mb) = high_water_mb(running.id()) {
        peak_mb = Some(mb);
        std::thread::sleep(Duration::from_millis(5));
    }
    let finished = running.finish();
    ensure!(finished.code == 0, "{finished}");
    Ok(Measured {
        millis: started.elapsed().as_secs_f64() * 1e3,
        peak_mb: peak_mb.context("measuring memory needs Linux")?,
    })
}

fn high_water_mb(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kb = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    Some(kb?.parse::<f64>().ok()? / 1e3)
}

fn cpu_seconds(process: u32) -> f64 {
    let nanoseconds = |thread: std::fs::DirEntry| {
        std::fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse::<f64>().ok()
    };
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    threads.filter_map(nanoseconds).sum::<f64>() / 1e9
}

fn time(command: &mut Command) -> Result<f64> {
    let started = Instant::now();
    crate::succeed(command.stdout(Stdio::null()).stderr(Stdio::null()))?;
    Ok(started.elapsed().as_secs_f64() * 1e3)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
