//! The Rust side of `glslang_shim.cpp`.

use shaderd_model::{RESOURCE_LIMITS, Stage, TargetEnv, Version};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::{Arc, Once};

pub const LIMIT_COUNT: usize = 102;

/// Values of glslang's `EShMessages`.
pub mod messages {
    pub const SPIRV_RULES: i32 = 1 << 3;
    pub const VULKAN_RULES: i32 = 1 << 4;
    pub const CASCADING_ERRORS: i32 = 1 << 7;
    pub const HLSL_OFFSETS: i32 = 1 << 9;
    pub const DEBUG_INFO: i32 = 1 << 10;
}

/// The plain part of the shim's `Input`. The integers are values of glslang's enums.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Settings {
    pub limits: [c_int; LIMIT_COUNT],
    pub stage: c_int,
    pub client: c_int,
    pub client_version: c_int,
    pub spirv_version: c_int,
    pub default_version: c_int,
    pub default_profile: c_int,
    pub override_version: c_int,
    pub parse_messages: c_int,
    pub link_messages: c_int,
    pub uniform_base: c_int,
    pub force_version: bool,
    pub name_input_semantics: bool,
    pub auto_bind: bool,
    pub bindings_per_class: bool,
    pub auto_locations: bool,
    pub auto_combine_samplers: bool,
    pub invert_y: bool,
    pub nan_clamp: bool,
    pub debug_lines: bool,
    pub debug_non_semantic: bool,
    pub debug_non_semantic_source: bool,
}

impl Settings {
    /// As glslang's own program has them. With no target, the shader is GLSL for an OpenGL driver to compile.
    pub fn new(stage: Stage, target: Option<(TargetEnv, Version)>) -> Self {
        let vulkan = |minor: i32| (1, 1 << 22 | minor << 12, messages::SPIRV_RULES | messages::VULKAN_RULES);
        let (client, client_version, rules) = match target.map(|(env, _)| env) {
            Some(TargetEnv::Vulkan1_0) => vulkan(0),
            Some(TargetEnv::Vulkan1_1) => vulkan(1),
            Some(TargetEnv::Vulkan1_2) => vulkan(2),
            Some(TargetEnv::Vulkan1_3) => vulkan(3),
            Some(TargetEnv::Vulkan1_4) => vulkan(4),
            Some(TargetEnv::OpenGl) => (2, 450, messages::SPIRV_RULES),
            None => (0, 0, 0),
        };
        Self {
            limits: RESOURCE_LIMITS.map(|(_, _, for_glslang)| for_glslang),
            stage: stage as i32,
            client,
            client_version,
            spirv_version: target.map_or(0, |(_, spirv)| i32::from_be_bytes([0, spirv.major, spirv.minor, 0])),
            default_version: 100,
            default_profile: 1,
            parse_messages: rules,
            link_messages: rules,
            // SAFETY: every field is an integer or a flag.
            ..unsafe { std::mem::zeroed() }
        }
    }
}

/// Moves the bindings of one of glslang's `TResourceType`s.
#[repr(C)]
pub struct Shift {
    pub class: c_int,
    pub base: u32,
    pub set: u32,
    pub for_every_set: bool,
}

pub struct Shader<'a> {
    pub source: &'a str,
    pub name: &'a str,
    pub preamble: &'a str,
    pub entry_point: Option<&'a str>,
    pub source_entry_point: Option<&'a str>,
    /// Recorded in the module's debug information.
    pub processes: Vec<String>,
    pub shifts: Vec<Shift>,
    pub default_set: Option<u32>,
    pub uniform_locations: &'a BTreeMap<String, i32>,
    pub settings: Settings,
}

pub struct Include<'a> {
    pub name: &'a str,
    pub includer: &'a str,
    pub depth: usize,
    pub quoted: bool,
}

/// A file's name and text, or why there is none.
pub type Included = Result<(String, Arc<str>), String>;

pub struct Run {
    pub succeeded: bool,
    pub log: String,
    /// Preprocessed text, or SPIR-V in the machine's byte order.
    pub output: Vec<u8>,
}

impl<'a> Shader<'a> {
    /// One text with no name, and nothing to include.
    pub fn new(source: &'a str, settings: Settings) -> Self {
        const NO_LOCATIONS: &BTreeMap<String, i32> = &BTreeMap::new();
        Self {
            source,
            name: "",
            preamble: "",
            entry_point: None,
            source_entry_point: None,
            processes: Vec::new(),
            shifts: Vec::new(),
            default_set: None,
            uniform_locations: NO_LOCATIONS,
            settings,
        }
    }

    /// Only looks for errors.
    pub fn check(&self) -> Run {
        self.run(shaderd_glslang_check, &mut |_| Err(String::new()))
    }

    pub fn preprocess(&self, include: &mut dyn FnMut(Include) -> Included) -> Run {
        self.run(shaderd_glslang_preprocess, include)
    }

