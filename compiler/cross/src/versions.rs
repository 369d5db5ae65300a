//! Picks the language version: the one the user named, or the first from the default up that can hold the shader.

use crate::{refusal::Refusal, slots::Api};
use shaderd_model::{DesktopGlslVersion, EsslVersion, HlslVersion, MslVersion};
use std::fmt::Display;

pub trait Version: Copy + Ord + Display {
    const FLAG: &str;

    fn from_default_up() -> Vec<Self>;
}

macro_rules! version {
    ($type:ty, $flag:literal, default $default:literal) => {
        impl Version for $type {
            const FLAG: &str = $flag;

            fn from_default_up() -> Vec<Self> {
                Self::all().filter(|version| version.number() >= $default).collect()
            }
        }
    };
}

version!(MslVersion, "--msl-version", default 23);
version!(HlslVersion, "--hlsl-version", default 51);
version!(DesktopGlslVersion, "--glsl-version", default 450);
version!(EsslVersion, "--essl-version", default 310);

pub fn choose<V: Version, T>(named: Option<V>, write: impl Fn(V) -> Result<T, Refusal>) -> Result<T, Refusal> {
    let mut later = V::from_default_up();
    let first = named.unwrap_or(later[0]);
    later.retain(|&version| version > first);
    let refusal = match write(first) {
        Err(refusal) if refusal.is_about_feature() => refusal,
        settled => return settled,
    };
    match (lowest_that_works(&later, write), named) {
        (Some(Ok((_, written))), None) => Ok(written),
        (Some(Err(refusal)), None) => Err(refusal),
        (Some(Ok((version, _))), Some(_)) => {
            Err(refusal.reworded(|reason| format!("in version {first}, {reason}; `{} {version}` would do", V::FLAG)))
        }
        (_, Some(_)) => Err(refusal.reworded(|reason| format!("in version {first}, {reason}"))),
        (None, None) => Err(refusal),
    }
}

/// Tries the newest first: most refusals hold for every version, and then one attempt is enough.
fn lowest_that_works<V: Version, T>(
    versions: &[V],
    write: impl Fn(V) -> Result<T, Refusal>,
) -> Option<Result<(V, T), Refusal>> {
    let (&newest, older) = versions.split_last()?;
    let lowest = || older.iter().find_map(|&version| Some((version, write(version).ok()?)));
    Some(write(newest).map(|written| lowest().unwrap_or((newest, written))))
}

pub fn direct3d_of(version: HlslVersion) -> Api {
    if version.number() == 50 { Api::Direct3d11 } else { Api::Direct3d12 }
}
