//! Export and import.

use shaderd_cache::{BundleError, Imported, Key, Store};

use crate::support::{Cache, ROOMY, damage, key, noise};

fn export(store: &Store, keys: Option<&[Key]>) -> Vec<u8> {
    let mut bundle = Vec::new();
    store.export(&mut bundle, keys).unwrap();
    bundle
}

fn fill(store: &Store, numbers: impl Iterator<Item = u64>) {
    for number in numbers {
        store.add(key(number), &noise(number, 150));
        store.add(key(100), &[number as u8]);
        store.put_blob(&noise(number, 50).repeat(40));
    }
}

fn bundle_of_ten() -> Vec<u8> {
    let cache = Cache::new();
    let store = cache.open();
    fill(&store, 0..10);
    export(&store, None)
}

#[test]
fn imports_merge() {
    let cache = Cache::new();
    let store = cache.open();
    store.add(key(100), &[42]);
    store.add(key(0), b"ours");

    assert_eq!(store.import(&bundle_of_ten()[..]).unwrap(), Imported::Merged(21));
    assert_eq!(store.import(&bundle_of_ten()[..]).unwrap(), Imported::Merged(21));

    assert_eq!(store.list(&key(100)).concat(), [42, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
    assert_eq!(store.list(&key(0)), [b"ours".to_vec(), noise(0, 150)]);
    assert_eq!(store.list(&key(1)), [noise(1, 150)]);
    assert!(store.get_blob(&Key::of_blob(&noise(9, 50).repeat(40))).is_some());
}

#[test]
fn neither_history_nor_private_values_show_in_a_bundle() {
    let cache = Cache::new();
    let store = cache.open();
    fill(&store, (0..10).rev());
    store.put_private(key(200), b"history");
    store.put_local(key(201), b"counters");

    assert_eq!(export(&store, None), bundle_of_ten());
    assert_eq!(
        export(&store, Some(&[key(2), key(200), key(201), key(1), key(2)])),
        export(&store, Some(&[key(1), key(2)]))
    );
}

#[test]
fn chosen_keys_travel_alone() {
    let (from, to) = (Cache::new(), Cache::new());
    let (from, to) = (from.open(), to.open());
    fill(&from, 0..10);

    to.import(&export(&from, Some(&[key(3), key(999)]))[..]).unwrap();

    assert!(to.touch(&key(3)));
    assert_eq!(to.verify().unwrap().entries_sound, 1);
}

#[test]
fn another_identity_is_reported() {
    let cache = Cache::new();
    let store = Store::open(cache.path(), "two", ROOMY);

    assert_eq!(store.import(&bundle_of_ten()[..]).unwrap(), Imported::OtherIdentity("one".into()));
    assert!(!store.touch(&key(0)));
}

#[test]
fn refusals_say_what_is_wrong() {
    let cache = Cache::new();
    let store = cache.open();
    let bundle = bundle_of_ten();
    let refusal = |bytes: &[u8]| store.import(bytes).unwrap_err();

    assert!(matches!(refusal(b"#version 450"), BundleError::NotABundle));
    assert!(matches!(refusal(b"shaderd bundle\n\x09"), BundleError::Version(9)));
    assert!(matches!(refusal(&[&bundle[..], b"and more"].concat()), BundleError::Damaged));
    for length in (0..bundle.len()).step_by(7) {
        assert!(matches!(refusal(&bundle[..length]), BundleError::Truncated), "cut at {length}");
    }
    store.set_entry_limit(1999);
    assert!(matches!(refusal(&bundle), BundleError::EntryTooLarge { limit: 1999 }));
    assert_eq!(store.verify().unwrap().entries_sound, 0);
}

#[test]
fn a_damaged_bundle_leaves_the_cache_unharmed() {
    let cache = Cache::new();
    let store = cache.open();
    let bundle = bundle_of_ten();
    let empty = export(&store, None);
    for seed in 0..400 {
        let mut damaged = bundle.clone();
        damage(&mut damaged, &mut fastrand::Rng::with_seed(seed));

        // A few bits of a zstd frame do not affect what it holds.
        let accepted = store.import(&damaged[..]).is_ok();

        assert_eq!(&export(&store, None), if accepted { &bundle } else { &empty }, "seed {seed}");
        if accepted {
            store.clear().unwrap();
        }
    }
}
