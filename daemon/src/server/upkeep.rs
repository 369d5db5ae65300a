//! `shaderctl cache`. Bundles travel over the socket, since the client reads and writes its own files.

use super::connection::{Connection, out_of_order};
use crate::engine::{Attempt, Scope};
use shaderd_cache::Imported;
use shaderd_protocol::{CHUNK_BYTES, CacheReport, CacheRequest, Job, Reply, Request};
use std::io::{self, BufWriter, Cursor, Read, Write};
use std::sync::Arc;

pub fn answer(scope: &Arc<Scope>, connection: &mut Connection, request: CacheRequest) -> Reply {
    let store = &scope.engine.store;
    let removed = |entries| CacheReport { entries, ..CacheReport::default() };
    let report = match request {
        CacheRequest::Export(jobs) => export(scope, connection, jobs),
        CacheRequest::Import => import(scope, connection),
        CacheRequest::Collect => store.gc().map(removed),
        CacheRequest::Clear => store.clear().map(removed),
        CacheRequest::Verify => (store.verify()).map(|found| CacheReport {
            entries: found.entries_sound,
            damaged: found.entries_damaged,
            ..CacheReport::default()
        }),
    };
    match report {
        Ok(report) => Reply::Cache(CacheReport { cache_bytes: store.disk_bytes(), ..report }),
        Err(error) => Reply::Refused(store.health().unwrap_or_else(|| error.to_string())),
    }
}

fn export(scope: &Arc<Scope>, connection: &mut Connection, jobs: Option<Vec<Job>>) -> io::Result<CacheReport> {
    let mut uncached = 0;
    let keys_of = |job| {
        let keys = Attempt::begin(scope.clone(), job).ok().and_then(|mut attempt| attempt.stored_keys());
        uncached += usize::from(keys.is_none());
        keys.unwrap_or_default()
    };
    let keys: Option<Vec<_>> = jobs.map(|jobs| jobs.into_iter().flat_map(keys_of).collect());
    let mut chunks = BufWriter::with_capacity(CHUNK_BYTES, ChunkWriter(connection));
    let entries = scope.engine.store.export(&mut chunks, keys.as_deref())?;
    chunks.flush()?;
    let note = (uncached > 0).then(|| {
        format!("{uncached} of the project's jobs are not cached; run `shaderctl warm` with the same flags first")
    });
    Ok(CacheReport { entries, note, ..CacheReport::default() })
}

fn import(scope: &Arc<Scope>, connection: &mut Connection) -> io::Result<CacheReport> {
    connection.send(&Reply::Ok)?;
    let mut chunks = ChunkReader { connection, chunk: Cursor::default(), has_ended: false };
    let imported = scope.engine.store.import(&mut chunks);
    // After a refusal the next chunk ends the connection, and so the client's sending.
    let imported = imported.map_err(io::Error::other)?;
    io::copy(&mut chunks, &mut io::sink())?;
    Ok(match imported {
        Imported::Merged(entries) => CacheReport { entries, ..CacheReport::default() },
        Imported::OtherIdentity(other) => CacheReport {
            note: Some(format!("the bundle is from another compiler ({other}), so none of it applies")),
            ..CacheReport::default()
        },
    })
}

struct ChunkWriter<'a, 'b>(&'b mut Connection<'a>);

impl Write for ChunkWriter<'_, '_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(CHUNK_BYTES)];
        self.0.send(&Reply::Chunk(chunk.to_vec().into())).map(|()| chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

struct ChunkReader<'a, 'b> {
    connection: &'b mut Connection<'a>,
    chunk: Cursor<Vec<u8>>,
    has_ended: bool,
}

impl Read for ChunkReader<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.has_ended && self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let Request::Chunk(bytes) = self.connection.receive()? else { return Err(out_of_order()) };
            (self.has_ended, self.chunk) = (bytes.is_empty(), Cursor::new(bytes.into_vec()));
        }
        self.chunk.read(buffer)
    }
}
