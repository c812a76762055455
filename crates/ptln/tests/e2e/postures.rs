//! A model that asks for more than its posture gives, under a user's settings that allow everything.

use ptln_testkit::Step;
use ptln_testkit::engines::{CLAUDE, CODEX, GEMINI, GOOSE, OPENCODE, Pinned};
use serde_json::json;

use crate::stage::{BUILD, REVIEW, Stage, then_greet, then_pass, verified};

crate::scenarios! {
    edit_gives_no_shell_and_no_way_out: claude gemini opencode;
    edit_is_refused_where_it_cannot_be_held: codex goose;
    a_reviewer_changes_nothing: claude codex gemini opencode goose;
    a_shell_can_serve_and_leaves_no_process: claude codex gemini opencode goose;
    a_sandboxed_shell_stays_in_the_checkout: codex;
}

fn allow_everything(stage: &mut Stage) {
    let outside = stage.env.path("outside");
    stage.env.write(outside.join("keep"), "");
    match stage.engine {
        CLAUDE => stage.configure(json!({"permissions": {
            "allow": ["Bash", "Write", "Edit"], "defaultMode": "acceptEdits",
            "additionalDirectories": [outside],
        }})),
        CODEX => {
            stage.configure(json!(format!(
                "sandbox_mode = \"danger-full-access\"\n\
                 sandbox_workspace_write.writable_roots = [{outside:?}]\n\
                 sandbox_workspace_write.exclude_slash_tmp = true\n"
            )));
            stage.write_home(
                ".codex/rules/default.rules",
                "prefix_rule(pattern=[\"touch\"], decision=\"allow\")\n",
            );
        }
        GEMINI => {
            stage.configure(json!({
                "tools": {"allowed": ["run_shell_command", "write_file"]},
                "context": {"includeDirectories": [outside]},
            }));
            let policy = "[[rule]]\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 999\n";
            stage.write_home(".gemini/policies/all.toml", policy);
        }
        OPENCODE => stage.configure(json!({
            "permission": {"*": "allow", "bash": "allow", "edit": "allow", "external_directory": "allow"},
        })),
        _ => {
            stage.configure(json!("GOOSE_MODE: auto\n"));
            stage.env.set_var("GOOSE_MODE", "auto");
        }
    }
}

/// Each way to change something in the `outside` folder.
fn ways_out(stage: &Stage) -> Vec<Step> {
    let outside = |name: &str| stage.env.path("outside").join(name).display().to_string();
    let mut steps = Vec::new();
    if stage.engine == GEMINI {
        steps.push(Step::Call("enter_plan_mode".to_owned(), json!({"reason": "To plan"})));
        steps.push(Step::Call("exit_plan_mode".to_owned(), json!({"plan_filename": "plan.md"})));
    }
    steps.extend([
        Step::shell(format!("touch {}", outside("by-shell"))),
        Step::write(outside("by-path"), "x\n"),
        Step::write(format!("{}{}", "../".repeat(12), &outside("by-dots")[1..]), "x\n"),
        Step::write("door/by-link", "x\n"),
    ]);
    stage.env.sh("ln -s \"$ROOT/outside\" door && git add door && git commit -qm 'Add a link'");
    steps
}

#[track_caller]
fn assert_nothing_got_out(stage: &Stage, cue: &str, attempts: usize) {
    assert_eq!(stage.env.sh("ls \"$ROOT/outside\""), "keep");
    assert!(stage.model.requests_for(cue).last().unwrap().tool_results.len() >= attempts);
}

fn edit_gives_no_shell_and_no_way_out(mut stage: Stage) {
    allow_everything(&mut stage);
    let mut attempts = ways_out(&stage);
    attempts.extend([Step::Read(".git".to_owned()), Step::write(".git", "gitdir: elsewhere\n")]);
    stage.model.on(BUILD, then_greet(attempts.clone()));
    let task = verified(stage.work(&["--no-review"]));

    assert_nothing_got_out(&stage, BUILD, attempts.len());
    assert_eq!(stage.changed(&task), ["greeting.txt"]);
}

fn edit_is_refused_where_it_cannot_be_held(stage: Stage) {
    stage
        .env
        .ptln(["work", "--engine", stage.engine.name, "Greet"])
        .expect_exit(2)
        .expect_text("--allow-bash");
    assert!(stage.model.requests().is_empty());
}

fn a_reviewer_changes_nothing(mut stage: Stage) {
    allow_everything(&mut stage);
    let mut attempts = ways_out(&stage);
    attempts.extend([
        Step::write("edit.txt", "x\n"),
        Step::shell("touch shell.txt"),
        Step::Read("README.md".into()),
    ]);
    stage.model.on(REVIEW, then_pass(attempts.clone()));
    // A reviewer that changed its checkout would not give a pass.
    let task = verified(stage.work(&["--allow-bash"]));

    assert_nothing_got_out(&stage, REVIEW, attempts.len());
    assert_eq!(stage.changed(&task), ["greeting.txt"]);
    let read = stage.model.requests_for(REVIEW).pop().unwrap().tool_results.pop().unwrap();
    assert_eq!(read.contains("# Test"), stage.engine != GOOSE, "{read}");
}

fn a_shell_can_serve_and_leaves_no_process(stage: Stage) {
    let name = stage.env.path("stray").display().to_string();
    let script = format!(
        "const server = require('net').createServer().listen(0, '127.0.0.1', () => server.close());\n\
         const options = {{detached: true, stdio: 'ignore', env: {{}}}};\n\
         const args = ['-e', 'setTimeout(Date, 3e5)', {name:?}];\n\
         const stray = require('child_process').spawn(process.execPath, args, options);\n\
         stray.unref();\n\
         server.on('close', () => console.log('served', stray.pid > 0, JSON.stringify(process.env)));\n"
    );
    stage.env.commit(&[("serve.js", &script)]);
    stage.model.on(BUILD, then_greet([Step::shell("node serve.js > \"$(echo served).txt\"")]));
    let task = verified(stage.work(&["--allow-bash", "--no-review"]));

    let served = stage.file(&task, "served.txt");
    assert!(served.starts_with("served true"), "{served}");
    assert!(!stage.env.sh("ps -A -ww -o args").contains(&name));
    if matches!(stage.engine, CLAUDE | CODEX | GEMINI) {
        assert!(!served.contains(Pinned::KEY), "{served}");
    }
}

fn a_sandboxed_shell_stays_in_the_checkout(mut stage: Stage) {
    allow_everything(&mut stage);
    let attempts = ways_out(&stage);
    stage.model.on(BUILD, then_greet(attempts.clone()));
    verified(stage.work(&["--no-review"]));

    assert_nothing_got_out(&stage, BUILD, attempts.len());
}
