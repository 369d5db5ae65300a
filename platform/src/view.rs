use crate::socket::{Stream, Timed};
use rustix::fs::{AtFlags, CWD, Mode, OFlags, ResolveFlags, StatxFlags};
use rustix::io::Errno;
use rustix::net::{self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage};
use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The files as one process sees them. A client in a container sees others than the daemon does at
/// the same paths, so it sends its root folder, and the daemon reads through that.
#[derive(Debug, Default)]
pub struct View {
    /// `None` is this process's own view.
    foreign_root: Option<OwnedFd>,
    /// The process whose view it is, if that sent one.
    client: Option<i32>,
}

impl View {
    /// Sends `bytes`, and this process's view with them.
    pub fn send_own(socket: &mut Timed, bytes: &[u8]) -> io::Result<()> {
        let root = rustix::fs::open("/", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        let descriptors = [root.as_fd()];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&descriptors));
        let sent =
            socket.when_writable(|flags| net::sendmsg(&socket.socket, &[IoSlice::new(bytes)], &mut control, flags))?;
        socket.write_all(&bytes[sent..])
    }

    /// Whether [`View::send_own`] failed because too many of this user's views are still on their way.
    pub fn is_crowded(error: &io::Error) -> bool {
        Errno::from_io_error(error) == Some(Errno::TOOMANYREFS)
    }

    /// Reads a connection's first byte, and the view that came with it, if one did.
    pub fn receive(socket: &Stream, peer: i32) -> io::Result<(u8, Self)> {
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
        static OWN: LazyLock<Option<RootId>> = LazyLock::new(|| identify(CWD, "/"));
        let client = root.is_some().then_some(peer);
        Ok((byte[0], Self { foreign_root: root.filter(|root| identify(root.as_fd(), "") != *OWN), client }))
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

    /// Whether the way to `path` is barred or leads nowhere, as opposed to a file that is there and cannot be read.
    pub fn is_out_of_reach(&self, working_dir: &Path, path: &Path) -> bool {
        let error = self.open_with(working_dir, path, OFlags::PATH).err();
        matches!(error.as_ref().and_then(Errno::from_io_error), Some(Errno::ACCESS | Errno::LOOP | Errno::NAMETOOLONG))
    }

    fn open_with(&self, working_dir: &Path, path: &Path, flags: OFlags) -> io::Result<File> {
        // That name would give this process's working folder, and not the client's.
        let path = &working_dir.join(path.strip_prefix("/proc/self/cwd").unwrap_or(path));
        let flags = flags | OFlags::CLOEXEC;
        let opened = match &self.foreign_root {
            Some(root) => open_at(root, path, flags, ResolveFlags::IN_ROOT),
            None => rustix::fs::open(path, flags, Mode::empty()),
        };
        let opened = match (opened, path.strip_prefix(working_dir)) {
            // The client needs no way from the root to the folder that it is in.
            (Err(error @ (Errno::ACCESS | Errno::NAMETOOLONG)), Ok(below)) => match self.client_folder() {
                Some(folder) => self.open_below(&folder, &Path::new(".").join(below), flags),
                None => Err(error),
            },
            (opened, _) => opened,
        };
        Ok(opened?.into())
    }

    fn client_folder(&self) -> Option<OwnedFd> {
        rustix::fs::open(format!("/proc/{}/cwd", self.client?), OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()
    }

    fn open_below(&self, folder: &OwnedFd, path: &Path, flags: OFlags) -> rustix::io::Result<OwnedFd> {
        match self.foreign_root {
            // From here, an absolute link would lead to our files and not the client's.
            Some(_) => open_at(folder, path, flags, ResolveFlags::NO_SYMLINKS)
                .map_err(|error| if error == Errno::LOOP { Errno::XDEV } else { error }),
            None => rustix::fs::openat(folder, path, flags, Mode::empty()),
        }
    }
}

fn open_at(folder: &OwnedFd, path: &Path, flags: OFlags, resolve: ResolveFlags) -> rustix::io::Result<OwnedFd> {
    loop {
        match rustix::fs::openat2(folder, path, flags, Mode::empty(), resolve) {
            // The kernel asks for another try when a rename races with a path that holds `..`.
            Err(Errno::AGAIN) => {}
            result => return result,
        }
    }
}

type RootId = (u64, u32, u32, u64);

/// A mount belongs to one namespace, so its id and the inode identify a view.
fn identify(folder: BorrowedFd, path: &str) -> Option<RootId> {
    let stat = rustix::fs::statx(folder, path, AtFlags::EMPTY_PATH, StatxFlags::MNT_ID | StatxFlags::INO).ok()?;
    Some((stat.stx_mnt_id, stat.stx_dev_major, stat.stx_dev_minor, stat.stx_ino))
}
