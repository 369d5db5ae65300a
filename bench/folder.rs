use crate::ninja::{self, Step, made, shell};
use crate::rig::{FarStore, GLSLANG, GLSLC, Rig, find, timed};
use crate::table::{figure, medians, race};
use shaderd_protocol::model::Stage;
use shaderd_servers::Fault;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Race {
    folder: PathBuf,
    #[arg(long, default_value = "vulkan1.2")]
    target_env: String,
    /// An include folder, by its absolute path
    #[arg(short = 'I')]
    include: Vec<String>,
    /// Also race the drop-ins, the second against glslangValidator
    #[arg(long)]
    drop_ins: bool,
    /// Also race a build to SPIR-V, MSL and HLSL against glslc and spirv-cross
    #[arg(long)]
    cross: bool,
    /// Also time cold builds with a shared store this many milliseconds away: warm, empty and dead
    #[arg(long, value_name = "MS")]
    remote: Vec<u64>,
    /// Runs of each of our own cold builds; a peer's has one
    #[arg(long, default_value_t = 5)]
    runs: usize,
}

pub fn shaders_below(folder: &Path) -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(folder.canonicalize().unwrap())
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .map(|entry| entry.into_path());
    let is_shader = |extension: &str| extension == "wgsl" || Stage::from_extension(extension).is_some();
    files
        .filter(|path| path.is_file() && path.extension().and_then(|found| found.to_str()).is_some_and(is_shader))
        .collect()
}

/// One step for each shader. `compiler` has the command line of glslc or of glslangValidator; WGSL goes to naga.
pub fn steps(shaders: &[PathBuf], compiler: &str, target_env: &str, flags: &[String]) -> Vec<Step> {
    let step = |(number, input): (usize, &PathBuf)| {
        let (source, output) = (input.to_str().unwrap(), format!("out/{}/{number}.spv", number / 8));
        let (depfile, target) = (format!("{output}.d"), format!("--target-env={target_env}"));
        let is_wgsl = source.ends_with(".wgsl");
        let program = find(if is_wgsl { "naga" } else { compiler });
        let arguments = match program.file_name().unwrap().to_str().unwrap() {
            _ if is_wgsl => vec![source, &output],
            name if name.ends_with("glslc") => vec![&target, "-MD", "-MF", &depfile, source, "-o", &output],
            _ => vec!["-V", "--quiet", "--target-env", target_env, "--depfile", &depfile, source, "-o", &output],
        };
        let command =
            shell([program.to_str().unwrap()].into_iter().chain(flags.iter().map(String::as_str)).chain(arguments));
        Step { input: input.clone(), command, output, has_depfile: !is_wgsl }
    };
    shaders.iter().enumerate().map(step).collect()
}

impl Race {
    fn include_flags(&self) -> Vec<String> {
        self.include.iter().map(|folder| format!("-I{folder}")).collect()
    }

    fn steps(&self, shaders: &[PathBuf], compiler: &str) -> Vec<Step> {
        steps(shaders, compiler, &self.target_env, &self.include_flags())
    }

    fn build(&self, rig: &Rig, flags: &str) -> Duration {
        timed(
            rig.ctl(&format!("build --out out --target-env={} {flags}", self.target_env))
                .args(self.include_flags())
                .arg(self.folder.canonicalize().unwrap()),
        )
    }

    fn cold(&self, rig: &Rig, flags: &str) -> Duration {
        rig.make_cold();
        rig.remove("out");
        self.build(rig, flags)
    }

