//! Shared memory: how often a brief has the needed fact, and speed beside the reference MCP memory server.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ptln_testkit::{TestEnv, recall, tools};
use serde_json::{Value, json};

use super::{high_water_mb, median, row, time};

const CALLS: usize = 200;

pub(super) fn quality(ptln: &Path) -> Result<()> {
    let env = TestEnv::new(ptln);
    recall::fill(&env, recall::corpus_size());
    for (set, tasks) in [("tuning", recall::TUNING_TASKS), ("held-out", recall::HELD_OUT_TASKS)] {
        for (category, score) in recall::score(&env, tasks).0 {
            let share = |count: usize| 100.0 * count as f64 / score.tasks as f64;
            let (ours, newest, shown) =
                (share(score.in_brief), share(score.in_twelve_newest), score.facts_shown / score.tasks);
            let result = format!(
                "{ours:.0}% of {} in briefs of {shown} facts; {newest:.0}% in the 12 newest",
                score.tasks
            );
            let target = (category == "all").then_some(("90%", ours >= 90.0));
            row(
                &format!("Needed fact among {}, {set} tasks, {category}", recall::corpus_size()),
                result,
                target,
            );
        }
    }
    Ok(())
}

pub(super) fn speed(ptln: &Path) -> Result<()> {
    crate::e2e::install_if_missing(&[tools::MEMORY_PEER])?;
    [10_000, 100_000].into_iter().try_for_each(|count| speed_at(ptln, count))
}

fn speed_at(ptln: &Path, count: usize) -> Result<()> {
    let env = TestEnv::new(ptln);
    let folder = recall::fill(&env, count);
    let entity = |name: &str, kind: &str, body: &str| json!({"type": "entity", "name": name, "entityType": kind, "observations": [body]});
    env.write(
        env.path("peer.jsonl"),
        recall::facts(count)
            .map(|[id, kind, _, body]| format!("{}\n", entity(&id, &kind, &body)))
            .collect::<String>(),
    );
    env.sh("sync");
    let say = |measure: &str, result: String, target: (&str, bool)| {
        row(
            &format!("{count} facts: {measure}"),
            result,
            (count == 10_000 && !target.0.is_empty()).then_some(target),
        );
    };
    let command = |args: &[&str]| time(env.ptln_command().arg("memory").args(args));
    say("building the index", format!("{:.1} s", command(&["brief"])? / 1e3), ("", true));

    // The peer looks for one substring, so each is asked for a word of a task: the longest, which is seldom a stop word.
    let tasks: Vec<_> = recall::rows::<3>(recall::HELD_OUT_TASKS).map(|[_, _, task]| task).collect();
    let word =
        |n: usize| tasks[n % tasks.len()].split(|c: char| !c.is_alphabetic()).max_by_key(|it| it.len());
    let body = |n: usize| format!("Benchmark fact {n}: the queue for region {n} drains before each deploy");
    let (mut ours, mut peer) = (env.ptln_command(), env.command(tools::MEMORY_PEER.executable()));
    let ours = Figures::of(
        ours.arg("cg-mcp"),
        CALLS,
        |n| ("recall", json!({"query": word(n)})),
        |n| ("remember", json!({"kind": "note", "body": body(n)})),
    )?;
    let peer = Figures::of(
        peer.env("MEMORY_FILE_PATH", env.path("peer.jsonl")),
        CALLS * 10_000 / count,
        |n| ("search_nodes", json!({"query": word(n)})),
        |n| ("create_entities", json!({"entities": [entity(&format!("new{n}"), "note", &body(n))]})),
    )?;
    let beside =
        |ours: f64, peer: f64| format!("{ours:.2} ms against {peer:.0} ms, {:.0}x faster", peer / ours);
    say(
        "MCP, start to first result",
        beside(ours.start, peer.start),
        ("10x", ours.start * 10.0 <= peer.start),
    );
    say("MCP, search", beside(ours.search, peer.search), ("10x", ours.search * 10.0 <= peer.search));
    let bare = median(
        (0..CALLS)
            .map(|n| write_and_sync(&folder.join(format!(".bare{n}")), &body(n)))
            .collect::<Result<_>>()?,
    );
    let add = format!("{}; a bare write and sync takes {bare:.2} ms", beside(ours.add, peer.add));
    say(
        "MCP, durable add",
        add,
        ("10x, or 2x the bare write", ours.add * 10.0 <= peer.add || ours.add <= 2.0 * bare),
    );
    say(
        "MCP, memory",
        format!("{:.0} MB against {:.0} MB", ours.peak_mb, peer.peak_mb),
        ("30 MB", ours.peak_mb < 30.0),
    );

    let (mut gits, mut plain, mut ranked, mut found) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (n, task) in tasks.iter().enumerate() {
        gits.push(time(env.command(env.path("bin/git")).arg("--version"))?);
        plain.push(command(&["brief"])?);
        ranked.push(command(&["brief", "--for", task])?);
        found.push(command(&["search", word(n).unwrap_or_default()])?);
    }
    let git = median(gits);
    for (name, times) in [("brief", plain), ("brief --for", ranked), ("search", found)] {
        let ours = median(times);
        let target = (if name == "search" { "" } else { "15x" }, ours <= 15.0 * git);
        say(&format!("`memory {name}`"), format!("{ours:.1} ms, {:.1}x `git --version`", ours / git), target);
    }
    say(
        "`memory ls --json`, which looks at every file",
        format!("{:.0} ms", command(&["ls", "--json"])?),
        ("", true),
    );
    env.git(["init", "--quiet", "--bare", "../memory.git"]);
    let first = command(&["sync", "--remote", "../memory.git"])? / 1e3;
    let add = median(
        (0..5).map(|n| command(&["add", "note", &format!("Shared fact {n}")])).collect::<Result<_>>()?,
    );
    say(
        "the first sync, and then `memory add` with its push",
        format!("{first:.1} s, {add:.0} ms"),
        ("", true),
    );
    Ok(())
}

