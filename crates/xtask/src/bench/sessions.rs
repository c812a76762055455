//! Listing and searching sessions, beside fast-resume.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ptln_testkit::{Running, TestEnv, tools};

use super::corpus::{self, COMMON, RARE_IN_OUTPUT, RARE_IN_PROMPTS};
use super::{median, row, time};

const ROUNDS: usize = 21;
const FIRST_ROUNDS: usize = 3;
const LIST: [&str; 3] = ["ls", "--limit", "50"];

pub(super) fn speed(ptln: &Path) -> Result<()> {
    crate::e2e::install_if_missing(&[tools::SESSIONS_PEER])?;
    beside_peer(&Home(TestEnv::new(ptln)))?;
    beside_walk(&Home(TestEnv::new(ptln)))
}

fn beside_peer(home: &Home) -> Result<()> {
    let mut live = corpus::write(&home.0.home(), &corpus::sizes(2000, 1e9, 59e6)).context("no sessions")?;
    let forget = || {
        home.wait_for_indexer()?;
        for cache in [".partyline/cache", ".cache"] {
            fs::remove_dir_all(home.0.home().join(cache)).ok();
        }
        Ok(())
    };
    // A first command would start the indexer, which would slow the next one.
    let first = |args: &[&str]| -> Result<f64> {
        median_of(FIRST_ROUNDS, || {
            forget().and_then(|()| home.without_indexer(|| time(&mut home.ours(args))))
        })
    };
    let (fifty, all, unindexed) = (first(&LIST)?, first(&["ls"])?, first(&["search", RARE_IN_OUTPUT])?);
    let peak_mb = forget().and_then(|()| home.without_indexer(|| home.peak_mb(&["ls"])))?;
    let peers = median_of(FIRST_ROUNDS, || forget().and_then(|()| time(&mut home.peer(&[]))))?;
    compare("First list of 50 of 2,000 sessions, 1 GB", fifty, peers, 10.0);
    compare("First list of all 2,000", all, peers, 10.0);
    row("Memory for that", format!("{peak_mb:.0} MB"), Some(("50 MB", peak_mb < 50.0)));
    let browse = || {
        let started = Instant::now();
        home.0.terminal([""; 0]).wait_for(" sessions");
        Ok(started.elapsed().as_secs_f64() * 1e3)
    };
    let shown = median_of(FIRST_ROUNDS, || forget().and_then(|()| home.without_indexer(browse)))?;
    row("The browser's first list, with no index", format!("{shown:.0} ms"), None);
    let found = home.without_indexer(|| count(&mut home.ours(&["search", RARE_IN_OUTPUT])))?;
    let result = format!("{unindexed:.0} ms, {found} of 20 sessions");
    row("Search of tool output with no index", result, Some(("complete", found == 20)));

    let index = super::measure(&mut home.ours(&["index"]))?;
    let files = fs::read_dir(home.0.home().join(".partyline/cache/sessions"))?;
    let bytes: u64 = files.map(|file| Ok(file?.metadata()?.len())).sum::<Result<_>>()?;
    let result = format!(
        "{:.0} s, {:.0} MB of memory, {} MB on disk",
        index.millis / 1e3,
        index.peak_mb,
        bytes / 1_000_000
    );
    row("Building the index", result, None);

    let cases: [(&str, &[&str], &[&str], usize); 5] = [
        ("Warm list of 50", &LIST, &[], 50),
        ("Warm list of all 2,000", &["ls"], &["--all"], 2000),
        ("Search for a rare word", &["search", RARE_IN_PROMPTS], &[RARE_IN_PROMPTS], 20),
        ("Search for a common word, first 50", &["search", COMMON, "--limit", "50"], &[COMMON], 50),
        ("Search for a common word, all 2,000", &["search", COMMON], &[COMMON, "--all"], 2000),
    ];
    for (case, ours, peers, expected) in cases {
        let counts = [count(&mut home.ours(ours))?, count(&mut home.peer(peers))?];
        ensure!(counts == [expected; 2], "{case}: {counts:?} sessions, and not {expected}");
        let (ours, peers) = race(|| Ok(()), &mut home.ours(ours), &mut home.peer(peers))?;
        compare(case, ours, peers, 2.0);
    }
    let appending: [(&str, &[&str], &[&str]); 2] = [
        ("List after an append to the 59 MB session", &LIST, &[]),
        ("Search after such an append", &["search", RARE_IN_PROMPTS], &[RARE_IN_PROMPTS]),
    ];
    for (case, ours, peers) in appending {
        let append = || {
            live = live.clone().ago(std::time::Duration::ZERO).user("And now?").agent("Carrying on.");
            live.write(home.0.home());
            Ok(())
        };
        let (ours, peers) = race(append, &mut home.ours(ours), &mut home.peer(peers))?;
        compare(case, ours, peers, 10.0);
    }
    let usage = median_of(FIRST_ROUNDS, || time(&mut home.ours(&["usage"])))?;
    row("`ptln llms usage`", format!("{usage:.0} ms"), None);
    let state = median_of(ROUNDS, || time(home.0.ptln_command().arg("state")))?;
    row("`ptln state`", format!("{state:.0} ms"), None);
    home.wait_for_indexer()
}

