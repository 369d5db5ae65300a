//! Putting and getting on a healthy disk.

use std::os::unix::fs::PermissionsExt;
use std::thread;

use shaderd_cache::{Key, KeyBuilder, Store};

use crate::support::{Cache, NEVER, ROOMY, key, noise};

#[test]
fn keys_keep_fields_and_contexts_apart() {
    let of = |context, a: &str, b: &str| KeyBuilder::new(context).field(a.as_bytes()).field(b.as_bytes()).finish();

    assert_eq!(of("x", "AB", "C"), of("x", "AB", "C"));
    assert_ne!(of("x", "AB", "C"), of("x", "A", "BC"));
    assert_ne!(of("x", "AB", "C"), of("y", "AB", "C"));
    assert_eq!(Key::from([0xab; 32]).to_string(), "ab".repeat(32));
}

#[test]
fn every_kind_is_readable_at_once_and_after_reopening() {
    let cache = Cache::new();
    let module = b"compressible ".repeat(1000);
    let store = cache.open();
    store.put_private(key(1), b"replaced");
    store.put_private(key(1), b"value");
    store.add(key(2), b"member");
    store.put_private(key(3), b"history");
    store.put_local(key(4), b"counters");
    let blob = store.put_blob(&module);
    let check = |store: &Store| {
        assert_eq!(store.get_private(&key(1)).unwrap(), b"value");
        assert_eq!(store.list(&key(2)), [b"member"]);
        assert_eq!(store.get_private(&key(3)).unwrap(), b"history");
        assert_eq!(store.get_local(&key(4)).unwrap(), b"counters");
        assert_eq!(store.get_blob(&blake3::hash(&module).into()).unwrap(), module);
        assert_eq!((store.get_blob(&key(1)), store.get_private(&key(2))), (None, None));
        assert!(store.touch(&blob) && !store.touch(&key(5)));
        assert_eq!(store.health(), None);
    };

    check(&store);
    assert!(store.close(NEVER));
    check(&cache.open());
    let mode = cache.path().join("stores/v1-one").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
}

#[test]
fn a_set_keeps_its_newest_distinct_values() {
    let cache = Cache::new();
    let store = cache.open();

    (0..20).chain([10]).for_each(|number| store.add(key(0), &[number]));

    assert_eq!(store.list(&key(0)).concat(), [10, 19, 18, 17, 16, 15, 14, 13, 12, 11, 9, 8, 7, 6, 5, 4]);
}

#[test]
fn threads_adding_at_once_lose_nothing() {
    let cache = Cache::new();
    let store = &cache.open();

    thread::scope(|scope| {
        for thread in 0..4 {
            scope.spawn(move || (0..300).for_each(|number| store.add(key(number), &[thread])));
        }
    });

    assert!((0..300).all(|number| store.list(&key(number)).len() == 4));
}

#[test]
fn quick_restarts_lose_nothing() {
    let cache = Cache::new();
    for run in 0..20 {
        let store = cache.open();
        assert!((0..run).all(|earlier| store.get_private(&key(earlier)) == Some(noise(earlier, 100))), "run {run}");
        store.put_private(key(run), &noise(run, 100));
        assert!(store.close(NEVER));
    }
}

#[test]
fn identities_do_not_share_entries() {
    let cache = Cache::new();
    cache.open().put_private(key(0), b"value");

    for identity in ["two", "../../outside"] {
        assert_eq!(Store::open(cache.path(), identity, ROOMY).get_private(&key(0)), None);
    }
    assert_eq!(cache.path().join("stores").read_dir().unwrap().count(), 3);
}

#[test]
fn an_entry_over_the_limit_is_not_kept() {
    let cache = Cache::new();
    let store = cache.open();
    store.set_entry_limit(100);

    assert!(store.touch(&store.put_blob(&[0; 100])));
    assert!(!store.touch(&store.put_blob(&[0; 101])));
}

#[test]
fn a_large_build_finds_the_latest_of_everything_after_reopening() {
    let cache = Cache::new();
    let store = cache.open();
    (0..3000).for_each(|number| store.put_private(key(number), b"old"));
    drop(store);

    let store = cache.open();
    store.put_private(key(2999), b"new");
    store.flush().unwrap();

    assert!((0..2999).all(|number| store.get_private(&key(number)).unwrap() == b"old"));
    assert_eq!((store.get_private(&key(2999)).unwrap(), store.get_private(&key(3000))), (b"new".to_vec(), None));
}
