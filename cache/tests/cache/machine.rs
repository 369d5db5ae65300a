//! One machine with its own cache, using a shared store as the daemon does.

use std::ops::Range;
use std::sync::{Arc, mpsc};

use shaderd_cache::{Key, Remote, RemoteError, RemoteSettings, Remotes, Store};

use crate::support::{Cache, NEVER, key, noise};

pub struct Machine {
    pub remote: Arc<Remote>,
    pub store: Arc<Store>,
    _cache: Cache,
}

fn module(shader: u64, version: u8) -> Vec<u8> {
    noise(shader << 8 | u64::from(version), 5000)
}

impl Machine {
    pub fn new(settings: &RemoteSettings) -> Self {
        let cache = Cache::new();
        let store = Arc::new(cache.open());
        Self { remote: Remotes::new(store.clone()).get(settings), store, _cache: cache }
    }

    /// Stores and uploads a version of each shader.
    pub fn warm(&self, shaders: Range<u64>, version: u8) -> Result<(), RemoteError> {
        for shader in shaders {
            let blob = self.store.put_blob(&module(shader, version));
            self.store.add(key(!shader), b"tokens");
            self.store.add(key(shader), &[version]);
            self.remote.upload(key(shader), &[version], &[blob], &[key(!shader)]);
        }
        self.remote.flush(NEVER)
    }

    pub fn versions(&self, shader: u64) -> Vec<u8> {
        let (reply, values) = mpsc::channel();
        self.remote.list(key(shader), move |values| reply.send(values).unwrap());
        values.recv_timeout(NEVER).unwrap().concat()
    }

    /// Fetches all at once and counts the hits. Fails on a wrong or incomplete one.
    pub fn hits(&self, shaders: Range<u64>, version: u8) -> usize {
        let (reply, outcomes) = mpsc::channel();
        for shader in shaders.clone() {
            let (remote, reply) = (self.remote.clone(), reply.clone());
            self.remote.list(key(shader), move |values| match values.contains(&vec![version]) {
                true => remote.fetch(key(shader), &[version], move |hit| reply.send(hit.then_some(shader)).unwrap()),
                false => reply.send(None).unwrap(),
            });
        }
        let hits = shaders.filter_map(|_| outcomes.recv_timeout(NEVER).unwrap());
        let check = |&shader: &u64| {
            let module = module(shader, version);
            assert_eq!(self.store.list(&key(shader))[0], [version]);
            assert_eq!(self.store.list(&key(!shader)), [b"tokens"]);
            assert_eq!(self.store.get_blob(&Key::of_blob(&module)), Some(module));
        };
        hits.inspect(check).count()
    }
}

/// Shards write at once and often enough to merge the index; a fresh machine then finds everything.
pub fn assert_shards_lose_nothing(settings: &RemoteSettings) {
    std::thread::scope(|scope| {
        for shard in 0..4 {
            scope.spawn(move || {
                let machine = Machine::new(settings);
                for start in (shard * 100..shard * 100 + 100).step_by(5) {
                    machine.remote.refresh();
                    machine.warm(start..start + 5, 1).unwrap();
                }
            });
        }
    });

    let fresh = Machine::new(&RemoteSettings { write: false, ..settings.clone() });
    assert_eq!(fresh.hits(0..410, 1), 400, "{settings:?}");
    assert_eq!(fresh.remote.take_notice(), None);
}
