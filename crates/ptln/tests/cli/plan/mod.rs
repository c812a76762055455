//! Filing and promoting work.

mod filing;
mod interview;
mod promotion;
mod tools;

use ptln_testkit::{Finished, TestEnv};
use serde_json::{Value, json};

use crate::support::*;

/// Makes the file that a task's title ends in, and notes what it found in its tree.
pub(crate) const MAKE: &str = r#"name=$(grep -o -m1 'Create [a-z]*\.txt' | cut -d' ' -f2 | head -1)
echo "$name:" $(ls *.txt 2>/dev/null) >>"$ROOT/built"; echo made >"$name""#;

/// A project whose settings have [`MAKE`] build and a reviewer approve.
pub(crate) fn planned_project() -> TestEnv {
    let env = project();
    for (key, command) in [("cmd", MAKE), ("review-cmd", APPROVE)] {
        env.ptln(["settings", "set", key, command]).expect_exit(0);
    }
    env
}

/// A task to create `NAME.txt`, which comes after the tasks that create those of `after`.
pub(crate) fn creating(name: &str, after: &[&str]) -> Value {
    json!({
        "key": name,
        "title": format!("Create {name}.txt"),
        "document": "It goes at the top of the repository, and may have any line of text in it.",
        "acceptance_criteria": [{"text": "It is there", "command": format!("test -f {name}.txt")}],
        "depends_on": after,
    })
}

/// `item` with these fields in place of its own.
pub(crate) fn with(mut item: Value, fields: Value) -> Value {
    item.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    item
}

pub(crate) fn listed(env: &TestEnv) -> Value {
    env.ptln(["plan", "ls", "--json"]).expect_exit(0).json()
}

pub(crate) fn feature(children: impl IntoIterator<Item = Value>) -> Value {
    json!({"title": "Letters", "children": children.into_iter().collect::<Value>()})
}

pub(crate) fn add(env: &TestEnv, item: &Value) -> Finished {
    env.write(env.path("item.json"), item.to_string());
    env.ptln(["plan", "add", "--file", "../item.json", "--json"])
}

/// Files `item`, and gives its id.
#[track_caller]
pub(crate) fn file(env: &TestEnv, item: &Value) -> String {
    text(&add(env, item).expect_exit(0).json()["id"]).to_owned()
}

/// Promotes an item and waits for its run, whose JSON it gives.
#[track_caller]
pub(crate) fn build(env: &TestEnv, id: &str, exit: i32) -> Value {
    env.ptln(["plan", "promote", id, "--wait", "--json"]).expect_exit(exit).json()
}