fn write_and_sync(path: &Path, text: &str) -> Result<f64> {
    let (started, mut file) = (Instant::now(), std::fs::File::create_new(path)?);
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    Ok(started.elapsed().as_secs_f64() * 1e3)
}

/// Medians, in milliseconds.
struct Figures {
    start: f64,
    search: f64,
    add: f64,
    peak_mb: f64,
}

impl Figures {
    fn of(
        server: &mut Command,
        calls: usize,
        search: impl Fn(usize) -> (&'static str, Value),
        add: impl Fn(usize) -> (&'static str, Value),
    ) -> Result<Self> {
        let first = |n| {
            let started = Instant::now();
            let mut client = Client::start(server)?;
            client.call(search(n))?;
            Ok(started.elapsed().as_secs_f64() * 1e3)
        };
        let start = median((0..11).map(first).collect::<Result<_>>()?);
        let mut client = Client::start(server)?;
        let search = median((0..calls).map(|n| client.call(search(n))).collect::<Result<_>>()?);
        let add = median((0..calls).map(|n| client.call(add(n))).collect::<Result<_>>()?);
        // Long enough for whatever a server does in the background to count.
        std::thread::sleep(std::time::Duration::from_secs(2));
        Ok(Self {
            start,
            search,
            add,
            peak_mb: high_water_mb(client.child.id()).context("measuring memory needs Linux")?,
        })
    }
}

pub(super) struct Client {
    child: Child,
    replies: BufReader<ChildStdout>,
    sent: u64,
}

impl Client {
    pub(super) fn start(server: &mut Command) -> Result<Self> {
        let mut child = server.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut client =
            Self { replies: BufReader::new(child.stdout.take().context("no stdout")?), child, sent: 0 };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
        client.request("initialize", hello)?;
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(client)
    }

    pub(super) fn call(&mut self, (name, arguments): (&str, Value)) -> Result<f64> {
        self.request("tools/call", json!({"name": name, "arguments": arguments}))
    }

    /// Until the reply's last byte, and without the time to parse it.
    fn request(&mut self, method: &str, params: Value) -> Result<f64> {
        self.sent += 1;
        let (started, mut reply) = (Instant::now(), String::new());
        self.send(&json!({"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params}))?;
        self.replies.read_line(&mut reply)?;
        let (millis, reply) = (started.elapsed().as_secs_f64() * 1e3, serde_json::from_str::<Value>(&reply)?);
        ensure!(reply["result"].is_object() && reply["result"]["isError"] != true, "{reply}");
        Ok(millis)
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(self.child.stdin.as_mut().context("no stdin")?.write_all(format!("{message}\n").as_bytes())?)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