fn beside_walk(home: &Home) -> Result<()> {
    corpus::write(&home.0.home(), &corpus::sizes(20_000, 2e8, 1e5));
    time(&mut home.ours(&["index"]))?;
    let mut walk = home.0.command("find");
    walk.args([".claude", ".codex"].map(|folder| home.0.home().join(folder))).args([
        "-type",
        "f",
        "-printf",
        "%s %T@ %p\n",
    ]);
    for (case, args) in [("List of 50 of 20,000 sessions", &LIST[..]), ("List of all 20,000", &["ls"])] {
        let (ours, walk) = race(|| Ok(()), &mut home.ours(args), &mut walk)?;
        let result = format!("{ours:.0} ms against {walk:.0} ms for `find`, {:.2}x", ours / walk);
        row(case, result, Some(("1.5x", ours <= 1.5 * walk)));
    }
    let peak_mb = home.peak_mb(&["ls"])?;
    row("Memory for that", format!("{peak_mb:.0} MB"), Some(("50 MB", peak_mb < 50.0)));
    Ok(())
}

struct Home(TestEnv);

impl Home {
    fn ours(&self, args: &[&str]) -> Command {
        let mut command = self.0.ptln_command();
        command.args(["llms", "--json"]).args(args);
        command
    }

    fn peer(&self, args: &[&str]) -> Command {
        let mut command = self.0.command(tools::SESSIONS_PEER.executable().with_file_name("fr"));
        command.arg("--json").args(args);
        command
    }

    /// Holds the lock that an indexer takes.
    fn without_indexer<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let cache = self.0.home().join(".partyline/cache/sessions");
        fs::create_dir_all(&cache)?;
        let lock = fs::File::open(cache)?;
        lock.lock()?;
        work()
    }

    fn wait_for_indexer(&self) -> Result<()> {
        self.without_indexer(|| Ok(()))
    }

    /// A list is over too soon to be watched, so it is caught while it waits for its output to be read.
    fn peak_mb(&self, args: &[&str]) -> Result<f64> {
        let mut child = self.ours(args).stdout(std::process::Stdio::piped()).spawn()?;
        let mut output = child.stdout.take().context("no pipe")?;
        let (mut peak_mb, mut block) = (None, [0; 4096]);
        while std::io::Read::read(&mut output, &mut block)? > 0 {
            peak_mb = super::high_water_mb(child.id()).or(peak_mb);
        }
        ensure!(child.wait()?.success(), "the list failed");
        peak_mb.context("measuring memory needs Linux")
    }
}

fn count(command: &mut Command) -> Result<usize> {
    let listed = Running::start(command).finish().expect_exit(0).json();
    Ok(listed.get("sessions").unwrap_or(&listed).as_array().context("no list")?.len())
}

/// In turns, so that both meet the same load.
fn race(
    mut before: impl FnMut() -> Result<()>,
    ours: &mut Command,
    other: &mut Command,
) -> Result<(f64, f64)> {
    let round = |_| before().and_then(|()| Ok((time(ours)?, time(other)?)));
    let (ours, others) = (0..ROUNDS).map(round).collect::<Result<_>>()?;
    Ok((median(ours), median(others)))
}

fn median_of(rounds: usize, mut once: impl FnMut() -> Result<f64>) -> Result<f64> {
    Ok(median((0..rounds).map(|_| once()).collect::<Result<_>>()?))
}

fn compare(case: &str, ours: f64, peers: f64, target: f64) {
    let result = format!("{ours:.0} ms against {peers:.0} ms for fast-resume, {:.1}x faster", peers / ours);
    row(case, result, Some((&format!("{target}x"), peers >= target * ours)));
}
