//! The real engines against the scripted model. `cargo xtask e2e` installs and runs them.

#![allow(clippy::unwrap_used)]

mod bench;
mod host;
mod interactive;
mod servers;
mod sessions;
mod wiring;

/// Makes a test of `$check` for each building engine.
macro_rules! on_each_engine {
    ($check:ident) => {
        crate::on_each_engine!($check: claude CLAUDE, codex CODEX, gemini GEMINI, opencode OPENCODE, goose GOOSE);
    };
    ($check:ident: $($name:ident $pinned:ident),*) => {
        mod $check {$(
            #[tokio::test]
            #[ignore = "runs a real engine"]
            async fn $name() {
                super::$check(crate::bench::Bench::new(ptln_testkit::engines::$pinned)).await;
            }
        )*}
    };
}
use on_each_engine;
