//! Times the store and the remote tier on synthetic results. `store` needs nothing; `remote` needs the test servers.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use shaderd_cache::{Key, KeyBuilder, Remote, RemoteSettings, Remotes, Store};
use shaderd_servers::{Fault, Kind, Proxy, Server};
use tempfile::TempDir;

const CAP: u64 = 2 << 30;
const DEADLINE: Duration = Duration::from_secs(60);

fn main() {
    match std::env::args().nth(1).as_deref() {
        Some("store") => [1_000, 30_000].into_iter().for_each(time_store),
        Some("remote") => Kind::ALL.into_iter().for_each(time_remote),
        _ => eprintln!("usage: timings store|remote"),
    }
}

/// What one compile stores.
struct Compiled {
    keys: [Key; 4],
    record: Vec<u8>,
    blobs: [Vec<u8>; 2],
}

impl Compiled {
    fn new(number: u64, module_bytes: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed(number);
        // One random byte to a word compresses about as well as SPIR-V.
        let mut words = |bytes: usize| (0..bytes / 4).flat_map(|_| [rng.u8(..), 0, 0, 0]).collect();
        let keys = [1, 2, 3, 4].map(|n| KeyBuilder::new("timings").field(&number.to_le_bytes()).field(&[n]).finish());
        Self { keys, record: words(600), blobs: [words(module_bytes), words(400)] }
    }

    /// Returns the keys to attach to an upload, blobs first.
    fn store(&self, store: &Store) -> [Key; 4] {
        let blobs = self.blobs.each_ref().map(|blob| store.put_blob(blob));
        store.put(self.keys[1], &self.record[..150]);
        store.put(self.keys[2], &self.record[..150]);
        store.put_private(self.keys[3], &self.record[..150]);
        store.add(self.keys[0], &self.record);
        [blobs[0], blobs[1], self.keys[1], self.keys[2]]
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let started = Instant::now();
    (work(), started.elapsed())
}

fn time_store(shaders: u32) {
    let dir = TempDir::new().unwrap();
    let store = Store::open(dir.path(), "timings", CAP);
    let mut writes = Vec::new();
    let keys = Vec::from_iter((0..shaders).map(|number| {
        let compiled = Compiled::new(number.into(), 2400);
        let (attached, time) = timed(|| compiled.store(&store));
        writes.push(time);
        (compiled.keys[0], attached[0])
    }));
    writes.sort();
    let (mean, median) = (writes.iter().sum::<Duration>() / shaders, writes[writes.len() / 2]);
    let closing = timed(|| store.close(DEADLINE)).1;
    println!("{shaders} shaders: writes {median:.1?} a compile (mean {mean:.1?}), close {closing:.1?}");

    let (store, opening) = timed(|| Store::open(dir.path(), "timings", CAP));
    println!("  open {opening:.1?}, first answer {:.1?}", timed(|| store.touch(&keys[0].0)).1);
    for pass in ["first", "second", "third"] {
        let list = timed(|| assert!(keys.iter().all(|(key, _)| store.list(key).len() == 1))).1 / shaders;
        let touch = timed(|| assert!(keys.iter().all(|(_, blob)| store.touch(blob)))).1 / shaders;
        println!("  {pass} pass: list {list:.1?}, touch {touch:.1?}");
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default().trim();
    println!("  {} kB on disk, peak memory {peak}", store.disk_bytes() / 1000);
}

fn time_remote(kind: Kind) {
    for (shaders, module_bytes) in [(347, 2400), (1979, 30_000)] {
        let server = Server::start(kind);
        let proxy = Proxy::start(server.port(), Fault::Delayed(Duration::from_millis(20)));
        let (url, credentials) = (server.url_through(proxy.port()), server.credentials());
        let settings = RemoteSettings { url, write: true, credentials, instance_metadata: false };
        let on_fresh_machine = |work: &dyn Fn(&Store, &Arc<Remote>) -> Duration| {
            let dir = TempDir::new().unwrap();
            let store = Arc::new(Store::open(dir.path(), "timings", CAP));
            work(&store, &Remotes::new(store.clone()).get(&settings))
        };
        let results = Vec::from_iter((0..shaders).map(|number| Compiled::new(number, module_bytes)));

        let empty = on_fresh_machine(&|_, remote| timed(|| assert_eq!(hits(remote, &results), 0)).1);
        let upload = on_fresh_machine(&|store, remote| {
            let attached = Vec::from_iter(results.iter().map(|result| result.store(store)));
            results
                .iter()
                .zip(attached)
                .for_each(|(result, keys)| remote.upload(result.keys[0], &result.record, &keys));
            timed(|| remote.flush(DEADLINE).unwrap()).1
        });
        let [together, singly] = [results.len(), 1].map(|at_once| {
            let fetch = |remote: &Arc<Remote>| results.chunks(at_once).all(|some| hits(remote, some) == some.len());
            on_fresh_machine(&|_, remote| timed(|| assert!(fetch(remote))).1)
        });
        println!(
            "{kind:?}, {shaders} results: empty {empty:.0?}, upload {upload:.2?}, \
             fetch at once {together:.2?}, one by one {singly:.2?}"
        );
    }
}

fn hits(remote: &Arc<Remote>, results: &[Compiled]) -> usize {
    let (reply, outcomes) = mpsc::channel();
    for result in results {
        let (key, fetcher, reply) = (result.keys[0], remote.clone(), reply.clone());
        remote.list(key, move |values| {
            if let Some(value) = values.first() {
                fetcher.fetch(key, value, move |hit| reply.send(hit).unwrap());
            }
        });
    }
    drop(reply);
    outcomes.iter().filter(|hit| *hit).count()
}
