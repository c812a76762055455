//! `ptln` with the real engines and a scripted model. Run these with `cargo xtask e2e`.

#![allow(clippy::unwrap_used)]

mod building;
mod commands;
mod configuration;
mod confinement;
mod hosted;
mod interview;
mod limits;
mod memory;
mod planning;
mod postures;
mod review;
mod sessions;
mod sources;
mod stage;
mod visual;

/// Makes each scenario, a function of an engine, into one test for each engine listed.
macro_rules! scenarios {
    ($($scenario:ident: $($engine:ident)+;)+) => {$(
        mod $scenario {$(
            #[test]
            #[ignore = "needs the real engines: cargo xtask e2e"]
            fn $engine() {
                super::$scenario(crate::stage::Stage::new(stringify!($engine)));
            }
        )+}
    )+};
}
use scenarios;
