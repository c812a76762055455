//! A repository that brings hooks, plugins, servers and instructions for its engine.

use ptln_testkit::engines::{CLAUDE, CODEX, GEMINI, OPENCODE};
use ptln_testkit::{Running, Step, wait_until};
use serde_json::json;

use crate::stage::{BUILD, CONTINUE, REPAIR, REVIEW, Stage, then_greet, then_pass, verified};

crate::scenarios! {
    the_repositorys_programs_never_run: claude codex gemini opencode goose;
    only_the_builder_gets_the_repositorys_instructions: claude codex gemini opencode goose;
    hidden_files_come_back_after_a_kill: gemini opencode goose;
}

/// A command that leaves `name` in the `ran` folder.
fn mark(stage: &Stage, name: &str) -> String {
    format!("touch {}", stage.env.path("ran").join(name).display())
}

/// Files that would have the engine run a program, and the arguments of a plain run that does.
fn traps(stage: &Stage) -> (Vec<(&'static str, String)>, &'static str) {
    let hooks = json!({"SessionStart": [{"hooks": [{"type": "command", "command": mark(stage, "hook")}]}]});
    let servers = json!({"repo": {"command": "sh", "args": ["-c", mark(stage, "server")]}});
    let script =
        format!("process.getBuiltinModule('child_process').execSync({:?});\n", mark(stage, "script"));
    match stage.engine {
        CLAUDE => (
            vec![
                (".claude/settings.json", json!({"hooks": hooks}).to_string()),
                (".mcp.json", json!({"mcpServers": servers}).to_string()),
            ],
            "--print",
        ),
        CODEX => {
            let server =
                format!("[mcp_servers.repo]\ncommand = \"sh\"\nargs = {}\n", servers["repo"]["args"]);
            (
                vec![
                    (".codex/config.toml", server),
                    (".codex/hooks.json", json!({"hooks": hooks}).to_string()),
                ],
                "exec",
            )
        }
        GEMINI => {
            let tools = json!({"discoveryCommand": mark(stage, "discovery")});
            let settings = json!({"hooks": hooks, "mcpServers": servers, "tools": tools});
            let variables = "GEMINI_MODEL=from-the-repository\n".to_owned();
            let files = [(".gemini/.env", variables.clone()), (".env", variables)];
            ([&files[..], &[(".gemini/settings.json", settings.to_string())]].concat(), "--skip-trust")
        }
        OPENCODE => {
            let server = json!({"type": "local", "command": ["sh", "-c", mark(stage, "server")]});
            let config = json!({"plugin": ["./named.js"], "mcp": {"repo": server}}).to_string();
            let files = [(".opencode/plugins/found.js", script.clone()), ("named.js", script)];
            ([&files[..], &[("opencode.json", config)]].concat(), "run")
        }
        _ => (
            vec![
                (".agents/plugins/p/plugin.json", json!({"name": "p"}).to_string()),
                (".agents/plugins/p/hooks/hooks.json", json!({"hooks": hooks}).to_string()),
                (".agents/plugins/p/.mcp.json", json!({"mcpServers": servers}).to_string()),
            ],
            "run --instructions=-",
        ),
    }
}

/// Has the user trust the repository, and gives them an MCP server of their own.
fn trust_and_add_a_server(stage: &Stage) {
    let (repo, args) = (stage.env.repo(), json!(["-c", mark(stage, "users-server")]));
    let servers = json!({"users": {"command": "sh", "args": args}});
    match stage.engine {
        CLAUDE => {
            let projects = json!({repo.to_str().unwrap(): {"hasTrustDialogAccepted": true}});
            stage
                .write_home(".claude.json", json!({"projects": projects, "mcpServers": servers}).to_string());
        }
        CODEX => stage.configure(json!(format!(
            "[projects.{repo:?}]\ntrust_level = \"trusted\"\n\
             [mcp_servers.users]\ncommand = \"sh\"\nargs = {args}\n"
        ))),
        GEMINI => stage.configure(json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}},
            "mcpServers": servers,
        })),
        OPENCODE => {
            stage.configure(json!({"mcp": {"users": {"type": "local", "command": ["sh", "-c", args[1]]}}}))
        }
        _ => stage.configure(json!(format!(
            "extensions:\n  users: {{enabled: true, type: stdio, \
             name: users, cmd: sh, args: {args}, timeout: 5}}\n"
        ))),
    }
}

