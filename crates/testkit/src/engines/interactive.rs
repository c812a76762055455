//! Setting an engine up so that its terminal UI opens at the prompt, and asks before it runs a command.

use serde_json::{Value, json};

use super::{CLAUDE, CODEX, GEMINI, GOOSE, OPENCODE, Pinned};
use crate::{ScriptedModel, Step, TestEnv};

impl Pinned {
    /// As [`Pinned::connect`], for a user who has seen every first-run dialog and trusts the repository.
    pub fn connect_interactive(&self, env: &mut TestEnv, model: &ScriptedModel) {
        self.connect(env, model);
        env.set_var("TERM", "xterm-256color");
        env.set_var("LANG", "C.UTF-8");
        let (home, repo) = (env.home(), env.repo().to_str().unwrap().to_owned());
        let settings = home.join(self.settings_file());
        let so_far = env.read(&settings);
        let with = |key: &str, value: Value| {
            let mut all: Value = serde_json::from_str(&so_far).unwrap();
            all[key] = value;
            all.to_string()
        };
        match *self {
            CLAUDE => {
                let state = json!({
                    "hasCompletedOnboarding": true,
                    "hasSeenAutoDefaultNudge": true,
                    "projects": {repo: {"hasTrustDialogAccepted": true}},
                });
                env.write(home.join(".claude.json"), state.to_string());
                env.write(settings, with("permissions", json!({"defaultMode": "default"})));
            }
            CODEX => {
                let login = json!({"auth_mode": "apikey", "OPENAI_API_KEY": Self::KEY});
                env.write(home.join(".codex/auth.json"), login.to_string());
                env.write(settings, format!("{so_far}\n[projects.{repo:?}]\ntrust_level = \"trusted\"\n"));
            }
            GEMINI => {
                env.write(
                    home.join(".gemini/trustedFolders.json"),
                    json!({repo: "TRUST_FOLDER"}).to_string(),
                );
            }
            OPENCODE => env.write(settings, with("permission", json!({"bash": "ask"}))),
            GOOSE => env.write(settings, so_far + "GOOSE_MODE: approve\n"),
            _ => {}
        }
    }

    /// A step for which the engine asks permission. Enter grants it. `command` must write something.
    pub fn shell_that_asks(&self, command: &str) -> Step {
        match *self {
            // It asks only for a command that wants out of its sandbox.
            CODEX => Step::Call(
                "exec_command".to_owned(),
                json!({"cmd": command, "sandbox_permissions": "require_escalated", "justification": "A test"}),
            ),
            _ => Step::shell(command),
        }
    }
}
