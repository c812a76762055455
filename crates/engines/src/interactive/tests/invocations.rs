use ptln_vocabulary::{Engine, Permissions};
use serde_json::{Value, json};

use super::Home;
use crate::interactive::{Invocation, Sitting, hook_reply, invocation, permissions};
use crate::{Installed, McpServer, Problem};

const ID: &str = "01a2e12f-d8ac-7f82-b1c2-2cf724440728";

#[derive(Default)]
struct Ask<'a> {
    resume: Option<&'a str>,
    prompt: Option<&'a str>,
    permissions: Option<Permissions>,
    servers: &'a [McpServer],
    hook: &'a [String],
    home: Option<&'a std::path::Path>,
    variables: &'a [(&'a str, &'a str)],
}

async fn ask(home: &Home, engine: Engine, ask: Ask<'_>) -> Result<Invocation, Problem> {
    let sitting = Sitting {
        installed: &Installed { engine, path: "/none/engine".into(), args: Vec::new() },
        dir: &home.path("repo"),
        resume: ask.resume,
        prompt: ask.prompt,
        permissions: ask.permissions.unwrap_or(Permissions::Default),
        model: None,
        extra: &[],
        brief: None,
        servers: ask.servers,
        hook: ask.hook,
        scratch: &home.path("ptln/scratch"),
        home: ask.home,
    };
    invocation(&home.launcher(ask.variables), &sitting).await
}

fn words(invocation: &Invocation) -> String {
    invocation.argv[1..].join(" ".as_ref()).into_string().unwrap()
}

fn variable(invocation: &Invocation, name: &str) -> Option<String> {
    invocation.env.iter().find(|(key, _)| key == name).map(|(_, value)| value.to_str().unwrap().to_owned())
}

#[tokio::test]
async fn each_engine_resumes_with_an_inert_message() {
    let cases = [
        (Engine::Claude, r"--resume=ID -- Request: /x \@y a@b", None),
        (Engine::Codex, "resume --cd=DIR -- ID Request: /x @y a@b", None),
        (Engine::Gemini, "--resume=ID", Some(r"Request: /x \@y a\@b")),
        (Engine::Opencode, "--session=ID", Some("Request: /x @y a@b")),
        (Engine::Goose, "session --resume --history --session-id=ID", Some("Request: /x @y a@b")),
        (Engine::Antigravity, r"--conversation=ID --prompt-interactive=Request: /x \@y a@b", None),
        (Engine::Llm, "chat --cid=ID", Some("Request: /x @y a@b")),
        (Engine::PrimeAgent, "--resume ID -- Request: /x @y a@b", None),
    ];
    for (engine, expected, typed) in cases {
        let home = Home::new();
        let asked = Ask { resume: Some(ID), prompt: Some(" /x @y a@b\n"), ..Ask::default() };
        let invocation = ask(&home, engine, asked).await.unwrap();
        let words = words(&invocation).replace(ID, "ID").replace(home.path("repo").to_str().unwrap(), "DIR");
        assert_eq!((&*words, invocation.type_in.as_deref()), (expected, typed));
        assert_eq!(invocation.session_id.as_deref(), Some(ID));
    }
}

#[tokio::test]
async fn geminis_first_message_waits_for_its_question_about_trust() {
    let home = Home::new();
    for (rule, typed) in [("TRUST_FOLDER", Some("Do it")), ("TRUST_PARENT", None)] {
        home.write(
            ".gemini/trustedFolders.json",
            &json!({home.path("other").to_str().unwrap(): rule}).to_string(),
        );
        let invocation =
            ask(&home, Engine::Gemini, Ask { prompt: Some("Do it"), ..Ask::default() }).await.unwrap();
        assert_eq!(invocation.type_in.as_deref(), typed);
        assert_eq!(words(&invocation).contains("Do it"), typed.is_none());
    }
}

#[tokio::test]
async fn one_word_is_not_a_subcommand() {
    let asked = Ask { prompt: Some("update"), ..Ask::default() };
    assert!(words(&ask(&Home::new(), Engine::Claude, asked).await.unwrap()).ends_with("-- Request: update"));
}

#[tokio::test]
async fn what_would_open_another_conversation_is_refused() {
    let cases = [
        (Engine::Claude, "--help"),
        (Engine::Codex, "a-name"),
        (Engine::Gemini, "latest"),
        (Engine::Gemini, "1"),
        (Engine::Opencode, ""),
        (Engine::PrimeAgent, "--help"),
    ];
    for (engine, id) in cases {
        let problem =
            ask(&Home::new(), engine, Ask { resume: Some(id), ..Ask::default() }).await.unwrap_err();
        assert!(problem.message.contains("the id of a session"), "{problem}");
    }
}

#[tokio::test]
async fn a_long_message_is_refused() {
    let prompt = "a".repeat((32 << 10) + 1);
    let asked = Ask { prompt: Some(&prompt), ..Ask::default() };
    assert!(ask(&Home::new(), Engine::Claude, asked).await.unwrap_err().message.contains("32 KB"));
}

