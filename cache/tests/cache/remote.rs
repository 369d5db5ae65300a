//! The remote tier's behaviour, on a shared folder.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use shaderd_cache::{RemoteError, RemoteSettings, RemoteState, Remotes};
use tempfile::TempDir;

use crate::machine::{Machine, assert_shards_lose_nothing};
use crate::support::{Cache, NEVER, damage, files_below, key};

struct SharedFolder {
    dir: TempDir,
    settings: RemoteSettings,
}

impl SharedFolder {
    fn new() -> Self {
        let dir = TempDir::new().unwrap();
        let settings = RemoteSettings { url: dir.path().display().to_string(), write: true, ..Default::default() };
        Self { dir, settings }
    }

    fn machine(&self) -> Machine {
        Machine::new(&self.settings)
    }

    fn files(&self, folder: &str) -> Vec<PathBuf> {
        files_below(&self.dir.path().join("v1-one").join(folder))
    }
}

#[test]
fn shards_lose_nothing_and_the_index_stays_small() {
    let shared = SharedFolder::new();

    assert_shards_lose_nothing(&shared.settings);
    shared.machine().warm(500..501, 1).unwrap();

    assert!(shared.files("index").len() <= 13);
}

#[test]
fn requests_go_by_batch_and_misses_need_none() {
    let shared = SharedFolder::new();
    shared.machine().warm(0..300, 1).unwrap();
    let fresh = shared.machine();

    assert!((0..300).all(|shader| fresh.hits(shader..shader + 1, 1) == 1));
    assert_eq!(fresh.hits(300..600, 1), 0);

    // The listing, and one each of index file, manifest and pack.
    assert_eq!(fresh.remote.status().traffic.requests, 4);
    assert_eq!(fresh.remote.status().state, RemoteState::Working);
}

#[test]
fn only_the_chosen_version_is_downloaded() {
    let shared = SharedFolder::new();
    (1..=20).for_each(|version| shared.machine().warm(0..20, version).unwrap());
    let fresh = shared.machine();

    assert_eq!(fresh.versions(0), Vec::from_iter((5..=20).rev()));
    assert_eq!(fresh.hits(0..20, 7), 20);

    assert!(fresh.remote.status().traffic.bytes_downloaded < 2 * 20 * 5000);
}

#[test]
fn what_is_there_is_not_uploaded_again() {
    let shared = SharedFolder::new();
    shared.machine().warm(0..10, 1).unwrap();
    let second = shared.machine();

    second.warm(0..10, 1).unwrap();

    assert_eq!(second.remote.status().traffic.bytes_uploaded, 0);
}

#[test]
fn a_refresh_shows_what_others_have_stored_since() {
    let shared = SharedFolder::new();
    let early = shared.machine();
    assert_eq!(early.hits(0..10, 1), 0);
    shared.machine().warm(0..10, 1).unwrap();

    early.remote.refresh();

    assert_eq!(early.hits(0..10, 1), 10);
}

#[test]
fn a_cleared_cache_is_filled_again() {
    let shared = SharedFolder::new();
    let machine = shared.machine();
    machine.warm(0..10, 1).unwrap();

    machine.store.clear().unwrap();

    assert_eq!(machine.hits(0..10, 1), 10);
}

#[test]
fn nothing_is_written_unless_asked() {
    let shared = SharedFolder::new();

    Machine::new(&RemoteSettings { write: false, ..shared.settings.clone() }).warm(0..10, 1).unwrap();

    assert_eq!(shared.dir.path().read_dir().unwrap().count(), 0);
}

#[test]
fn private_values_are_not_shared() {
    let shared = SharedFolder::new();
    let writer = shared.machine();
    writer.store.put_private(key(9), b"history");
    writer.store.add(key(0), &[1]);
    writer.remote.upload(key(0), &[1], &[key(9)], &[]);
    writer.remote.flush(NEVER).unwrap();
    let fresh = shared.machine();

    let (reply, hit) = std::sync::mpsc::channel();
    fresh.remote.fetch(key(0), &[1], move |hit| reply.send(hit).unwrap());

    assert!(hit.recv_timeout(NEVER).unwrap());
    assert!(!fresh.store.touch(&key(9)));
}

#[test]
fn a_flush_fails_if_a_result_has_left_the_local_store() {
    let shared = SharedFolder::new();
    let machine = shared.machine();

    machine.remote.upload(key(0), b"never added", &[], &[]);

    assert_eq!(machine.remote.flush(NEVER), Err(RemoteError::NotUploaded(1)));
}

