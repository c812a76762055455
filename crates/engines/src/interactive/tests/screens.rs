use proptest::prelude::*;
use ptln_vocabulary::{Activity, Engine};

use crate::interactive::{has_draft, read_screen};

struct Capture {
    engine: Engine,
    activity: Option<Activity>,
    has_draft: bool,
    title: &'static str,
    screen: &'static str,
}

fn captures() -> Vec<Capture> {
    let parse = |section: &'static str| {
        let (heading, screen) = section.split_once("]\n").unwrap();
        let (words, title) = heading.split_once(" [").unwrap();
        let words: Vec<_> = words.split(' ').collect();
        let (engine, activity) = (words[0].parse().unwrap(), words[1].parse().ok());
        Capture { engine, activity, has_draft: words.contains(&"draft"), title, screen }
    };
    include_str!("screens.txt").split("\n=== ").skip(1).map(parse).collect()
}

#[test]
fn real_screens_are_read() {
    for capture in captures() {
        let Capture { engine, title, screen, .. } = capture;
        let read = (read_screen(engine, title, screen), has_draft(engine, screen));
        assert_eq!(read, (capture.activity, capture.has_draft), "{engine}:\n{screen}");
    }
}

#[test]
fn a_reply_that_quotes_a_whole_screen_changes_nothing() {
    let captures = captures();
    for shown in captures.iter().filter(|capture| capture.activity.is_some()) {
        for quoted in captures.iter().filter(|capture| capture.engine == shown.engine) {
            let margin = match shown.engine {
                Engine::Goose | Engine::Llm => "",
                Engine::Opencode => "     ",
                _ => "  ",
            };
            let reply: String = quoted.screen.lines().map(|line| format!("{margin}{line}\n")).collect();
            let screen = format!("{reply}\n{}", shown.screen);
            assert_eq!(read_screen(shown.engine, shown.title, &screen), shown.activity, "\n{screen}");
        }
    }
}

proptest! {
    #[test]
    fn half_drawn_screens_are_harmless(lines in prop::collection::vec(any::<prop::sample::Index>(), 0..12)) {
        let all: Vec<_> = include_str!("screens.txt").lines().collect();
        let screen = lines.iter().map(|line| *line.get(&all)).collect::<Vec<_>>().join("\n");
        for &engine in Engine::ALL {
            read_screen(engine, "", &screen);
            has_draft(engine, &screen);
        }
    }
}