    pub fn run(&self) {
        let shaders = shaders_below(&self.folder);
        let name =
            if shaders[0].extension().is_some_and(|found| found == "wgsl") { "ninja, naga" } else { "ninja, glslc" };
        let (ours, peer) = (Rig::new(), Rig::new());
        ninja::write(&peer, self.steps(&shaders, "glslc"));
        let peer_cold = ninja::run(&peer);
        let [with_reflection, cold] =
            medians(self.runs, [&mut || self.cold(&ours, "--emit spirv,reflection"), &mut || self.cold(&ours, "")]);
        figure(
            "Modules made",
            format_args!("{} of {} (peer: {})", made(&ours, "spv"), shaders.len(), made(&peer, "spv")),
        );
        race("`build`, cold", cold, name, peer_cold);
        race("`build --emit spirv,reflection`, cold", with_reflection, "our cold build", cold);
        figure("Daemon's peak memory", ours.daemon_peak());

        // A step that failed would run again each time.
        let built = self.steps(&shaders, "glslc").into_iter().filter(|step| peer.path(&step.output).exists());
        ninja::write(&peer, built);
        let [idle, peer_idle] = medians(41, [&mut || self.build(&ours, ""), &mut || ninja::run(&peer)]);
        race("`build`, nothing to do", idle, "ninja", peer_idle);
        let [from_cache] = medians(self.runs, [&mut || (ours.remove("out"), self.build(&ours, "")).1]);
        race("`build`, all from the cache", from_cache, name, peer_cold);

        if self.drop_ins {
            ninja::write(&peer, self.steps(&shaders, "glslangValidator"));
            let glslang_cold = ninja::run_from_clean(&peer);
            self.race_drop_in(&shaders, GLSLC, name, peer_cold);
            self.race_drop_in(&shaders, GLSLANG, "ninja, glslangValidator", glslang_cold);
        }
        if self.cross {
            self.race_cross(&shaders);
        }
        self.remote.iter().for_each(|&round_trip| self.race_remote(round_trip));
    }

    fn race_drop_in(&self, shaders: &[PathBuf], program: &str, peer: &str, peer_cold: Duration) {
        let rig = Rig::new();
        ninja::write(&rig, self.steps(shaders, program));
        let [cold, warm] = medians(
            self.runs,
            [&mut || (rig.make_cold(), ninja::run_from_clean(&rig)).1, &mut || ninja::run_from_clean(&rig)],
        );
        let name = Path::new(program).file_name().unwrap().display();
        race(format_args!("`{name}` under ninja, cold ({} modules)", made(&rig, "spv")), cold, peer, peer_cold);
        race(format_args!("`{name}` under ninja, all from the cache"), warm, peer, peer_cold);
    }

    fn race_cross(&self, shaders: &[PathBuf]) {
        let (ours, peer) = (Rig::new(), Rig::new());
        let mut all = self.steps(shaders, "glslc");
        let translate = |step: &Step, extension: &str, flags: &str| {
            let output = format!("{}.{extension}", step.output);
            let command =
                format!("{} {} {flags} --output {output}", shell([find("spirv-cross").to_str().unwrap()]), step.output);
            Step { input: step.output.clone().into(), output, command, has_depfile: false }
        };
        let translations = all.iter().flat_map(|step| {
            [translate(step, "metal", "--msl --msl-version 20300"), translate(step, "hlsl", "--hlsl --shader-model 62")]
        });
        all.extend(translations.collect::<Vec<_>>());
        ninja::write(&peer, all);
        let peer_cold = ninja::run(&peer);
        let [cold] = medians(self.runs, [&mut || self.cold(&ours, "--emit spirv,msl,hlsl")]);
        race("`build --emit spirv,msl,hlsl`, cold", cold, "ninja, glslc, spirv-cross", peer_cold);
        let counts = |rig| format!("{} MSL, {} HLSL", made(rig, "metal"), made(rig, "hlsl"));
        figure("Translations made", format_args!("{} (peer: {})", counts(&ours), counts(&peer)));
    }

    fn race_remote(&self, round_trip: u64) {
        let [warm, empty, dead] = [(); 3].map(|()| FarStore::start(round_trip));
        self.cold(&warm.rig(true), "");
        dead.proxy.set(Fault::Stalled);
        let (alone, [warm, empty, dead]) = (Rig::new(), [&warm, &empty, &dead].map(|store| store.rig(false)));
        let cold = |rig| move || self.cold(rig, "");
        let [alone, times @ ..] =
            medians(self.runs, [&mut cold(&alone), &mut cold(&warm), &mut cold(&empty), &mut cold(&dead)]);
        for (state, time) in ["warm", "empty", "dead"].into_iter().zip(times) {
            race(
                format_args!("`build`, cold, shared store {round_trip} ms away, {state}"),
                time,
                "our cold build",
                alone,
            );
        }
        figure("Compiled with the store warm", warm.counter("misses"));
    }
}