#[tokio::test]
async fn checks_are_bypassed_only_when_that_is_asked_for() {
    let home = Home::new();
    for &engine in Engine::ALL {
        for &level in Permissions::ALL {
            let outcome = ask(&home, engine, Ask { permissions: Some(level), ..Ask::default() }).await;
            assert_eq!(outcome.is_ok(), permissions(engine).contains(&level));
            let Ok(invocation) = outcome else { continue };
            let bypasses =
                ["--dangerously", "yolo", "--auto"].iter().any(|flag| words(&invocation).contains(flag))
                    || variable(&invocation, "GOOSE_MODE").is_some();
            assert_eq!(bypasses, level == Permissions::Bypass, "{engine} {level}");
        }
    }
}

#[tokio::test]
async fn another_home_overrides_what_would_lead_out_of_it() {
    let (home, other) = (Home::new(), Home::new());
    let variables = &[("GEMINI_CLI_HOME", "/none"), ("XDG_CONFIG_HOME", "/none")];
    let asked = Ask { home: Some(&other.path("")), variables, ..Ask::default() };
    let Invocation { mut argv, env, .. } = ask(&home, Engine::Gemini, asked).await.unwrap();

    // A shell in the engine's place tells what it would see.
    argv.pop();
    let script = r#"echo "$HOME $XDG_CONFIG_HOME $(readlink "$GEMINI_CLI_HOME/.gemini/tmp")""#;
    let command = home.launcher(variables).command(&argv[0]).args(&argv[1..]).args(["/bin/sh", "-c", script]);
    let seen = command.envs(env).output(std::time::Duration::from_secs(60)).await.unwrap().text();
    assert_eq!(seen.trim(), format!("{}  {}", other.path("").display(), other.path(".gemini/tmp").display()));
}

#[tokio::test]
async fn opencode_keeps_the_users_servers_and_plugins() {
    let home = Home::new();
    home.write("repo/opencode.json", r#"{"mcp": {"theirs": {"enabled": false}}}"#);
    let server =
        |name: &str| McpServer { name: name.into(), command: "x".into(), args: vec![], variables: vec![] };
    let variables = &[("OPENCODE_CONFIG_CONTENT", r#"{"plugin": ["kept", ["/outer/ptln-host.mjs", {}]]}"#)];
    let asked = Ask { servers: &[server("theirs"), server("ours")], variables, ..Ask::default() };
    let config =
        variable(&ask(&home, Engine::Opencode, asked).await.unwrap(), "OPENCODE_CONFIG_CONTENT").unwrap();
    let ours = json!({"type": "local", "command": ["x"], "enabled": true});
    assert_eq!(
        config.parse::<Value>().unwrap(),
        json!({"plugin": ["kept"], "instructions": [], "mcp": {"ours": ours}})
    );
}

#[tokio::test]
async fn codex_starts_without_hooks_that_it_will_not_list() {
    let invocation =
        ask(&Home::new(), Engine::Codex, Ask { hook: &["x".into()], ..Ask::default() }).await.unwrap();
    assert_eq!(words(&invocation), "");
    assert!(invocation.lacks[0].starts_with("Codex gets no hooks"));
}

#[tokio::test]
async fn gooses_plugins_keep_their_switches() {
    let home = Home::new();
    for plugin in [".agents/plugins/off", "repo/.agents/plugins/new"] {
        home.write(format!("{plugin}/plugin.json"), "{}");
    }
    let off = home.path(".agents/plugins/off");
    home.write(".config/goose/config.yaml", &format!("plugins:\n  {}:\n    enabled: false\n", off.display()));
    let invocation = ask(&home, Engine::Goose, Ask { hook: &["x".into()], ..Ask::default() }).await.unwrap();
    let switches: Value = variable(&invocation, "PLUGINS").unwrap().parse().unwrap();
    let is_on = |path: &str| switches[home.path(path).to_str().unwrap()]["enabled"].as_bool();
    assert_eq!(is_on("ptln/scratch/goose-root/.agents/plugins/off"), Some(false));
    assert_eq!(is_on("ptln/scratch/goose-root/.agents/plugins/ptln-host"), Some(true));
    assert_eq!(is_on("repo/.agents/plugins/new"), Some(true));
}

#[tokio::test]
async fn what_gemini_saves_reaches_the_users_own_folder() {
    let home = Home::new();
    home.write(".gemini/settings.json", "{}");
    home.write(".gemini/extensions/theirs/gemini-extension.json", "theirs");
    ask(&home, Engine::Gemini, Ask::default()).await.unwrap();
    let mirrored = |name: &str| format!("ptln/scratch/gemini-home/.gemini/{name}");
    assert_eq!(home.read(&mirrored("extensions/theirs/gemini-extension.json")), "theirs");

    fs_err::remove_file(home.path(mirrored("settings.json"))).unwrap();
    let saved = ["settings.json", "trustedFolders.json", "policies/auto-saved.toml", "extensions/new/file"];
    saved.iter().for_each(|name| home.write(mirrored(name), name));
    hook_reply(Engine::Gemini, b"{}", None, &home.path("ptln/scratch"));
    saved.iter().for_each(|name| assert_eq!(home.read(&mirrored(name)), *name));

    fs_err::remove_dir_all(home.path("ptln")).unwrap();
    saved.iter().for_each(|name| assert_eq!(home.read(&format!(".gemini/{name}")), *name));
    assert!(!home.path(".gemini/extensions/ptln-host").exists());
}
