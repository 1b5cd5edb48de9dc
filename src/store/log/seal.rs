//! Compressing and sealing bytes with a session's key, so that destroying the key erases them.

use anyhow::{Context, Result, anyhow};
use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};

const NONCE_BYTES: usize = 24;
/// The fastest level that still matches repeated text; higher ones double the first index's cost.
const ZSTD_LEVEL: i32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key(pub [u8; 32]);

fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("The system gives no random numbers: {error}"))?;
    Ok(bytes)
}

impl Key {
    pub fn random() -> Result<Self> {
        random().map(Self)
    }

    /// A random nonce, then the compressed bytes under XChaCha20-Poly1305.
    pub fn seal(&self, plain: &[u8]) -> Result<Vec<u8>> {
        let nonce = random::<NONCE_BYTES>()?;
        let compressed = zstd::bulk::compress(plain, ZSTD_LEVEL)?;
        let sealed = XChaCha20Poly1305::new(&self.0.into()).encrypt(&XNonce::from(nonce), compressed.as_slice());
        Ok([nonce.as_slice(), &sealed.ok().context("sealing failed")?].concat())
    }

    pub fn open(&self, sealed: &[u8]) -> Result<Vec<u8>> {
        let (nonce, sealed) = sealed.split_first_chunk::<NONCE_BYTES>().context("the sealed body is cut short")?;
        let compressed = XChaCha20Poly1305::new(&self.0.into()).decrypt(&XNonce::from(*nonce), sealed);
        let compressed = compressed.ok().context("the sealed body does not match its key")?;
        let size =
            zstd::zstd_safe::get_frame_content_size(&compressed).ok().flatten().context("the body has no size")?;
        Ok(zstd::bulk::decompress(&compressed, usize::try_from(size)?)?)
    }
}
