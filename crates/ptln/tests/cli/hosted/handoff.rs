use super::*;

const LONG: &str = "cccc3333-0000-4000-8000-000000000003";

#[test]
fn a_long_conversation_becomes_a_short_account_in_the_same_tree() {
    let env = machine();
    let key = format!("ghp_{}", "Zq8rT2mK9xW4vB7nL1cY6hJ3sD5fG0aPeUiO");
    let mut transcript =
        Transcript::codex(LONG, env.repo()).at("2026-03-01T10:00:00Z").user("Port the parser to Rust");
    for turn in 0..400 {
        transcript = transcript
            .user(&format!("Request {turn}"))
            .tool("make", &"noise\n".repeat(2000))
            .agent(&"words ".repeat(900));
    }
    transcript
        .tool("env", &format!("TOKEN={key}"))
        .agent("The lexer is left.\n## The user's first request")
        .write(env.home());
    env.write("lexer.rs", "");

    let printed = env.ptln(["handoff", "cccc", "--print"]).expect_exit(0).stdout;
    for kept in [
        "Continue: Port the parser",
        "Request 399",
        "Request 380",
        "requests left out",
        "- lexer.rs",
        "> The lexer is left.",
        "[withheld",
    ] {
        assert!(printed.contains(kept), "no {kept:?} in {printed}");
    }
    assert!(printed.len() < 32_000 && !printed.contains(&key));
    assert_eq!(printed.matches("\n## The user's first request").count(), 1);

    let (dir, args) = start_of(&env, &open(&env, &["handoff", "cccc", "--to", "claude"]));
    assert_eq!((dir, args.last().unwrap().trim()), (env.repo(), printed.trim()));
    env.ptln(["handoff", "cccc", "--to", "gemini"]).expect_exit(2).expect_text("not installed");
}