    pub fn compile(&self, include: &mut dyn FnMut(Include) -> Included) -> Run {
        self.run(shaderd_glslang_compile, include)
    }

    fn run(&self, action: Action, include: &mut dyn FnMut(Include) -> Included) -> Run {
        static INITIALIZE: Once = Once::new();
        INITIALIZE.call_once(|| shaderd_glslang_initialize());

        let mut strings = Vec::new();
        let mut keep = |text: &str| strings.push_mut(c_string(text)).as_ptr();
        let processes: Vec<_> = self.processes.iter().map(|process| keep(process)).collect();
        let locations: Vec<_> =
            self.uniform_locations.iter().map(|(name, &location)| Location { name: keep(name), location }).collect();
        let input = Input {
            source: Text::of(self.source),
            name: keep(self.name),
            preamble: keep(self.preamble),
            entry_point: self.entry_point.map_or(std::ptr::null(), &mut keep),
            source_entry_point: self.source_entry_point.map_or(std::ptr::null(), &mut keep),
            default_set: self.default_set.map_or(std::ptr::null(), |set| keep(&set.to_string())),
            processes: List::of(&processes),
            shifts: List::of(&self.shifts),
            locations: List::of(&locations),
            settings: self.settings,
        };
        let mut state = State { include, lent: Vec::new(), channels: Default::default() };
        let callbacks = Callbacks { state: (&raw mut state).cast(), include: on_include, write: on_write };
        // SAFETY: every pointer in both structs outlives the call, and the shim keeps none.
        let succeeded = unsafe { action(&input, &callbacks) };
        let [log, output] = state.channels;
        Run { succeeded, log: String::from_utf8_lossy(&log).into_owned(), output }
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).expect("no NUL is left")
}

#[repr(C)]
struct Text {
    data: *const u8,
    length: usize,
}

impl Text {
    fn of(text: &str) -> Self {
        Self { data: text.as_ptr(), length: text.len() }
    }
}

#[repr(C)]
struct List<T> {
    first: *const T,
    count: usize,
}

impl<T> List<T> {
    fn of(items: &[T]) -> Self {
        Self { first: items.as_ptr(), count: items.len() }
    }
}

#[repr(C)]
struct Location {
    name: *const c_char,
    location: c_int,
}

#[repr(C)]
struct Input {
    source: Text,
    name: *const c_char,
    preamble: *const c_char,
    entry_point: *const c_char,
    source_entry_point: *const c_char,
    default_set: *const c_char,
    processes: List<*const c_char>,
    shifts: List<Shift>,
    locations: List<Location>,
    settings: Settings,
}

#[repr(C)]
struct RawIncluded {
    name: Text,
    content: Text,
}

#[repr(C)]
struct Callbacks {
    state: *mut c_void,
    include: unsafe extern "C" fn(*mut c_void, *const c_char, *const c_char, usize, bool) -> RawIncluded,
    write: unsafe extern "C" fn(*mut c_void, c_int, Text),
}

struct State<'a> {
    include: &'a mut dyn FnMut(Include) -> Included,
    /// Keeps alive the text that glslang points into.
    lent: Vec<Included>,
    channels: [Vec<u8>; 2],
}

type Action = unsafe extern "C" fn(*const Input, *const Callbacks) -> bool;

unsafe extern "C" {
    safe fn shaderd_glslang_initialize();
    fn shaderd_glslang_preprocess(input: *const Input, callbacks: *const Callbacks) -> bool;
    fn shaderd_glslang_check(input: *const Input, callbacks: *const Callbacks) -> bool;
    fn shaderd_glslang_compile(input: *const Input, callbacks: *const Callbacks) -> bool;
}

unsafe extern "C" fn on_include(
    state: *mut c_void,
    name: *const c_char,
    includer: *const c_char,
    depth: usize,
    quoted: bool,
) -> RawIncluded {
    // SAFETY: the shim passes back the `State` of `run`, and two C strings.
    let (state, name, includer) =
        unsafe { (&mut *state.cast::<State>(), CStr::from_ptr(name), CStr::from_ptr(includer)) };
    let (name, includer) = (name.to_string_lossy(), includer.to_string_lossy());
    let included = (state.include)(Include { name: &name, includer: &includer, depth, quoted });
    match state.lent.push_mut(included) {
        Ok((name, text)) => RawIncluded { name: Text::of(name), content: Text::of(text) },
        Err(reason) => RawIncluded { name: Text::of(""), content: Text::of(reason) },
    }
}

unsafe extern "C" fn on_write(state: *mut c_void, channel: c_int, text: Text) {
    // SAFETY: the shim passes back the `State` of `run`, and a buffer that is never null.
    let (state, bytes) = unsafe { (&mut *state.cast::<State>(), std::slice::from_raw_parts(text.data, text.length)) };
    state.channels[channel as usize].extend_from_slice(bytes);
}
