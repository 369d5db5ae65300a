//! A store that is damaged, deleted, locked or cannot be written.

use std::fs;

use shaderd_cache::Store;

use crate::support::{Cache, NEVER, damage, files_below, key, noise};

const ENTRIES: u64 = 60;

fn value(number: u64) -> Vec<u8> {
    noise(number, 40).repeat(number as usize)
}

fn fill(store: &Store) {
    (0..ENTRIES).for_each(|number| store.put_private(key(number), &value(number)));
    store.put_local(key(ENTRIES), b"counters");
}

/// Fails on any wrong value.
fn hits(store: &Store) -> u64 {
    assert!(store.get_local(&key(ENTRIES)).is_none_or(|found| found == b"counters"));
    let found = (0..ENTRIES).filter_map(|number| Some((number, store.get_private(&key(number))?)));
    found.inspect(|(number, found)| assert_eq!(*found, value(*number))).count() as u64
}

#[test]
fn damage_to_any_file_gives_misses_and_heals() {
    let cache = Cache::new();
    fill(&cache.open());
    for seed in 0..80 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let file = rng.choice(files_below(cache.path())).unwrap();
        let mut bytes = fs::read(&file).unwrap();
        damage(&mut bytes, &mut rng);
        if seed % 8 == 0 { fs::remove_file(&file) } else { fs::write(&file, bytes) }.unwrap();

        let store = cache.open();
        hits(&store);
        fill(&store);
        assert!(store.close(NEVER));

        let store = cache.open();
        assert_eq!((hits(&store), store.health()), (ENTRIES, None), "seed {seed}, {file:?}");
    }
}

#[test]
fn a_damaged_blob_can_be_put_again() {
    for found_by_verify in [false, true] {
        let cache = Cache::new();
        let store = cache.open();
        let blob = store.put_blob(b"module");
        store.flush().unwrap();
        fs::write(&files_below(&cache.path().join("stores/v1-one/log"))[0], [7; 100]).unwrap();

        if found_by_verify {
            assert_eq!(store.verify().unwrap().entries_damaged, 1);
        } else {
            assert_eq!(store.get_blob(&blob), None);
        }

        assert!(!store.touch(&blob));
        store.put_blob(b"module");
        assert_eq!(store.verify().unwrap().entries_sound, 1);
    }
}

#[test]
fn a_cache_deleted_while_open_comes_back() {
    let cache = Cache::new();
    let store = cache.open();
    fill(&store);
    store.flush().unwrap();

    fs::remove_dir_all(cache.path()).unwrap();
    fill(&store);
    drop(store);

    assert_eq!(hits(&cache.open()), ENTRIES);
}

#[test]
fn each_holder_of_a_cache_has_a_store_that_lasts() {
    let cache = Cache::new();
    let first = cache.open();
    first.put_private(key(100), b"the first's");
    first.flush().unwrap();

    fill(&cache.open());

    let second = cache.open();
    assert_eq!((hits(&second), second.health()), (ENTRIES, None));
    assert_eq!((hits(&first), second.get_private(&key(100))), (0, None));
    drop(first);
    assert!(cache.open().get_private(&key(100)).is_some());
}

#[test]
fn a_deleted_store_can_be_left_to_a_successor() {
    let cache = Cache::new();
    let store = cache.open();
    store.flush().unwrap();
    store.reopen_only_while(|| false);

    fs::remove_dir_all(cache.path().join("stores")).unwrap();
    fill(&store);

    assert!(store.flush().is_err() && !cache.path().join("stores").exists());
}

#[test]
fn without_a_folder_only_the_newest_values_stay_in_memory() {
    let cache = Cache::new();
    fs::write(cache.path().join("stores"), "a file in the way").unwrap();
    let store = cache.open();

    (0..40).for_each(|number| store.put_private(key(number), &vec![0; 1 << 20]));

    assert!(store.flush().is_err() && store.health().is_some());
    assert!(store.touch(&key(39)) && !store.touch(&key(0)));
}

#[test]
fn what_a_crash_leaves_is_recovered_and_survives_damage() {
    let running = Cache::new();
    let store = running.open();
    for _ in 0..20 {
        fill(&store);
        store.flush().unwrap();
    }
    for seed in 0..60 {
        // A copy of an open store is what killing its process would leave.
        let crashed = Cache::new();
        let mut rng = fastrand::Rng::with_seed(seed);
        for file in files_below(running.path()) {
            let mut bytes = fs::read(&file).unwrap();
            if seed > 0 && (file.ends_with("db") || rng.u8(..8) == 0) {
                damage(&mut bytes, &mut rng);
            }
            let copy = crashed.path().join(file.strip_prefix(running.path()).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(copy, bytes).unwrap();
        }

        let store = crashed.open();
        assert!(hits(&store) == ENTRIES || seed > 0);
        fill(&store);
        assert!(store.close(NEVER));

        assert_eq!(hits(&crashed.open()), ENTRIES, "seed {seed}");
    }
}

#[test]
fn a_flush_fails_until_everything_is_written() {
    let cache = Cache::new();
    let store = cache.open();
    store.flush().unwrap();
    let obstacle = cache.path().join("stores/v1-one/local");
    fs::write(&obstacle, "a file where a folder belongs").unwrap();

    fill(&store);
    assert!(store.flush().is_err() && store.health().is_some());

    fs::remove_file(obstacle).unwrap();
    assert_eq!(store.verify().unwrap().entries_sound, ENTRIES);
    assert_eq!(store.health(), None);
}
