//! The calls that only Linux has, for both ends of the socket. A port starts here.

use rustix::event::{self, PollFd, PollFlags};
use rustix::fs::{AtFlags, CWD, Mode, OFlags, RenameFlags, ResolveFlags, StatxFlags};
use rustix::io::Errno;
use rustix::net::{self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage};
use rustix::process::{self, Resource, Signal};
use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

/// The running program, even after its file was replaced.
pub const OWN_PROGRAM: &str = "/proc/self/exe";

/// Whoever opens this gets their own working folder, so the daemon must not.
pub const OWN_WORKING_DIR: &str = "/proc/self/cwd";

pub fn user_id() -> u32 {
    process::geteuid().as_raw()
}

/// Through libc, since a peer in another process namespace has the process id 0, which rustix cannot express.
fn peer(socket: &UnixStream) -> io::Result<libc::ucred> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    socket_option(socket, libc::SO_PEERCRED, &mut peer).map(|_| peer)
}

/// Fills `value`, which holds only integers, and gives how many bytes that took.
fn socket_option<T: Copy>(socket: &UnixStream, option: libc::c_int, value: &mut T) -> io::Result<usize> {
    let mut length = size_of::<T>() as libc::socklen_t;
    // SAFETY: `length` is the size of `value`, for which any bytes will do.
    let status = unsafe {
        libc::getsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, option, (&raw mut *value).cast(), &mut length)
    };
    if status == 0 { Ok(length as usize) } else { Err(io::Error::last_os_error()) }
}

/// Fails unless the other end runs as this user.
pub fn check_peer(socket: &UnixStream) -> io::Result<()> {
    let peer = peer(socket)?.uid;
    if peer == user_id() {
        return Ok(());
    }
    Err(io::Error::new(io::ErrorKind::PermissionDenied, format!("the other end of the socket belongs to user {peer}")))
}

/// False if the time passes first. A socket that was closed counts as readable.
pub fn wait_readable(socket: &UnixStream, timeout: Duration) -> io::Result<bool> {
    let timeout = timeout.try_into().map_err(io::Error::other)?;
    Ok(rustix::io::retry_on_intr(|| event::poll(&mut [PollFd::new(socket, PollFlags::IN)], Some(&timeout)))? > 0)
}

/// The files as one process sees them. A client in a container sees others than the daemon does at
/// the same paths, so it sends its root folder, and the daemon reads through that.
#[derive(Debug, Default)]
pub struct View {
    /// `None` is this process's own view.
    foreign_root: Option<OwnedFd>,
}

impl View {
    /// Sends `bytes`, and this process's view with them.
    pub fn send_own(mut socket: &UnixStream, bytes: &[u8]) -> io::Result<()> {
        let root = rustix::fs::open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let descriptors = [root.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        let sent = net::sendmsg(socket, &[IoSlice::new(bytes)], &mut control, net::SendFlags::NOSIGNAL)?;
        socket.write_all(&bytes[sent..])
    }

    /// Reads a connection's first byte, and the view that came with it, if one did.
    pub fn receive(socket: &UnixStream) -> io::Result<(u8, Self)> {
        let mut byte = [0];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let received =
            net::recvmsg(socket, &mut [IoSliceMut::new(&mut byte)], &mut control, net::RecvFlags::CMSG_CLOEXEC)?;
        if received.bytes == 0 || received.flags.contains(net::ReturnFlags::CTRUNC) {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let root = control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
            _ => None,
        });
        // A mount belongs to one namespace, so its id and the inode identify a view.
        let identify = |folder: std::os::fd::BorrowedFd, path: &str| {
            let stat =
                rustix::fs::statx(folder, path, AtFlags::EMPTY_PATH, StatxFlags::MNT_ID | StatxFlags::INO).ok()?;
            Some((stat.stx_mnt_id, stat.stx_dev_major, stat.stx_dev_minor, stat.stx_ino))
        };
        Ok((byte[0], Self { foreign_root: root.filter(|root| identify(root.as_fd(), "") != identify(CWD, "/")) }))
    }

    /// Opens an absolute path for reading, without waiting on a pipe or a device.
    pub fn open(&self, path: &Path) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK | OFlags::NOCTTY;
        let Some(root) = &self.foreign_root else { return Ok(rustix::fs::open(path, flags, Mode::empty())?.into()) };
        loop {
            match rustix::fs::openat2(root, path, flags, Mode::empty(), ResolveFlags::IN_ROOT) {
                // The kernel asks for another try when a rename races with a path that holds `..`.
                Err(Errno::AGAIN) => {}
                result => return Ok(result?.into()),
            }
        }
    }
}

/// Puts `new` in the place of the regular file `old`, atomically.
pub fn replace_file(new: &Path, old: &Path) -> io::Result<()> {
    // Renaming over a file makes ext4 write the new one out at once, which costs as much as all the rest of a hit.
    match rustix::fs::renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE) {
        Ok(()) => std::fs::remove_file(new),
        Err(_) => std::fs::rename(new, old),
    }
}

/// Closes descriptors from 3 up, which would otherwise hold a build tool's pipes open.
///
/// # Safety
/// Nothing in this process may own such a descriptor.
pub unsafe fn close_inherited_descriptors() {
    let entries = std::fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open: Vec<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > 2) {
        // SAFETY: as the caller promised. The listing's own descriptor is closed already, which is harmless.
        unsafe { libc::close(descriptor) };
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
pub fn peer_is_less_limited(socket: &UnixStream) -> bool {
    has_higher_limits(socket) || has_more_groups(socket)
}

fn has_more_groups(socket: &UnixStream) -> bool {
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

fn has_higher_limits(socket: &UnixStream) -> bool {
    static OWN: LazyLock<Option<[u64; 4]>> = LazyLock::new(|| hard_limits(0).filter(|own| *own != [u64::MAX; 4]));
    let theirs = || hard_limits(peer(socket).ok()?.pid);
    OWN.is_some_and(|own| {
        theirs().is_some_and(|theirs| theirs != own && theirs.iter().zip(own).all(|(&theirs, own)| theirs >= own))
    })
}

/// Sheds the soft limits of whichever shell started this process, and writes no core files.
pub fn reset_resource_limits() {
    for resource in [Resource::Nofile, Resource::As, Resource::Data, Resource::Cpu, Resource::Fsize] {
        let limit = process::getrlimit(resource);
        let _ = process::setrlimit(resource, process::Rlimit { current: limit.maximum, ..limit });
    }
    let _ =
        process::setrlimit(Resource::Core, process::Rlimit { current: Some(0), ..process::getrlimit(Resource::Core) });
}

/// Huge pages speed up a compiler, but would have each of the daemon's threads hold megabytes.
pub fn allow_huge_pages(allowed: bool) {
    let _ = rustix::thread::disable_transparent_huge_pages(!allowed);
}

/// Has the kernel kill this process when the thread that started it ends.
pub fn die_with_parent() -> io::Result<()> {
    Ok(process::set_parent_process_death_signal(Some(Signal::KILL))?)
}

pub fn resident_bytes(pid: u32) -> Option<u64> {
    let statm = std::fs::read_to_string(format!("/proc/{pid}/statm")).ok()?;
    Some(statm.split(' ').nth(1)?.parse::<u64>().ok()? * rustix::param::page_size() as u64)
}

/// The machine's memory, or the container's share of it.
pub fn memory_bytes() -> u64 {
    let machine = rustix::system::sysinfo();
    let container = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|text| text.trim().parse().ok());
    container.unwrap_or(u64::MAX).min(machine.totalram * u64::from(machine.mem_unit))
}
