//! Worked examples: the server over HTTP, and what marks mean to the gate.

mod access;
mod marks;
mod revising;

use std::io::{Read, Write};
use std::net::TcpStream;

use ptln_testkit::{Running, TestEnv, wait_until};
use serde_json::{Value, json};

use crate::plan::*;
use crate::support::*;

const PAGE: &str = "<!doctype html><html><button id=pay>Pay now</button></html>\n";

fn publish(env: &TestEnv, id: &str, page: &str) {
    env.write(env.path("page.html"), page);
    env.ptln(["review", id, "--publish", "../page.html"]).expect_exit(0);
}

/// A project with one filed task, which has an example.
fn with_example() -> (TestEnv, String) {
    let env = planned_project();
    let id = file(&env, &creating("a", &[]));
    publish(&env, &id, PAGE);
    (env, id)
}

struct Server {
    process: Running,
    host: String,
    path: String,
    token: String,
}

#[derive(Debug)]
struct Reply {
    status: u16,
    head: String,
    body: String,
}

impl Server {
    fn start(env: &TestEnv, args: &[&str]) -> Self {
        Self::of(env.start([&["review", "--no-open"], args].concat()))
    }

    fn of(process: Running) -> Self {
        wait_until("the link", || !process.stderr().is_empty());
        let printed = process.stdout();
        let (_, link) = printed.split_once("http://").unwrap_or_else(|| panic!("{}", process.stderr()));
        let (address, token) = link.split_once("?token=").unwrap();
        let (host, path) = address.split_at(address.find('/').unwrap());
        let token = token.chars().take_while(char::is_ascii_hexdigit).collect();
        Self { host: host.to_owned(), path: path.to_owned(), token, process }
    }

    /// Sends exactly these headers, which an HTTP library would not.
    fn send(&self, line: &str, headers: &[&str], body: &str) -> Reply {
        let (mut stream, mut reply) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let (headers, length) = (headers.join("\r\n"), body.len());
        let request = format!("{line} HTTP/1.0\r\n{headers}\r\nContent-Length: {length}\r\n\r\n{body}");
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        Reply { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() }
    }

    fn get(&self, path: &str, headers: &[&str]) -> Reply {
        self.send(&format!("GET {path}"), &[&[&*format!("Host: {}", self.host)], headers].concat(), "")
    }

    fn api(&self, method: &str, path: &str, body: &str) -> Reply {
        let (host, token) = (format!("Host: {}", self.host), format!("Authorization: Bearer {}", self.token));
        let headers = [&host, &token, "Content-Type: application/json"];
        self.send(&format!("{method} /api/examples{path}"), &headers, body)
    }

    fn post(&self, id: &str, what: &str, body: Value) -> Reply {
        self.api("POST", &format!("/{id}/{what}"), &body.to_string())
    }

    fn view(&self, id: &str) -> Value {
        serde_json::from_str(&self.api("GET", &format!("/{id}"), "").body).unwrap()
    }

    #[track_caller]
    fn apply(&self, id: &str, markup: Value) {
        let reply = self.post(id, "markup", markup);
        assert_eq!(reply.status, 204, "{reply:?}");
    }

    #[track_caller]
    fn mark(&self, id: &str, kind: &str, body: &str) {
        self.apply(id, mark(kind, body));
    }
}

fn mark(kind: &str, body: &str) -> Value {
    json!({"do": "add", "version": 1, "kind": kind, "body": body, "shape": {"kind": "pin", "points": [[0.5, 0.5]]},
        "anchor": {"selector": "#pay", "text": "Pay now", "viewport": "mobile"}})
}

#[track_caller]
fn has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in\n{text}"));
}
