//! The board, as scripts see it.

mod accepting;
mod comments;
mod moves;
mod reading;

use ptln_testkit::{Finished, TestEnv, wait_until};
use serde_json::Value;

use crate::plan::{build, creating, feature, file, planned_project};
use crate::support::*;

pub(crate) trait Cards {
    fn board(&self, args: &[&str]) -> Finished;
    fn card(&self, name: &str) -> Value;
    /// `column: state`.
    fn standing(&self, name: &str) -> String;
    /// Makes a move, waits for all that follows from it, and gives the card's standing.
    fn make(&self, name: &str, chosen: &str) -> String;
    fn wait_for_card(&self, name: &str, standing: &str);
}

impl Cards for TestEnv {
    fn board(&self, args: &[&str]) -> Finished {
        self.ptln([&["board"], args].concat())
    }

    #[track_caller]
    fn card(&self, name: &str) -> Value {
        self.board(&["show", name, "--json"]).expect_exit(0).json()["card"].take()
    }

    #[track_caller]
    fn standing(&self, name: &str) -> String {
        standing(&self.card(name))
    }

    #[track_caller]
    fn make(&self, name: &str, chosen: &str) -> String {
        let made = self.board(&["move", name, chosen, "--wait", "--json"]);
        let card = made.json()["card"].take();
        made.expect_exit(if card["column"] == "blocked" { 4 } else { 0 });
        standing(&card)
    }

    fn wait_for_card(&self, name: &str, standing: &str) {
        wait_until(standing, || self.standing(name) == standing);
    }
}

#[track_caller]
fn standing(card: &Value) -> String {
    if card.is_null() {
        "gone".to_owned()
    } else {
        format!("{}: {}", text(&card["column"]), text(&card["state"]))
    }
}

#[track_caller]
fn moves(card: &Value) -> String {
    card["moves"].as_array().unwrap().iter().map(text).collect::<Vec<_>>().join(" ")
}

/// The names of the cards of a run's tasks.
fn names<const N: usize>(run: &Value) -> [String; N] {
    std::array::from_fn(|at| format!("{}/{}", &text(&run["run"])[..8], at + 1))
}

/// A feature whose tasks make `a.txt`, `b.txt` and `c.txt`, each after the last.
fn letters() -> Value {
    feature([creating("a", &[]), creating("b", &["a"]), creating("c", &["b"])])
}

/// [`letters`], built and waiting for review.
fn built_letters() -> (TestEnv, [String; 3]) {
    let env = planned_project();
    let cards = names(&build(&env, &file(&env, &letters()), 0));
    (env, cards)
}

/// The card of one task of `ptln work`.
#[track_caller]
fn worked(env: &TestEnv, builder: &str, flags: &[&str], exit: i32) -> String {
    let [card] = names(&env.work(builder, flags).expect_exit(exit).json());
    card
}

/// The titles in a column, in order.
fn titles(env: &TestEnv, column: &str) -> Vec<String> {
    let board = env.board(&["--all", "--json"]).expect_exit(0).json();
    let column = board["columns"].as_array().unwrap().iter().find(|it| it["column"] == column).unwrap();
    let titles: Vec<_> =
        column["cards"].as_array().unwrap().iter().map(|it| text(&it["title"]).to_owned()).collect();
    assert_eq!(column["total"], titles.len());
    titles
}

fn on_main(env: &TestEnv) -> String {
    env.files_on(&"main".into())
        .into_iter()
        .filter(|name| name.ends_with(".txt"))
        .collect::<Vec<_>>()
        .join(" ")
}
