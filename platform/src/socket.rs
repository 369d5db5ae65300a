//! The connection between two of our processes, and who is at its other end.

use crate::process::user_id;
use rustix::event::{self, EventfdFlags, PollFd, PollFlags};
use rustix::net::{self, AddressFamily, SendFlags, SocketAddrUnix, SocketFlags, SocketType};
use rustix::process;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

pub use std::os::unix::net::{UnixListener as Listener, UnixStream as Stream};

/// A socket on which a read or a write fails with [`ErrorKind::TimedOut`] when it gets nowhere for `patience`.
pub struct Timed {
    pub socket: Stream,
    pub patience: Duration,
}

impl Timed {
    /// Repeats `send` while the socket has no room.
    pub(crate) fn when_writable(
        &self,
        mut send: impl FnMut(SendFlags) -> rustix::io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            match send(SendFlags::DONTWAIT | SendFlags::NOSIGNAL) {
                Err(rustix::io::Errno::AGAIN) if wait(&self.socket, PollFlags::OUT, self.patience)? => {}
                Err(rustix::io::Errno::AGAIN) => return Err(ErrorKind::TimedOut.into()),
                sent => return Ok(sent?),
            }
        }
    }
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if wait_readable(&self.socket, self.patience)? {
            self.socket.read(buffer)
        } else {
            Err(ErrorKind::TimedOut.into())
        }
    }
}

impl Write for Timed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.when_writable(|flags| net::send(&self.socket, bytes, flags))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Sends a few bytes whole, or not at all if the socket has no room.
pub fn offer(socket: &Stream, bytes: &[u8]) {
    let _ = net::send(socket, bytes, SendFlags::DONTWAIT | SendFlags::NOSIGNAL);
}

/// Only to a process of this user's. Neither this nor the socket ever waits, so use it through [`Timed`].
pub fn connect(path: &Path) -> io::Result<Stream> {
    let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
    let socket = Stream::from(net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?);
    net::connect(&socket, &SocketAddrUnix::new(path)?)?;
    check_peer(&socket).map(|_| socket)
}

/// Through libc, since a peer in another process namespace has the process id 0, which rustix cannot express.
fn peer(socket: &Stream) -> io::Result<libc::ucred> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    socket_option(socket, libc::SO_PEERCRED, &mut peer).map(|_| peer)
}

/// Fills `value`, which holds only integers, and gives how many bytes that took.
fn socket_option<T: Copy>(socket: &Stream, option: libc::c_int, value: &mut T) -> io::Result<usize> {
    let mut length = size_of::<T>() as libc::socklen_t;
    // SAFETY: `length` is the size of `value`, for which any bytes will do.
    let status = unsafe {
        libc::getsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, option, (&raw mut *value).cast(), &mut length)
    };
    if status == 0 { Ok(length as usize) } else { Err(io::Error::last_os_error()) }
}

/// Fails unless the other end runs as this user. Gives its process id, or that of whoever made its listener.
pub fn check_peer(socket: &Stream) -> io::Result<i32> {
    let libc::ucred { uid: peer, pid, .. } = peer(socket)?;
    if peer == user_id() {
        return Ok(pid);
    }
    Err(io::Error::new(io::ErrorKind::PermissionDenied, format!("the other end of the socket belongs to user {peer}")))
}

/// False if the time passes first. A socket that was closed counts as readable.
pub fn wait_readable(socket: &Stream, timeout: Duration) -> io::Result<bool> {
    wait(socket, PollFlags::IN, timeout)
}

fn wait(socket: &Stream, interest: PollFlags, timeout: Duration) -> io::Result<bool> {
    let timeout = timeout.try_into().map_err(io::Error::other)?;
    Ok(rustix::io::retry_on_intr(|| event::poll(&mut [PollFd::new(socket, interest)], Some(&timeout)))? > 0)
}

/// Lets other threads wake one that also waits on a socket.
pub struct Bell(OwnedFd);

impl Bell {
    pub fn new() -> io::Result<Self> {
        Ok(Self(event::eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?))
    }

    pub fn ring(&self) {
        // A bell that is full is ringing already.
        let _ = rustix::io::write(&self.0, &1u64.to_ne_bytes());
    }

    /// Waits for a ring or, if `for_input`, for input on `socket`, which gives true. Fails if `socket` closes.
    pub fn wait_beside(&self, socket: &Stream, for_input: bool) -> io::Result<bool> {
        let interest = if for_input { PollFlags::IN } else { PollFlags::empty() };
        let mut both = [PollFd::new(socket, interest), PollFd::new(&self.0, PollFlags::IN)];
        rustix::io::retry_on_intr(|| event::poll(&mut both, None))?;
        let [socket, bell] = both.map(|polled| polled.revents());
        if socket.intersects(PollFlags::HUP | PollFlags::ERR) {
            return Err(io::ErrorKind::ConnectionAborted.into());
        }
        if !bell.is_empty() {
            rustix::io::read(&self.0, &mut [0; 8])?;
        }
        Ok(!socket.is_empty())
    }
}

/// Those that a process cannot shed. Process 0 is this one.
fn hard_limits(pid: i32) -> Option<[u64; 4]> {
    let mut limits = [0; 4];
    for (limit, resource) in
        limits.iter_mut().zip([libc::RLIMIT_AS, libc::RLIMIT_DATA, libc::RLIMIT_CPU, libc::RLIMIT_FSIZE])
    {
        let mut found = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: with no new limit, this only writes to `found`.
        (unsafe { libc::prlimit64(pid, resource, std::ptr::null(), &mut found) } == 0).then_some(())?;
        *limit = found.rlim_max;
    }
    Some(limits)
}

/// Whether a process started by the other end could do what this one's hard limits or groups forbid.
pub fn peer_is_less_limited(socket: &Stream) -> bool {
    has_higher_limits(socket) || has_more_groups(socket)
}

fn has_more_groups(socket: &Stream) -> bool {
    static OWN: LazyLock<Vec<u32>> = LazyLock::new(|| {
        let others = process::getgroups().unwrap_or_default();
        others.into_iter().chain([process::getegid()]).map(process::Gid::as_raw).collect()
    });
    let mut theirs = [0; 256];
    let (Ok(bytes), Ok(peer)) = (socket_option(socket, libc::SO_PEERGROUPS, &mut theirs), peer(socket)) else {
        return false;
    };
    let theirs = [&theirs[..bytes / size_of::<u32>()], &[peer.gid]].concat();
    theirs.iter().any(|group| !OWN.contains(group)) && OWN.iter().all(|group| theirs.contains(group))
}

fn has_higher_limits(socket: &Stream) -> bool {
    static OWN: LazyLock<Option<[u64; 4]>> = LazyLock::new(|| hard_limits(0).filter(|own| *own != [u64::MAX; 4]));
    let theirs = || hard_limits(peer(socket).ok()?.pid);
    OWN.is_some_and(|own| {
        theirs().is_some_and(|theirs| theirs != own && theirs.iter().zip(own).all(|(&theirs, own)| theirs >= own))
    })
}
