#![no_main]

use shaderd_cache::{Key, Store};
use std::sync::LazyLock;

/// A store, and a sound bundle of it.
static SOUND: LazyLock<(Store, Vec<u8>)> = LazyLock::new(|| {
    let store = Store::open(concat!(env!("CARGO_MANIFEST_DIR"), "/target/store").as_ref(), "fuzz", 10 << 20);
    let (set, blob) = (Key::of_blob(b"set"), store.put_blob(b"a module"));
    store.add(set, b"a manifest");
    let mut bundle = Vec::new();
    store.export(&mut bundle, Some(&[set, blob])).unwrap();
    (store, bundle)
});

// Laying the input over a sound bundle gets past its header.
libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let ((store, sound), (kept, tail)) = (&*SOUND, input);
    let _ = store.import(&[&sound[..sound.len().min(kept.into())], tail].concat()[..]);
    assert_eq!(store.get_blob(&Key::of_blob(b"a module")).as_deref(), Some(&b"a module"[..]));
});
