use chrono::{DateTime, Local, Utc};
use ptln_sessions::Filter;
use ptln_testkit::transcripts::Transcript;

use crate::Machine;

const DAYS: [&str; 3] = ["2025-03-01T12:00:00Z", "2025-03-03T12:00:00Z", "2025-03-05T12:00:00Z"];

/// The number of the day, the model, the tokens, the cost, and the tokens that have none.
fn spent(machine: &Machine, filter: &Filter) -> Vec<(usize, String, u64, Option<f64>, u64)> {
    let days = DAYS.map(|day| day.parse::<DateTime<Utc>>().unwrap().with_timezone(&Local).date_naive());
    let rows = machine.catalog().spending(filter).unwrap().items.into_iter().map(|row| {
        let day = days.iter().position(|&day| day == row.day).unwrap();
        (day, row.model.unwrap(), row.usage.tokens(), row.usage.cost_usd, row.unpriced_tokens)
    });
    rows.collect()
}

#[test]
fn spending_lands_on_its_day_and_model_and_counts_once() {
    let machine = Machine::new();
    let mut first = Transcript::claude("first", "/a").at(DAYS[0]).model("big").user("Hi").agent("One");
    first.write(&machine);
    machine.catalog().index().unwrap();
    let path = first
        .at(DAYS[1])
        .agent("Two")
        .cost_so_far(3.0)
        .cost_so_far(3.0)
        .model("small")
        .cost_so_far(0.5)
        .write(&machine);
    Transcript::claude("helper", "/a")
        .sub_agent_of("first")
        .at(DAYS[1])
        .model("small")
        .agent("Found")
        .write(&machine);
    // A fork has a copy of every record.
    let copy = fs_err::read_to_string(path).unwrap();
    Transcript::claude("fork", "/a").at(DAYS[2]).model("big").raw(&copy).agent("Three").write(&machine);
    Transcript::codex("run", "/a")
        .headless()
        .at(DAYS[2])
        .model("other")
        .user("Go")
        .tool("ls", "")
        .agent("Done")
        .write(&machine);

    let row = |day, model: &str, tokens, cost, unpriced| (day, model.to_owned(), tokens, cost, unpriced);
    let expected = [
        row(0, "big", 120, Some(1.5), 0),
        row(1, "big", 120, Some(1.5), 0),
        row(1, "small", 120, Some(0.5), 0),
        row(2, "big", 120, None, 120),
        row(2, "other", 240, None, 240),
    ];
    for _ in ["read", "stored"] {
        assert_eq!(spent(&machine, &Filter::default()), expected);
    }
    assert_eq!(spent(&machine, &Filter { since: DAYS[1].parse().ok(), ..Filter::default() }), expected[1..]);
}

/// As Claude Code writes one: with the parent's requests and none of its reports, and a cost that includes them.
#[test]
fn a_fork_costs_what_it_added() {
    let machine = Machine::new();
    let mut parent = Transcript::claude("parent", "/a").at(DAYS[0]).model("m").user("Hi").agent("One");
    let copy = fs_err::read_to_string(parent.write(&machine)).unwrap();
    let copy = copy.replace(r#""type":"assistant""#, r#""requestSessionId":"parent","type":"assistant""#);
    let parent = parent.cost_so_far(1.0).model("small").cost_so_far(0.5).model("m");
    parent.at(DAYS[2]).agent("Later").cost_so_far(3.0).write(&machine);
    let fork =
        Transcript::claude("fork", "/a").at(DAYS[1]).model("m").raw(&copy).agent("Two").cost_so_far(9.0);
    fork.model("small").cost_so_far(0.5).write(&machine);
    let mut days = [0.0; 3];
    spent(&machine, &Filter::default()).iter().for_each(|row| days[row.0] += row.3.unwrap());
    assert_eq!(days.map(|usd: f64| (usd * 1000.0).round()), [1500.0, 8000.0, 2000.0]);
}

#[test]
fn a_list_has_a_whole_total_or_none() {
    let machine = Machine::new();
    let listed =
        || machine.catalog().list(&Filter::default()).unwrap().items[0].usage.map(|usage| usage.tokens());
    let mut transcript = Transcript::claude("one", "/a").user("Hi").agent("Small");
    transcript.write(&machine);
    assert_eq!(listed(), Some(120));
    transcript.tool("cat", &"x".repeat(2 << 20)).write(&machine);
    assert_eq!(listed(), None);
    assert_eq!((machine.tokens("one"), listed()), (240, Some(240)));
}
