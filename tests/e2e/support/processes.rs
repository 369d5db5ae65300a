use super::{SHADERCTL, Sandbox};
use rustix::process::{Pid, PidfdFlags, Signal, pidfd_open, pidfd_send_signal};
use std::os::fd::OwnedFd;
use std::process::Command;

/// One of the test's own processes. No signal can reach another that has since got its id.
pub struct Process(Option<OwnedFd>);

impl Process {
    pub fn of(pid: u64) -> Self {
        Self(pidfd_open(Pid::from_raw(pid as i32).unwrap(), PidfdFlags::empty()).ok())
    }

    pub fn stopped(pid: u64) -> Self {
        let process = Self::of(pid);
        process.signal(Signal::STOP);
        process
    }

    pub fn signal(&self, signal: Signal) {
        let _ = self.0.as_ref().map(|process| pidfd_send_signal(process, signal));
    }
}

/// Even a test that fails leaves nothing stopped.
impl Drop for Process {
    fn drop(&mut self) {
        self.signal(Signal::CONT);
    }
}

impl Sandbox {
    /// `shaderctl` with these arguments, from a shell that first runs `setup`.
    pub fn ctl_after(&self, setup: &str, arguments: &str) -> Command {
        let mut command = self.command("/bin/sh");
        command.args(["-c", &format!("{setup} && exec \"$0\" {arguments}"), SHADERCTL]);
        command
    }

    /// Has a compile of [`TOO_NEW`](super::TOO_NEW) hold its worker until a line is written to the file that this gives.
    pub fn hold_validator(&mut self) -> std::fs::File {
        self.script("tools/spirv-val", "[ \"$1\" = --version ] || { read never < \"$0.gate\"; : ; }");
        assert!(self.tool("mkfifo").arg("tools/spirv-val.gate").status().unwrap().success());
        self.set("PATH", self.path("tools"));
        std::fs::File::options().read(true).write(true).open(self.path("tools/spirv-val.gate")).unwrap()
    }
}
