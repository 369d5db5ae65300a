use super::settings;
use serde::{Deserialize, Serialize};
use shaderd_model::{FileId, Options, SourceFile, Stage, TargetEnv};

/// Shaders that share glslang's built-in symbol tables. A process takes about as long to build a
/// set of tables as to compile fifty small shaders, so it pays to give it more of the same dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dialect {
    version: u16,
    es: bool,
    opengl: bool,
}

impl Dialect {
    /// A guess from the `#version` line. A wrong one costs only time.
    pub fn of(source: &[u8], options: &Options) -> Option<Self> {
        let at = memchr::memmem::find(source, b"#version")?;
        let line = source[at..].split(|&byte| byte == b'\n').next()?;
        let mut words = str::from_utf8(line).ok()?.split_whitespace().skip(1);
        let version =
            words.next()?.parse().ok().filter(|version| (100..=460).contains(version) && version % 10 == 0)?;
        Some(Self { version, es: words.next() == Some("es"), opengl: options.target_env == Some(TargetEnv::OpenGl) })
    }

    /// Builds the tables in this process, ahead of need.
    pub fn prepare(self) {
        let text = format!("#version {} {}\nvoid main() {{}}", self.version, if self.es { "es" } else { "" });
        let main = SourceFile { id: FileId::MAIN, name: String::new(), text: text.into() };
        let options = Options { target_env: self.opengl.then_some(TargetEnv::OpenGl), ..Options::default() };
        settings::shader(&main, "", Stage::Vertex, &options).compile(&mut |_| Err(String::new()));
    }
}
