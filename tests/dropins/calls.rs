//! Runs the drop-ins in a sandbox.

pub use crate::support::*;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

pub const GLSLC: &str = env!("CARGO_BIN_EXE_shaderd-glslc");
pub const GLSLANG: &str = env!("CARGO_BIN_EXE_shaderd-glslang");
pub const INCLUDES: &str = "#extension GL_GOOGLE_include_directive : require";
pub const WARNS: &str = "#extension GL_TEST_unheard_of : enable";

impl Sandbox {
    /// Arguments are split at spaces.
    pub fn call(&self, program: impl AsRef<std::ffi::OsStr>, arguments: &str) -> Command {
        let mut command = self.command(program);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn glslc(&self, arguments: &str) -> Ran {
        self.call(GLSLC, arguments).ran()
    }

    pub fn glslang(&self, arguments: &str) -> Ran {
        self.call(GLSLANG, arguments).ran()
    }

    /// The module from a silent glslc call, which must be the same when it is repeated.
    #[track_caller]
    pub fn module(&self, arguments: &str) -> Vec<u8> {
        let [first, again] = [(); 2].map(|()| self.glslc(&format!("{arguments} -o -")).ok());
        assert_eq!((&*first.stderr, &*again.stderr), ("", ""), "{arguments}");
        assert_eq!(first.bytes, again.bytes, "{arguments}");
        first.bytes
    }

    /// A build tool that finds our programs first on its `PATH`.
    pub fn builder(&self, program: &str) -> Command {
        let ours = Path::new(GLSLC).parent().unwrap().to_owned();
        let inherited = std::env::var_os("PATH").unwrap();
        let mut command = self.tool(program);
        command.env("PATH", std::env::join_paths([ours].into_iter().chain(std::env::split_paths(&inherited))).unwrap());
        command
    }

    pub fn date(&self, path: impl AsRef<Path>) -> SystemTime {
        self.path(path).metadata().unwrap().modified().unwrap()
    }

    /// Returns once the clock of the file system has moved past every earlier write.
    pub fn tick(&self) {
        let stamp = self.home.path().join("stamp");
        let now = || {
            self.write(&stamp, "x");
            self.date(&stamp)
        };
        let before = now();
        wait_until("the clock to move", || now() > before);
    }

    /// A write that is newer than all before it, and older than all after.
    pub fn edit(&self, path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
        self.tick();
        self.write(path, text);
        self.tick();
    }

    pub fn link(&self, target: impl AsRef<Path>, path: &str) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }
}

pub fn holds(module: &[u8], text: &str) -> bool {
    module.windows(text.len()).any(|window| window == text.as_bytes())
}

/// The values of one kind of `OpDecorate`, sorted.
pub fn decorations(module: &[u8], kind: u32) -> Vec<u32> {
    const OP_DECORATE: u16 = 71;
    let found =
        instructions(module).into_iter().filter(|(opcode, operands)| *opcode == OP_DECORATE && operands[1] == kind);
    let mut values: Vec<_> = found.map(|(_, operands)| operands.get(2).copied().unwrap_or(0)).collect();
    values.sort();
    values
}

pub const INVARIANT: u32 = 18;
pub const LOCATION: u32 = 30;
pub const BINDING: u32 = 33;
pub const DESCRIPTOR_SET: u32 = 34;

/// Has neither bindings nor locations.
pub const UNBOUND: &str = "#version 450
uniform texture2D picture;
uniform sampler filtering;
uniform Tint { vec4 tint; };
in vec2 place;
out vec4 colour;
void main() { colour = max(tint, texture(sampler2D(picture, filtering), place)); }
";
