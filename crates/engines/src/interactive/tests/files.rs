use std::time::SystemTime;

use ptln_vocabulary::{Activity, Engine};
use serde_json::json;

use super::Home;
use crate::interactive::{Equipment, equipment, running};

#[test]
fn equipment_is_the_users_and_the_projects() {
    let home = Home::new();
    let found = [".claude/CLAUDE.md", "repo/CLAUDE.md", "repo/app/AGENTS.md"];
    let skills = [".claude/skills/b/SKILL.md", "repo/.claude/skills/a/SKILL.md"];
    let passed_over = ["repo/AGENTS.md", "repo/other/CLAUDE.md", "repo/.claude/skills/c/notes.md"];
    [&found[..], &skills, &passed_over].concat().iter().for_each(|name| home.write(name, ""));
    let project = json!({home.path("repo").to_str().unwrap(): {"mcpServers": {"private": {}}}});
    home.write(".claude.json", &json!({"mcpServers": {"user": {}}, "projects": project}).to_string());
    home.write("repo/.mcp.json", "\u{feff}{\"mcpServers\": {\"shared\": {}, \"user\": {}}}\r\n");
    home.write("repo/app/.mcp.json", "{");

    let expected = Equipment {
        instruction_files: found.map(|name| home.path(name)).into(),
        servers: ["private", "shared", "user"].map(String::from).into(),
        skills: ["a", "b"].map(String::from).into(),
    };
    assert_eq!(equipment(&home.launcher(&[]), Engine::Claude, &home.path("repo/app")), expected);
}

#[test]
fn only_a_process_that_still_runs_is_listed() {
    let home = Home::new();
    let (pid, now) = (std::process::id(), SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64);
    let records =
        [("live", pid, now, ""), ("dead", 1 << 30, now, ""), ("reused", pid, 1, ""), ("other", pid, 1, "1")];
    for (id, pid, started, ticks) in records {
        let record = json!({
            "pid": pid, "sessionId": id, "startedAt": started, "procStart": ticks,
            "status": "waiting", "waitingFor": "permission prompt",
        });
        home.write(format!(".claude/sessions/{id}.json"), &record.to_string());
    }
    home.write(".claude/sessions/cut.json", "{\"pid\":");
    home.write(".codex/thread-writer-locks/left-behind.lock", "");

    let [only] = &running(&home.launcher(&[]))[..] else { panic!("one is live") };
    assert_eq!((&*only.id, only.pid, only.activity), ("live", pid, Some(Activity::Waiting)));
    assert_eq!(only.reason.as_deref(), Some("permission prompt"));
}