#[test]
fn an_optional_entry_that_was_evicted_fails_no_upload() {
    let shared = SharedFolder::new();
    let machine = shared.machine();
    machine.store.add(key(0), &[1]);

    machine.remote.upload(key(0), &[1], &[machine.store.put_blob(b"module")], &[key(7)]);

    assert_eq!((machine.remote.flush(NEVER), shared.machine().versions(0)), (Ok(()), vec![1]));
}

#[test]
fn batches_beside_those_that_gave_hits_are_downloaded_ahead() {
    let shared = SharedFolder::new();
    let writer = shared.machine();
    (0..12).for_each(|shader| writer.warm(shader..shader + 1, 1).unwrap());
    let fresh = shared.machine();

    assert_eq!(fresh.hits(0..1, 1) + fresh.hits(1..2, 1), 2);

    let began = std::time::Instant::now();
    while !(2..6).all(|shader| fresh.store.touch(&key(!shader))) {
        assert!(began.elapsed() < NEVER, "nothing was read ahead");
        std::thread::yield_now();
    }
    assert!(!fresh.store.touch(&key(!6)));
}

#[test]
fn files_take_the_permissions_of_the_shared_folder() {
    let shared = SharedFolder::new();
    fs::set_permissions(shared.dir.path(), fs::Permissions::from_mode(0o770)).unwrap();

    shared.machine().warm(0..1, 1).unwrap();

    let pack = &shared.files("packs")[0];
    let modes = [pack, pack.parent().unwrap()].map(|path| path.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o660, 0o770]);
}

#[test]
fn damaged_or_lost_objects_give_misses_until_a_writer_mends_them() {
    for seed in 0..24 {
        let shared = SharedFolder::new();
        shared.machine().warm(0..5, 1).unwrap();
        let file = &shared.files(["index", "manifests", "packs"][seed % 3])[0];
        let mut bytes = fs::read(file).unwrap();
        damage(&mut bytes, &mut fastrand::Rng::with_seed(seed as u64));
        let lost = seed < 3;
        if lost { fs::remove_file(file) } else { fs::write(file, bytes) }.unwrap();

        let second = shared.machine();
        assert_eq!(second.hits(0..5, 1), 0, "seed {seed}");
        assert_eq!(second.remote.take_notice().is_some(), !lost, "seed {seed}");
        second.warm(0..5, 1).unwrap();

        assert_eq!(shared.machine().hits(0..5, 1), 5, "seed {seed}");
    }
}

#[test]
fn an_entry_over_the_limit_is_not_downloaded() {
    let shared = SharedFolder::new();
    shared.machine().warm(0..1, 1).unwrap();
    let fresh = shared.machine();
    fresh.store.set_entry_limit(4999);

    assert_eq!(fresh.hits(0..1, 1), 0);
    assert_eq!(fresh.remote.status().state, RemoteState::CannotRead(RemoteError::TooLarge));
}

#[test]
fn wrong_settings_give_misses_one_notice_and_no_secret() {
    let urls = [
        "SECRET",
        "relative/SECRET",
        "gopher://user:SECRET@127.0.0.1/",
        "gopher://127.0.0.1/?token=SECRET",
        "gopher://127.0.0.1:1/SECRET@127.0.0.1/",
        "user:SECRET",
        "s3://bucket?endpoint=SECRET",
        "file://user:SECRET@127.0.0.1/",
    ];
    for url in urls {
        let credentials = [("SHADERD_REMOTE_TOKEN".into(), "SECRET".into())].into();
        let settings = RemoteSettings { url: url.into(), write: true, credentials, ..Default::default() };
        let machine = Machine::new(&settings);

        assert_eq!(machine.hits(0..3, 1), 0);
        let error = machine.warm(0..3, 1).unwrap_err();

        assert!(matches!(error, RemoteError::Settings(_)), "{url}");
        assert_eq!(machine.remote.patience(), Duration::ZERO);
        let shown =
            format!("{settings:?} {error} {:?} {}", machine.remote.status(), machine.remote.take_notice().unwrap());
        assert!(!shown.contains("SECRET"), "{shown}");
        assert_eq!(machine.remote.take_notice(), None);
    }
}

#[test]
fn each_request_gets_the_remote_of_its_own_settings() {
    let (cache, shared) = (Cache::new(), SharedFolder::new());
    let remotes = Remotes::new(Arc::new(cache.open()));
    let held = remotes.get(&shared.settings);

    for job in 0..20 {
        let credentials = [("SHADERD_REMOTE_TOKEN".into(), job.to_string())].into();
        assert!(!Arc::ptr_eq(&held, &remotes.get(&RemoteSettings { credentials, ..shared.settings.clone() })));
    }

    assert!(Arc::ptr_eq(&held, &remotes.get(&shared.settings)));
    assert_eq!(remotes.statuses().len(), 4);
    assert_eq!(remotes.flush(NEVER), Ok(()));
}
