//! The review page in real Chromium. Set `PTLN_SCREENSHOTS` to a folder to keep pictures of it.

use std::path::Path;

use ptln_testkit::tools::{PLAYWRIGHT, Tool};
use ptln_testkit::{Running, Step, TestEnv, wait_until};
use serde_json::json;

use crate::stage::{Stage, ptln};

const CART: &str = include_str!("review/cart.html");
const FIRST: &str = "Draw the first version";
const REVISE: &str = "Revise the page so that";

crate::scenarios! {
    an_example_is_drawn_marked_up_revised_and_accepted: claude;
}

fn an_example_is_drawn_marked_up_revised_and_accepted(Stage { env, model, .. }: Stage) {
    // Everything moves down, one element with no id moves among its like, and one goes.
    let revised = CART
        .replace("<main>", "<main><p class=card style='height: 70px'>Free delivery over €50</p>")
        .replace("<ul>", "<ul><li><span>Gift wrap</span><b>€0</b></li>")
        .replace(r#"<input id="coupon" placeholder="Coupon code" />"#, "");
    model.on(FIRST, [Step::say(format!("A cart with a summary.\n```html\n{CART}```"))]);
    model.on(REVISE, [Step::write("stray.txt", "no"), Step::say(format!("Removed the coupon.\n{revised}"))]);
    let id = file_task(&env);
    browse(&env, &id, "story.mjs", &["--engine", "claude", "--model", "sketcher"]);

    let asked = &model.requests_for(REVISE)[0];
    assert_eq!(asked.model, "sketcher");
    for part in ["Disable it while paying", "\"#pay\"", "Which currency?", "Linen apron", "Coupon code"] {
        assert!(asked.prompt.contains(part), "no {part} in {}", asked.prompt);
    }
    assert!(asked.prompt.contains("arrow from the element \"#coupon\" that reads \"Coupon code\" to the"));
    assert!(!env.repo().join("stray.txt").exists());
    let example = env.ptln(["plan", "show", &id, "--json"]).expect_exit(0).json()["examples"][0].take();
    assert_eq!(json!([example["versions"], example["accepted"]]), json!([3, 2]));
    assert_eq!(example["marks"][2]["answer"], "Euros");
}

#[test]
#[ignore = "needs Chromium: cargo xtask e2e"]
fn an_example_reaches_nothing() {
    let env = TestEnv::new(ptln());
    browse(&env, &file_task(&env), "sandbox.mjs", &[]);
}

#[test]
#[ignore = "needs Chromium: cargo xtask e2e"]
fn neither_a_slip_nor_an_unruly_example_loses_words() {
    let env = TestEnv::new(ptln());
    browse(&env, &file_task(&env)[..8], "slips.mjs", &[]);
}

#[test]
#[ignore = "needs TypeScript and ESLint: cargo xtask e2e"]
fn the_page_and_its_tests_pass_tsc_and_eslint() {
    let (env, here) = (TestEnv::new(ptln()), Path::new(env!("CARGO_MANIFEST_DIR")).display());
    std::os::unix::fs::symlink(Tool::Tsc.bin().parent().unwrap(), env.repo().join("node_modules")).unwrap();
    env.sh(&format!("cp '{here}'/../review/page/*.js '{here}'/tests/e2e/review/*.mjs ."));
    // `tsc` knows the browser's names, and so finds those that are not defined.
    let config =
        "module.exports = [require('@eslint/js').configs.recommended, {rules: {'no-undef': 'off'}}];";
    env.write("eslint.config.cjs", config);
    let run = |tool: Tool, args: &str| env.sh(&format!("'{}' {args} >&2", tool.executable().display()));
    run(Tool::Tsc, "--noEmit --strict --allowJs --checkJs --target es2024 --module es2022 *.js");
    run(Tool::Eslint, "*.js *.mjs");
}

fn file_task(env: &TestEnv) -> String {
    let task = json!({"title": "Add a cart page in cart.html", "document": "It lists what is being bought.",
        "acceptance_criteria": [{"text": "It is there", "command": "test -f cart.html"}]});
    env.write(env.path("item.json"), task.to_string());
    let filed = env.ptln(["plan", "add", "--file", "../item.json", "--json"]).expect_exit(0).json();
    filed["id"].as_str().unwrap().to_owned()
}

/// Hosts every example, and runs `script` on the page of the one with `id`.
fn browse(env: &TestEnv, id: &str, script: &str, flags: &[&str]) {
    assert!(PLAYWRIGHT.executable().exists(), "Playwright is missing: run `cargo xtask install`");
    let server = env.start([&["review", "--serve", "--port", "0"], flags].concat());
    wait_until("the link", || server.stdout().ends_with('\n'));
    let mut node = env.command("node");
    node.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/review").join(script));
    node.arg(server.stdout().trim()).arg(id).arg(ptln()).arg(PLAYWRIGHT.executable());
    node.envs(std::env::var_os("PTLN_SCREENSHOTS").map(|dir| ("PTLN_SCREENSHOTS", dir)));
    Running::start(&mut node).finish().expect_exit(0);
}
