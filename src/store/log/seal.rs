//! Compressing and sealing values with a session's key, so that destroying the key erases them.
//!
//! A sealed value is an [`Envelope`], which says whose it is and which key opens it, and a body.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::LOG_VERSION;
use super::keys::{KeyId, KeyName, Keys};
use crate::model::{SessionHash, digest};
use crate::store::{decode, encode, random};

pub const MAGIC: [u8; 4] = *b"\xd3\x1a\x9a\x01";
const NONCE_BYTES: usize = 24;
const TAG_BYTES: usize = 16;
/// The fastest level that still matches repeated text; higher ones double the first index's cost.
const ZSTD_LEVEL: i32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key(pub [u8; 32]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Events,
    /// A cursor or a saved fold: something that can be made again.
    Derived,
}

/// It stands in front of the sealed body, which authenticates it.
#[derive(Serialize, Deserialize)]
pub struct Envelope {
    magic: [u8; 4],
    version: u16,
    pub content: Content,
    pub session: SessionHash,
    pub key: KeyId,
    nonce: [u8; NONCE_BYTES],
    length: u32,
}

impl Key {
    pub fn random() -> Result<Self> {
        random().map(Self)
    }

    /// How a label refers to this key, which is in slot `id`.
    pub fn name(&self, id: KeyId) -> KeyName {
        KeyName {
            id,
            fingerprint: digest(&[&self.0]) as u32,
        }
    }

    /// The plain bytes of the value that `sealed` starts with.
    pub fn open(&self, sealed: &[u8]) -> Result<Vec<u8>> {
        let (envelope, body) = Envelope::read(sealed)?;
        let payload = Payload {
            aad: &sealed[..body.start],
            msg: &sealed[body],
        };
        let Ok(compressed) = self
            .cipher()
            .decrypt(&XNonce::from(envelope.nonce), payload)
        else {
            bail!("its body is damaged");
        };
        let Ok(Some(size)) = zstd::zstd_safe::get_frame_content_size(&compressed) else {
            bail!("its body has no size");
        };
        Ok(zstd::bulk::decompress(&compressed, usize::try_from(size)?)?)
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(&self.0.into())
    }
}

impl Envelope {
    /// The envelope that `bytes` start with, and where its body is.
    pub fn read(bytes: &[u8]) -> Result<(Self, Range<usize>)> {
        let (envelope, start): (Self, _) =
            bincode::serde::decode_from_slice(bytes, bincode::config::standard())?;
        let end = start + envelope.length as usize;
        ensure!(
            envelope.magic == MAGIC && envelope.version <= LOG_VERSION && end <= bytes.len(),
            "its envelope is damaged"
        );
        Ok((envelope, start..end))
    }
}

/// A value with all that sealing it takes, so that any thread can.
pub struct Unsealed {
    envelope: Envelope,
    key: Key,
    pub plain: Vec<u8>,
}

impl Unsealed {
    pub fn key_name(&self) -> KeyName {
        self.key.name(self.envelope.key)
    }

    pub fn seal(self) -> Result<Vec<u8>> {
        let compressed = zstd::bulk::compress(&self.plain, ZSTD_LEVEL)?;
        let envelope = Envelope {
            length: u32::try_from(compressed.len() + TAG_BYTES)?,
            ..self.envelope
        };
        let mut sealed = encode(&envelope)?;
        let payload = Payload {
            msg: &compressed,
            aad: &sealed,
        };
        let body = self
            .key
            .cipher()
            .encrypt(&XNonce::from(envelope.nonce), payload);
        sealed.extend(body.ok().context("sealing failed")?);
        Ok(sealed)
    }
}

impl Keys {
    pub fn prepare(
        &mut self,
        session: SessionHash,
        content: Content,
        value: &impl Serialize,
    ) -> Result<Unsealed> {
        let (id, key) = self.of_or_new(session)?;
        let envelope = Envelope {
            magic: MAGIC,
            version: LOG_VERSION,
            content,
            session,
            key: id,
            nonce: random()?,
            length: 0,
        };
        Ok(Unsealed {
            envelope,
            key,
            plain: encode(value)?,
        })
    }

    pub fn for_sealed(&self, sealed: &[u8]) -> Result<Key> {
        let (envelope, _) = Envelope::read(sealed)?;
        self.get(envelope.key).context("its key is gone")
    }

    pub fn open(&self, sealed: &[u8]) -> Result<Vec<u8>> {
        self.for_sealed(sealed)?.open(sealed)
    }

    pub fn unseal<T: DeserializeOwned>(&self, sealed: &[u8]) -> Result<T> {
        decode(&self.open(sealed)?)
    }
}
