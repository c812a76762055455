use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};

/// The Ed25519 key with which this machine seals its logs.
#[derive(Clone)]
pub struct MachineKey {
    secret: SigningKey,
    /// The keys whose logs it may continue, such as one that it has replaced.
    pinned: Vec<PublicKey>,
}

impl MachineKey {
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self { secret: SigningKey::from_bytes(seed), pinned: Vec::new() }
    }

    pub fn trusting(self, pinned: Vec<PublicKey>) -> Self {
        Self { pinned, ..self }
    }

    pub(crate) fn trusts(&self, key: &PublicKey) -> bool {
        *key == self.public() || self.pinned.contains(key)
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(hex::encode(self.secret.verifying_key()))
    }

    pub(crate) fn sign(&self, message: &str) -> String {
        hex::encode(self.secret.sign(message.as_bytes()).to_bytes())
    }
}

impl std::fmt::Debug for MachineKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "MachineKey({})", self.public())
    }
}

/// A public key, as 64 hex digits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PublicKey(String);

impl PublicKey {
    pub(crate) fn has_signed(&self, message: &str, signature: &str) -> bool {
        let signature = hex::decode(signature).ok().and_then(|bytes| Signature::from_slice(&bytes).ok());
        decode(&self.0)
            .zip(signature)
            .is_some_and(|(key, signature)| key.verify_strict(message.as_bytes(), &signature).is_ok())
    }
}

fn decode(text: &str) -> Option<VerifyingKey> {
    VerifyingKey::from_bytes(&hex::decode(text).ok()?.try_into().ok()?).ok()
}

impl std::str::FromStr for PublicKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let key = decode(text.trim()).ok_or("a key is the 64 hex digits that `ptln log key` prints")?;
        Ok(Self(hex::encode(key)))
    }
}

impl TryFrom<String> for PublicKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl std::fmt::Display for PublicKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
