//! What both hosts must do alike, seen through a real pty.

#![allow(clippy::unwrap_used, clippy::disallowed_methods)]

mod builtin;
mod engines;
mod input;
mod keys;
mod orders;
mod programs;
mod rig;
mod terminals;

/// Makes each scenario, a function of a rig, into one test for each host.
macro_rules! scenarios {
    ($($scenario:ident),+ $(,)?) => {$(
        mod $scenario {
            #[test]
            fn builtin() {
                super::$scenario(crate::rig::Rig::new(ptln_mux::Kind::Builtin));
            }

            #[test]
            #[ignore = "needs tmux: cargo xtask e2e"]
            fn tmux() {
                super::$scenario(crate::rig::Rig::new(ptln_mux::Kind::Tmux));
            }
        }
    )+};
}
use scenarios;
