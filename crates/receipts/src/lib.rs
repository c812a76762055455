//! A hash-chained, signed record of what a run did.
//!
//! A log is JSON Lines: entries, each naming the hash of the one before, and then one seal that signs
//! their number and the last hash. The seal is replaced as the log grows, so no part of a log passes for
//! the whole. Nothing here does I/O.

mod chain;
mod fact;
mod key;
mod verify;

pub use chain::{Entry, Seal, Writer};
pub use fact::Fact;
pub use key::{MachineKey, PublicKey};
use sha2::{Digest, Sha256};
pub use verify::{Flaw, Log, verify};

/// The SHA-256 of `content`, in hex. Prompts and output go into a log only this way, as they may hold secrets.
pub fn digest(content: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(content))
}
