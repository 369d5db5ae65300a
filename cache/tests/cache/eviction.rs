//! The cap, and clearing.

use shaderd_cache::Store;

use crate::support::{Cache, NEVER, ROOMY, key, noise};

const CAP: u64 = 2_000_000;

#[test]
fn five_times_the_cap_leaves_the_newest_within_it() {
    for size in [300, 5_000, 300_000] {
        let cache = Cache::new();
        let store = Store::open(cache.path(), "one", CAP);
        let count = 5 * CAP / size;

        (0..count).for_each(|number| store.add(key(number), &noise(number, size as usize)));
        assert!(store.close(NEVER));

        assert!(store.disk_bytes() <= CAP, "{} bytes with entries of {size}", store.disk_bytes());
        let store = Store::open(cache.path(), "one", CAP);
        assert!(!store.touch(&key(0)));
        let newest = count - CAP / 4 / size..count;
        assert!(newest.into_iter().all(|number| store.list(&key(number)) == [noise(number, size as usize)]));
    }
}

#[test]
fn what_is_used_outlives_what_is_not() {
    let cache = Cache::new();
    let store = Store::open(cache.path(), "one", CAP);
    (0..3).for_each(|number| store.put_private(key(number), &noise(number, 1000)));

    for round in 0..40 {
        store.put_blob(&noise(round, CAP as usize / 10));
        store.flush().unwrap();
        assert!(store.touch(&key(0)), "round {round}");
        assert_eq!(store.get_private(&key(1)), Some(noise(1, 1000)), "round {round}");
    }

    assert!(!store.touch(&key(2)));
}

#[test]
fn abandoned_stores_go_first_and_held_ones_stay() {
    let cache = Cache::new();
    let [held, abandoned, own] = ["held", "abandoned", "own"].map(|identity| {
        let store = Store::open(cache.path(), identity, ROOMY);
        store.put_private(key(0), &noise(0, 700_000));
        store.flush().unwrap();
        store
    });
    drop(abandoned);

    own.set_cap(CAP);
    own.flush().unwrap();

    assert!(!cache.path().join("stores/v1-abandoned").exists());
    assert!(own.touch(&key(0)));
    assert_eq!(held.verify().unwrap().entries_sound, 1);
}

#[test]
fn gc_frees_replaced_values_and_keeps_the_rest() {
    let cache = Cache::new();
    let store = cache.open();
    for round in 0..10 {
        store.put_private(key(0), &noise(round, 100_000));
        store.flush().unwrap();
    }

    let before = store.disk_bytes();

    assert_eq!(store.gc().unwrap(), 0);

    assert!(store.disk_bytes() < before / 4);
    drop(store);
    assert_eq!(cache.open().get_private(&key(0)), Some(noise(9, 100_000)));
}

#[test]
fn clearing_keeps_only_local_values() {
    let cache = Cache::new();
    let store = cache.open();
    store.add(key(0), &noise(0, 500_000));
    store.put_private(key(1), b"history");
    store.put_local(key(2), b"counters");

    assert_eq!(store.clear().unwrap(), 2);

    assert!(!store.touch(&key(0)) && !store.touch(&key(1)));
    assert!(store.disk_bytes() < 100_000);
    assert_eq!(store.get_local(&key(2)).unwrap(), b"counters");
}
