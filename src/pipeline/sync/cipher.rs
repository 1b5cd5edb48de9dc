//! From the passphrase to each machine's key, and sealing with that key.
//!
//! Machines may set a folder up before they see each other, so they cannot agree on a salt. Each
//! draws its own. An indexer has to open the files of a machine that joins later, and must not keep
//! the passphrase, so the passphrase is hashed twice: into the [`Secret`], which is kept, and from
//! there, with a machine's salt, into that machine's [`Key`].

use std::fmt;

use anyhow::{Context, Result, anyhow};
use argon2::{Algorithm, Argon2, Params, Version};
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::store::random;

const SECRET_SALT: &[u8] = b"deja sync passphrase 1";
const SECRET_COST: Cost = Cost {
    mebibytes: 19,
    passes: 2,
};
const KEY_COST: Cost = Cost {
    mebibytes: 64,
    passes: 3,
};
const FOLDER_PREFIX: &str = "deja-";
const NONCE_BYTES: usize = 24;

struct Cost {
    mebibytes: u32,
    passes: u32,
}

fn argon2id<const N: usize>(input: &[u8], salt: &[u8], cost: Cost) -> Result<[u8; N]> {
    let cannot = |error| anyhow!("Cannot derive a key: {error}");
    let params = Params::new(cost.mebibytes * 1024, cost.passes, 1, None).map_err(cannot)?;
    let mut output = [0; N];
    Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
        .hash_password_into(input, salt, &mut output)
        .map_err(cannot)?;
    Ok(output)
}

/// What is kept of the passphrase.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret([u8; 32]);

/// Seals the files of one machine.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Key([u8; 32]);

/// The name of a machine's own folder. It is all that deriving and checking its key takes, so no
/// file depends on another one having arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MachineId {
    salt: [u8; 16],
    check: [u8; 8],
}

impl Secret {
    pub fn of(passphrase: &str) -> Result<Self> {
        // Systems spell an accented letter differently.
        let passphrase: String = passphrase.nfc().collect();
        argon2id(passphrase.as_bytes(), SECRET_SALT, SECRET_COST).map(Self)
    }

    pub fn new_machine(&self) -> Result<(MachineId, Key)> {
        self.derive(random()?)
    }

    /// None if that machine uses another passphrase.
    pub fn key_of(&self, machine: MachineId) -> Result<Option<Key>> {
        let (derived, key) = self.derive(machine.salt)?;
        Ok((derived == machine).then_some(key))
    }

    fn derive(&self, salt: [u8; 16]) -> Result<(MachineId, Key)> {
        let output: [u8; 40] = argon2id(&self.0, &salt, KEY_COST)?;
        let (key, check) = output.split_at(32);
        let check = check.try_into()?;
        Ok((MachineId { salt, check }, Key(key.try_into()?)))
    }
}

impl MachineId {
    pub fn parse(name: &str) -> Option<Self> {
        let bytes = hex::decode(name.strip_prefix(FOLDER_PREFIX)?).ok()?;
        let (salt, check) = bytes.split_first_chunk()?;
        Some(Self {
            salt: *salt,
            check: check.try_into().ok()?,
        })
    }
}

impl fmt::Display for MachineId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (salt, check) = (hex::encode(self.salt), hex::encode(self.check));
        write!(f, "{FOLDER_PREFIX}{salt}{check}")
    }
}

impl Key {
    /// A random nonce, and then the ciphertext.
    pub fn seal(&self, plain: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        let nonce: [u8; NONCE_BYTES] = random()?;
        let payload = Payload { msg: plain, aad };
        let sealed = self.cipher().encrypt(&XNonce::from(nonce), payload);
        Ok([&nonce[..], &sealed.ok().context("sealing failed")?].concat())
    }

    pub fn open(&self, sealed: &[u8], aad: &[u8]) -> Result<Vec<u8>> {
        let (nonce, msg) = sealed
            .split_first_chunk::<NONCE_BYTES>()
            .context("it is cut short")?;
        let plain = self
            .cipher()
            .decrypt(&XNonce::from(*nonce), Payload { msg, aad });
        plain.ok().context("it is damaged")
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(&self.0.into())
    }
}
