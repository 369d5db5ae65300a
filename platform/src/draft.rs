//! A file that takes another's place at once, or is removed, even when a signal ends the process.

use rustix::fs::{CWD, RenameFlags};
use std::ffi::{CString, c_char, c_int};
use std::fs::{DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use std::sync::{Mutex, MutexGuard, Once};

/// The name of the one draft in use. Whoever swaps it out owns it.
static NAME: AtomicPtr<c_char> = AtomicPtr::new(null_mut());
static IN_USE: Mutex<()> = Mutex::new(());

pub struct Draft {
    pub file: File,
    path: Option<PathBuf>,
    _only: MutexGuard<'static, ()>,
}

impl Draft {
    pub fn beside(target: &Path) -> io::Result<Self> {
        static HANDLERS: Once = Once::new();
        HANDLERS.call_once(|| [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().for_each(remove_on));
        let only = IN_USE.lock().expect("never held in a panic");
        // Clients in different containers can share a process id, but hardly also a nanosecond.
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
        let path = target.with_file_name(format!(".shaderd-{}-{now:x}.tmp", std::process::id()));
        let earlier = NAME.swap(CString::new(path.as_os_str().as_encoded_bytes())?.into_raw(), SeqCst);
        // SAFETY: it came from `into_raw` above, and no handler can reach it any more.
        drop((!earlier.is_null()).then(|| unsafe { CString::from_raw(earlier) }));
        Ok(Self { file: File::create_new(&path)?, path: Some(path), _only: only })
    }

    /// A link at `target` is replaced, not followed.
    pub fn place_at(mut self, target: &Path, over_regular_file: bool) -> io::Result<()> {
        let path = self.path.as_ref().expect("not yet placed");
        // Renaming over a file makes ext4 write the new one out at once, which costs as much as all the rest of a hit.
        if over_regular_file && rustix::fs::renameat_with(CWD, path, CWD, target, RenameFlags::EXCHANGE).is_ok() {
            return Ok(());
        }
        match std::fs::rename(path, target) {
            // A file that is mounted into a container cannot be renamed over.
            Err(error) if error.kind() == io::ErrorKind::ResourceBusy => std::fs::copy(path, target).map(drop),
            placed => placed.map(|()| self.path = None),
        }
    }

    /// Ends the process once no draft is in use.
    pub fn exit_after(code: i32) -> ! {
        let _only = IN_USE.lock();
        std::process::exit(code)
    }

    /// Those of processes that were killed outright. One in use lasts a moment, so an old one is abandoned.
    pub fn remove_abandoned(folder: &Path) {
        let age = |entry: &DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let is_draft = |name: &str| name.starts_with(".shaderd-") && name.ends_with(".tmp");
            if entry.file_name().to_str().is_some_and(is_draft) && age(&entry).is_some_and(|age| age.as_secs() > 600) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = self.path.as_ref().map(std::fs::remove_file);
    }
}

/// Leaves alone a signal that is ignored, as under `nohup`.
fn remove_on(signal: c_int) {
    extern "C" fn remove_and_end(signal: c_int) {
        // SAFETY: these calls are allowed in a handler, and the name is ours once swapped out. Null only fails.
        unsafe {
            libc::unlink(NAME.swap(null_mut(), SeqCst));
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    // SAFETY: zeroes are a valid `sigaction`, and with no new action the first call only fills it.
    unsafe {
        let mut earlier: libc::sigaction = std::mem::zeroed();
        if libc::sigaction(signal, null(), &mut earlier) == 0 && earlier.sa_sigaction == libc::SIG_DFL {
            libc::signal(signal, remove_and_end as *const () as libc::sighandler_t);
        }
    }
}
