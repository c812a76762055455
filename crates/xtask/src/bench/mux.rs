//! The built-in host beside plain tmux and a bare pty, each showing a shell on a 120x40 terminal.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ptln_testkit::TestEnv;
use pty_process::blocking::{Command, Pty};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{high_water_mb, median, row};

const FLOOD_BYTES: usize = 50_000_000;
const FLOODS: usize = 5;
const KEYS: usize = 1000;
const IDLE: Duration = Duration::from_secs(5);
/// A byte that is in no flood, command, status row or escape sequence.
const MARK: u8 = b'^';
const PRINT_MARK: &str = r"printf '\136'";

pub(super) fn speed(ptln: &Path) -> Result<()> {
    let tmux = which::which("tmux").context("this benchmark needs tmux")?;
    let mut hosts = [
        Session::start(ptln, &["new", "shell"], &["tmux", "--quit"])?,
        Session::start(&tmux, &["-S", "../tmux", "-f", "/dev/null"], &["-S", "../tmux", "kill-server"])?,
        Session::start(Path::new("/bin/sh"), &[], &["-c", ""])?,
    ];
    for (name, line) in
        [("plain text", plain_line as fn(usize) -> String), ("coloured source", coloured_line)]
    {
        let file = hosts[0].env.path("flood.txt");
        let (mut text, mut lines) = (String::new(), (0..).map(line));
        while text.len() < FLOOD_BYTES {
            text.extend(lines.next());
        }
        std::fs::write(&file, text)?;
        let [ours, tmux, bare] = in_turns(&mut hosts, FLOODS, |host| host.flood(&file))?;
        let [ours_cpu, tmux_cpu] = [&ours, &tmux].map(|runs| median(runs.iter().map(|run| run.1).collect()));
        let [ours, tmux, bare] =
            [ours, tmux, bare].map(|runs| median(runs.iter().map(|run| run.0).collect()));
        let result = format!(
            "{ours:.2} s against {tmux:.2} s, {:.2}x; CPU {ours_cpu:.2} s against {tmux_cpu:.2} s; bare pty {bare:.2} s",
            ours / tmux
        );
        row(&format!("`cat` of 50 MB of {name}, beside tmux"), result, Some(("0.5x", ours <= tmux / 2.0)));
    }
    let peak = hosts[0].processes().filter_map(high_water_mb).fold(0.0, f64::max);
    row("The built-in host with a full scrollback", format!("{peak:.0} MB"), None);

    hosts.iter_mut().try_for_each(|host| host.run("stty -icanon -echo; cat"))?;
    let [ours, tmux, bare] = in_turns(&mut hosts, KEYS, Session::echo)?.map(median);
    let result = format!("{ours:.0} µs against {tmux:.0} µs; bare pty {bare:.0} µs");
    row("Echo, beside tmux", result, Some(("no slower", ours <= tmux)));

    sleep(IDLE);
    let before = hosts.each_ref().map(Session::cpu_seconds);
    sleep(IDLE);
    let [ours, tmux] = [0, 1].map(|index| (hosts[index].cpu_seconds() - before[index]) * 1e3);
    let result = format!("{ours:.2} ms against {tmux:.2} ms");
    row("CPU in 5 idle seconds, beside tmux", result, Some(("none", ours == 0.0)));
    Ok(())
}

/// Each host meets the same load on the machine.
fn in_turns<T>(
    hosts: &mut [Session; 3],
    rounds: usize,
    measure: impl Fn(&mut Session) -> Result<T>,
) -> Result<[Vec<T>; 3]> {
    let mut results = [const { Vec::new() }; 3];
    for index in (0..3).cycle().take(3 * rounds) {
        results[index].push(measure(&mut hosts[index])?);
    }
    Ok(results)
}

fn plain_line(number: usize) -> String {
    let words = "the quick brown fox jumps over the lazy dog ".repeat(4);
    format!("{number:>8} {}\n", &words[number % 9..20 + number * 37 % 110])
}