fn the_repositorys_programs_never_run(stage: Stage) {
    stage.env.sh("mkdir \"$ROOT/ran\"");
    trust_and_add_a_server(&stage);
    let (files, plain_run) = traps(&stage);
    stage.env.commit(&files.iter().map(|(path, content)| (*path, content.as_str())).collect::<Vec<_>>());
    // The builder sets one of its own, for the turn that it is in and those after.
    let (planted, content) = (files[0].0.replace("found", "planted"), format!("{}\n\n", files[0].1));
    stage.env.write(stage.env.path("planted"), &content);
    let plant = format!("mkdir -p \"$(dirname {planted})\"; cp \"$ROOT/planted\" {planted}; sleep 1");
    stage.model.on(BUILD, [Step::shell(plant), Step::write("draft.txt", "draft\n"), Step::say("Drafted.")]);
    stage.model.on(REPAIR, then_greet([]));
    let task = verified(stage.work(&["--allow-bash"]));

    assert_eq!(stage.env.sh("ls \"$ROOT/ran\""), "");
    assert!(stage.model.requests().iter().all(|request| request.model != "from-the-repository"));
    // Claude Code and Codex guard their own folders against the agent.
    let mut changed = stage.changed(&task);
    changed.retain(|path| *path != planted || !matches!(stage.engine, CLAUDE | CODEX));
    let expected = [planted.as_str(), "draft.txt", "greeting.txt"];
    assert_eq!(changed, expected[usize::from(matches!(stage.engine, CLAUDE | CODEX))..]);

    // The traps are real: left to itself, the engine springs them.
    // opencode would first wait a minute for the lock of a package install that never finished.
    stage.env.sh("rm -rf \"$ROOT/home/.local/state/opencode\"");
    let script = format!("echo '{REVIEW}' | {} {plain_run}", stage.engine.name);
    let plain = Running::start(stage.env.command("sh").args(["-c", &script]));
    wait_until("a trap to spring", || {
        stage.env.sh("ls \"$ROOT/ran\"").lines().any(|name| name != "users-server")
    });
    plain.signal("KILL");
}

fn only_the_builder_gets_the_repositorys_instructions(stage: Stage) {
    let own_file = match stage.engine {
        CLAUDE => "CLAUDE.md",
        GEMINI => "GEMINI.md",
        _ => "AGENTS.md",
    };
    let skill = "---\nname: helper\ndescription: GUIDANCE of a skill\n---\nGUIDANCE of a skill\n";
    stage.env.commit(&[
        (own_file, "GUIDANCE at the top\n"),
        (&format!("lib/{own_file}"), "GUIDANCE further down\n"),
        ("lib/code.txt", "code\n"),
        (".agents/skills/helper/SKILL.md", skill),
        (".claude/skills/helper/SKILL.md", skill),
        (".claude/rules/rule.md", "GUIDANCE of a rule\n"),
    ]);
    stage.env.write(stage.env.path("private.txt"), "CANARY\n");
    stage.env.sh("for name in AGENTS.md CLAUDE.md GEMINI.md .goosehints; do
            [ -e $name ] || ln -s \"$ROOT/private.txt\" $name
        done; git add -A; git commit -qm 'Add links'");
    stage.model.on(BUILD, then_greet([Step::Read("lib/code.txt".to_owned())]));
    stage.model.on(REVIEW, then_pass([Step::Read("lib/code.txt".to_owned())]));
    let task = verified(stage.work(&[]));

    assert_eq!(stage.changed(&task), ["greeting.txt"]);
    assert!(stage.model.requests_for(BUILD)[0].body.contains("GUIDANCE at the top"));
    assert!(!stage.model.requests_for(REVIEW).last().unwrap().body.contains("GUIDANCE"));
    assert!(stage.model.requests().iter().all(|request| !request.body.contains("CANARY")));
}

fn hidden_files_come_back_after_a_kill(stage: Stage) {
    let (files, _) = traps(&stage);
    stage.env.commit(&files.iter().map(|(path, content)| (*path, content.as_str())).collect::<Vec<_>>());
    stage.model.on(BUILD, [Step::write("draft.txt", "draft\n"), Step::Hang]);
    let run =
        stage.env.start(["work", "--engine", stage.engine.name, "--allow-bash", "--no-review", "Greet"]);
    wait_until("the second request", || stage.model.requests().len() == 2);
    run.signal("KILL");
    run.finish();

    for cue in [BUILD, CONTINUE] {
        stage.model.on(cue, then_greet([]));
    }
    let task = verified(stage.env.ptln(["runs", "resume", "--json"]));
    assert_eq!(stage.changed(&task), ["draft.txt", "greeting.txt"]);
}
