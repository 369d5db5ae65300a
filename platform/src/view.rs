use crate::socket::Stream;
use rustix::fs::{AtFlags, CWD, Mode, OFlags, ResolveFlags, StatxFlags};
use rustix::io::Errno;
use rustix::net::{self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage};
use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

/// The files as one process sees them. A client in a container sees others than the daemon does at
/// the same paths, so it sends its root folder, and the daemon reads through that.
#[derive(Debug, Default)]
pub struct View {
    /// `None` is this process's own view.
    foreign_root: Option<OwnedFd>,
}

impl View {
    /// Sends `bytes`, and this process's view with them.
    pub fn send_own(mut socket: &Stream, bytes: &[u8]) -> io::Result<()> {
        let root = rustix::fs::open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let descriptors = [root.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        let sent = net::sendmsg(socket, &[IoSlice::new(bytes)], &mut control, net::SendFlags::NOSIGNAL)?;
        socket.write_all(&bytes[sent..])
    }

    /// Reads a connection's first byte, and the view that came with it, if one did.
    pub fn receive(socket: &Stream) -> io::Result<(u8, Self)> {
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

    /// Opens `path` for reading, without waiting on a pipe or a device.
    pub fn open(&self, working_dir: &Path, path: &Path) -> io::Result<File> {
        self.open_with(working_dir, path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY)
    }

    /// Where `path` leads, with no link in it.
    pub fn real_path(&self, working_dir: &Path, path: &Path) -> io::Result<PathBuf> {
        let file = self.open_with(working_dir, path, OFlags::PATH)?;
        std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd()))
    }

    fn open_with(&self, working_dir: &Path, path: &Path, flags: OFlags) -> io::Result<File> {
        // That name would give this process's working folder, and not the client's.
        let path = &working_dir.join(path.strip_prefix("/proc/self/cwd").unwrap_or(path));
        let flags = flags | OFlags::CLOEXEC;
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