fn coloured_line(number: usize) -> String {
    let indent = "    ".repeat(number % 4);
    match number % 5 {
        0 => format!(
            "{indent}\x1b[2;3m// Größe → {number}: a comment that explains the next few lines\x1b[0m\n"
        ),
        1 => format!(
            "{indent}\x1b[35mlet\x1b[0m total = \x1b[38;5;75mmeasure\x1b[0m(&rows, \x1b[33m{number}\x1b[0m);\n"
        ),
        2 => format!(
            "{indent}report.push(\x1b[38;2;152;195;121m\"row {number} of the table\"\x1b[0m.into());\n"
        ),
        3 => format!("{indent}}}\n"),
        _ => format!("{indent}\x1b[1;35mif\x1b[0m total > limit && !options.quiet {{\n"),
    }
}

/// Dropping it ends the host.
struct Session {
    env: TestEnv,
    pty: Pty,
    client: Child,
    executable: PathBuf,
    quit: &'static [&'static str],
}

impl Session {
    fn start(executable: &Path, args: &[&str], quit: &'static [&'static str]) -> Result<Self> {
        let mut env = TestEnv::new(executable);
        let variables = [
            ("PARTYLINE_MUX", "classic"),
            ("SHELL", "/bin/sh"),
            ("TERM", "xterm-256color"),
            ("LANG", "C.UTF-8"),
        ];
        variables.into_iter().for_each(|(name, value)| env.set_var(name, value));
        let (pty, pts) = pty_process::blocking::open()?;
        pty.resize(pty_process::Size::new(40, 120))?;
        let command = Command::new(executable).args(args).env_clear().envs(env.variables());
        let client = command.current_dir(env.repo()).spawn(pts)?;
        let mut session = Self { env, pty, client, executable: executable.canonicalize()?, quit };
        session.drain(Duration::from_secs(2))?;
        Ok(session)
    }

    /// Seconds, and the host's seconds of CPU.
    fn flood(&mut self, file: &Path) -> Result<(f64, f64)> {
        self.run("true")?;
        let (cpu, started) = (self.cpu_seconds(), Instant::now());
        self.pty.write_all(format!("cat '{}'; {PRINT_MARK}\r", file.display()).as_bytes())?;
        self.wait_for_mark()?;
        let measured = (started.elapsed().as_secs_f64(), self.cpu_seconds() - cpu);
        self.drain(Duration::from_millis(200))?;
        Ok(measured)
    }

    /// Microseconds.
    fn echo(&mut self) -> Result<f64> {
        let started = Instant::now();
        self.pty.write_all(&[MARK])?;
        self.wait_for_mark()?;
        let elapsed = started.elapsed();
        self.drain(Duration::from_millis(3))?;
        Ok(elapsed.as_secs_f64() * 1e6)
    }

    /// On a cleared screen, where no old mark can be painted again.
    fn run(&mut self, command: &str) -> Result<()> {
        self.pty.write_all(format!("printf '\\033[H\\033[J'; {command}\r").as_bytes())?;
        self.drain(Duration::from_millis(300))
    }

    fn wait_for_mark(&mut self) -> Result<()> {
        let mut buffer = [0; 16 << 10];
        loop {
            ensure!(self.has_output(Duration::from_secs(60))?, "the mark never appeared");
            let length = self.pty.read(&mut buffer)?;
            if buffer[..length].contains(&MARK) {
                return Ok(());
            }
        }
    }

    fn drain(&mut self, quiet: Duration) -> Result<()> {
        while self.has_output(quiet)? {
            ensure!(self.pty.read(&mut [0; 4096])? > 0, "the terminal closed");
        }
        Ok(())
    }

    fn has_output(&self, within: Duration) -> Result<bool> {
        Ok(poll(&mut [PollFd::new(&self.pty, PollFlags::IN)], Some(&Timespec::try_from(within)?))? > 0)
    }

    /// The server, the client and any helper.
    fn processes(&self) -> impl Iterator<Item = u32> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let is_ours = |path: PathBuf| {
            path.join("exe").read_link().is_ok_and(|executable| executable == self.executable)
                && std::fs::read_to_string(path.join("environ"))
                    .is_ok_and(|variables| variables.contains(&*self.env.home().to_string_lossy()))
        };
        entries
            .filter(move |entry| is_ours(entry.path()))
            .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
    }

    fn cpu_seconds(&self) -> f64 {
        self.processes().map(super::cpu_seconds).sum()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.env.command(&self.executable).args(self.quit).output().ok();
        self.client.kill().ok();
        self.client.wait().ok();
    }
}
