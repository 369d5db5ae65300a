//! SPIRV-Tools' C interface, for the bundled library and for a newer one that is loaded.

use shaderd_model::{TargetEnv, Version};
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

/// Values of `spv_target_env`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Env {
    Vulkan1_0 = 1,
    OpenGl4_5 = 9,
    Vulkan1_1 = 18,
    Vulkan1_1Spirv1_4 = 21,
    Vulkan1_2 = 23,
    Universal1_6 = 24,
    Vulkan1_3 = 25,
    Vulkan1_4 = 26,
}

impl Env {
    /// A SPIR-V version beyond the target's raises the environment, since builds often name the version alone.
    pub fn new(target: TargetEnv, version: Version) -> Self {
        match (target, version.minor) {
            (TargetEnv::OpenGl, 0) => Self::OpenGl4_5,
            (TargetEnv::OpenGl, _) => Self::Universal1_6,
            (TargetEnv::Vulkan1_4, _) => Self::Vulkan1_4,
            (TargetEnv::Vulkan1_3, _) | (_, 6..) => Self::Vulkan1_3,
            (TargetEnv::Vulkan1_2, _) | (_, 5) => Self::Vulkan1_2,
            (_, 4) => Self::Vulkan1_1Spirv1_4,
            (TargetEnv::Vulkan1_1, _) | (_, 1..) => Self::Vulkan1_1,
            (TargetEnv::Vulkan1_0, 0) => Self::Vulkan1_0,
        }
    }

    /// As the programs' `--target-env` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vulkan1_0 => "vulkan1.0",
            Self::Vulkan1_1 => "vulkan1.1",
            Self::Vulkan1_1Spirv1_4 => "vulkan1.1spv1.4",
            Self::Vulkan1_2 => "vulkan1.2",
            Self::Vulkan1_3 => "vulkan1.3",
            Self::Vulkan1_4 => "vulkan1.4",
            Self::OpenGl4_5 => "opengl4.5",
            Self::Universal1_6 => "spv1.6",
        }
    }
}

#[derive(Debug)]
pub struct Failure {
    /// Counted from 0, for assembly.
    pub line: u32,
    pub column: u32,
    pub message: String,
}

#[derive(Clone, Copy, Default)]
pub struct OptimizerOptions {
    pub preserve_bindings: bool,
    pub max_id_bound: Option<u32>,
}

thread_local! {
    /// The optimiser's message callback carries no state of its own.
    static OPTIMIZER_LOG: RefCell<String> = const { RefCell::new(String::new()) };
}

impl Library {
    /// Loads a `libSPIRV-Tools-opt` for good. A process can have only one, since a second would bind to the
    /// first one's `libSPIRV-Tools`.
    pub fn load(path: &Path) -> Result<&'static Self, libloading::Error> {
        // SAFETY: the user installed this library as SPIRV-Tools, and it is never unloaded.
        let library = unsafe { Self::bind(Box::leak(Box::new(libloading::Library::new(path)?)))? };
        Ok(Box::leak(Box::new(library)))
    }

    /// What its programs print for `--version`.
    pub fn version(&self) -> String {
        // SAFETY: it gives a static C string.
        unsafe { CStr::from_ptr((self.spvSoftwareVersionDetailsString)()) }.to_string_lossy().into_owned()
    }

    /// Checks `words`, allowing all that a device feature can allow.
    pub fn validate(&self, env: Env, words: &[u32]) -> Result<(), Failure> {
        let run = |friendly_names| {
            let options = Owned::new((self.spvValidatorOptionsCreate)(), self.spvValidatorOptionsDestroy);
            self.with_context(env, |context, diagnostic| {
                // SAFETY: the handles are live, and `binary` describes `words`.
                unsafe {
                    (self.spvValidatorOptionsSetScalarBlockLayout)(options.0, true);
                    (self.spvValidatorOptionsSetWorkgroupScalarBlockLayout)(options.0, true);
                    (self.spvValidatorOptionsSetAllowLocalSizeId)(options.0, true);
                    (self.spvValidatorOptionsSetAllowOffsetTextureOperand)(options.0, true);
                    (self.spvValidatorOptionsSetAllowVulkan32BitBitwise)(options.0, true);
                    (self.spvValidatorOptionsSetFriendlyNames)(options.0, friendly_names);
                    (self.spvValidateWithOptions)(
                        context,
                        options.0,
                        &Buffer { data: words.as_ptr(), length: words.len() },
                        diagnostic,
                    )
                }
            })
        };
        // Friendly names cost a pass over the module, and only a message needs them.
        run(false).or_else(|_| run(true))
    }

    /// Whether every instruction and operand is one that this SPIRV-Tools knows.
    pub fn parses(&self, words: &[u32]) -> bool {
        // SAFETY: the handles are live, and both callbacks are optional.
        self.with_context(Env::Universal1_6, |context, diagnostic| unsafe {
            (self.spvBinaryParse)(context, null_mut(), words.as_ptr(), words.len(), null(), null(), diagnostic)
        })
        .is_ok()
    }

    pub fn assemble(&self, env: Env, text: &str, keep_numeric_ids: bool) -> Result<Vec<u32>, Failure> {
        let options = u32::from(keep_numeric_ids) << 1;
        let mut binary = null_mut();
        // SAFETY: the handles are live, and the length is that of `text`.
        self.with_context(env, |context, diagnostic| unsafe {
            (self.spvTextToBinaryWithOptions)(context, text.as_ptr(), text.len(), options, &mut binary, diagnostic)
        })?;
        // SAFETY: success gave us the buffer.
        Ok(unsafe { take(binary, self.spvBinaryDestroy) })
    }

    pub fn disassemble(&self, words: &[u32]) -> Result<Vec<u8>, Failure> {
        const INDENT: u32 = 1 << 3;
        const FRIENDLY_NAMES: u32 = 1 << 6;
        let mut text = null_mut();
        // SAFETY: the handles are live, and the length is that of `words`.
        self.with_context(Env::Universal1_6, |context, diagnostic| unsafe {
            (self.spvBinaryToText)(context, words.as_ptr(), words.len(), INDENT | FRIENDLY_NAMES, &mut text, diagnostic)
        })?;
        // SAFETY: success gave us the buffer.
        Ok(unsafe { take(text, self.spvTextDestroy) })
    }

    /// Runs the passes that `spirv-opt` has under `flags`. It does not validate.
    pub fn optimize(
        &self,
        env: Env,
        words: &[u32],
        flags: &[&str],
        settings: OptimizerOptions,
    ) -> Result<Vec<u32>, String> {
        unsafe extern "C" fn log(
            _level: c_int,
            _source: *const c_char,
            _position: *const c_void,
            message: *const c_char,
        ) {
            // SAFETY: the optimiser passes a C string.
            let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
            OPTIMIZER_LOG.with_borrow_mut(|log| log.extend([&message, "\n"]));
        }

        let optimizer = Owned::new((self.spvOptimizerCreate)(env), self.spvOptimizerDestroy);
        let options = Owned::new((self.spvOptimizerOptionsCreate)(), self.spvOptimizerOptionsDestroy);
        let mut binary = null_mut();
        OPTIMIZER_LOG.take();
        // SAFETY: the handles are live, the length is that of `words`, and success gives us the buffer.
        unsafe {
            (self.spvOptimizerSetMessageConsumer)(optimizer.0, log);
            (self.spvOptimizerOptionsSetRunValidator)(options.0, false);
            (self.spvOptimizerOptionsSetPreserveBindings)(options.0, settings.preserve_bindings);
            if let Some(bound) = settings.max_id_bound {
                (self.spvOptimizerOptionsSetMaxIdBound)(options.0, bound);
            }
            let register = |flag: &&str| {
                CString::new(*flag)
                    .is_ok_and(|flag| (self.spvOptimizerRegisterPassFromFlag)(optimizer.0, flag.as_ptr()))
            };
            if flags.iter().all(register)
                && (self.spvOptimizerRun)(optimizer.0, words.as_ptr(), words.len(), &mut binary, options.0) == 0
            {
                return Ok(take(binary, self.spvBinaryDestroy));
            }
        }
        Err(OPTIMIZER_LOG.take().trim_end().to_owned())
    }

    fn with_context(
        &self,
        env: Env,
        call: impl FnOnce(Handle, *mut *mut RawDiagnostic) -> c_int,
    ) -> Result<(), Failure> {
        let context = Owned::new((self.spvContextCreate)(env), self.spvContextDestroy);
        let mut diagnostic = null_mut();
        let status = call(context.0, &mut diagnostic);
        // SAFETY: `diagnostic` is null or ours to read and destroy.
        let failure = unsafe {
            let failure = diagnostic.as_ref().map(|raw| Failure {
                line: raw.line as u32,
                column: raw.column as u32,
                message: CStr::from_ptr(raw.error).to_string_lossy().trim_end().to_owned(),
            });
            (self.spvDiagnosticDestroy)(diagnostic);
            failure
        };
        if status == 0 {
            return Ok(());
        }
        Err(failure.unwrap_or(Failure {
            line: 0,
            column: 0,
            message: format!("SPIRV-Tools failed with status {status}"),
        }))
    }
}

type Handle = *mut c_void;

struct Owned(Handle, unsafe extern "C" fn(Handle));

impl Owned {
    fn new(handle: Handle, destroy: unsafe extern "C" fn(Handle)) -> Self {
        assert!(!handle.is_null(), "SPIRV-Tools makes a handle for every environment that we name");
        Self(handle, destroy)
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the handle came with this destructor, and has one owner.
        unsafe { self.1(self.0) }
    }
}

/// `spv_binary_t` and `spv_text_t`.
#[repr(C)]
struct Buffer<T> {
    data: *const T,
    length: usize,
}

/// # Safety
/// `buffer` is one that SPIRV-Tools handed over, and `destroy` is its destructor.
unsafe fn take<T: Copy>(buffer: *mut Buffer<T>, destroy: unsafe extern "C" fn(*mut Buffer<T>)) -> Vec<T> {
    // SAFETY: as the caller promised.
    unsafe {
        let items = std::slice::from_raw_parts((*buffer).data, (*buffer).length).to_vec();
        destroy(buffer);
        items
    }
}

#[repr(C)]
struct RawDiagnostic {
    line: usize,
    column: usize,
    index: usize,
    error: *const c_char,
    is_text_source: bool,
}

type DiagnosticOut = *mut *mut RawDiagnostic;

/// Declares the functions once, for the bundled library and for one that is loaded.
macro_rules! functions {
    ($($safety:ident fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)?;)*) => {
        unsafe extern "C" {
            $($safety fn $name($($argument: $type),*) $(-> $result)?;)*
        }

        #[allow(non_snake_case, reason = "the names of the C interface")]
        pub struct Library {
            $($name: functions!(@pointer $safety fn($($type),*) $(-> $result)?),)*
        }

        pub static BUNDLED: Library = Library { $($name),* };

        impl Library {
            /// # Safety
            /// `library` is SPIRV-Tools.
            unsafe fn bind(library: &'static libloading::Library) -> Result<Self, libloading::Error> {
                // SAFETY: as the caller promised, so each function has the type that is declared here.
                Ok(unsafe { Self { $($name: *library.get(stringify!($name).as_bytes())?),* } })
            }
        }
    };
    (@pointer safe $($signature:tt)*) => { extern "C" $($signature)* };
    (@pointer unsafe $($signature:tt)*) => { unsafe extern "C" $($signature)* };
}

functions! {
    safe fn spvSoftwareVersionDetailsString() -> *const c_char;
    safe fn spvContextCreate(env: Env) -> Handle;
    unsafe fn spvContextDestroy(context: Handle);
    unsafe fn spvDiagnosticDestroy(diagnostic: *mut RawDiagnostic);
    unsafe fn spvBinaryDestroy(binary: *mut Buffer<u32>);
    unsafe fn spvTextDestroy(text: *mut Buffer<u8>);

    unsafe fn spvTextToBinaryWithOptions(
        context: Handle,
        text: *const u8,
        length: usize,
        options: u32,
        binary: *mut *mut Buffer<u32>,
        out: DiagnosticOut,
    ) -> c_int;
    unsafe fn spvBinaryToText(
        context: Handle,
        words: *const u32,
        count: usize,
        options: u32,
        text: *mut *mut Buffer<u8>,
        out: DiagnosticOut,
    ) -> c_int;
    unsafe fn spvBinaryParse(
        context: Handle,
        state: Handle,
        words: *const u32,
        count: usize,
        on_header: *const c_void,
        on_instruction: *const c_void,
        out: DiagnosticOut,
    ) -> c_int;

    safe fn spvValidatorOptionsCreate() -> Handle;
    unsafe fn spvValidatorOptionsDestroy(options: Handle);
    unsafe fn spvValidatorOptionsSetScalarBlockLayout(options: Handle, value: bool);
    unsafe fn spvValidatorOptionsSetWorkgroupScalarBlockLayout(options: Handle, value: bool);
    unsafe fn spvValidatorOptionsSetAllowLocalSizeId(options: Handle, value: bool);
    unsafe fn spvValidatorOptionsSetAllowOffsetTextureOperand(options: Handle, value: bool);
    unsafe fn spvValidatorOptionsSetAllowVulkan32BitBitwise(options: Handle, value: bool);
    unsafe fn spvValidatorOptionsSetFriendlyNames(options: Handle, value: bool);
    unsafe fn spvValidateWithOptions(
        context: Handle,
        options: Handle,
        binary: *const Buffer<u32>,
        out: DiagnosticOut,
    ) -> c_int;

    safe fn spvOptimizerOptionsCreate() -> Handle;
    unsafe fn spvOptimizerOptionsDestroy(options: Handle);
    unsafe fn spvOptimizerOptionsSetRunValidator(options: Handle, value: bool);
    unsafe fn spvOptimizerOptionsSetPreserveBindings(options: Handle, value: bool);
    unsafe fn spvOptimizerOptionsSetMaxIdBound(options: Handle, value: u32);
    safe fn spvOptimizerCreate(env: Env) -> Handle;
    unsafe fn spvOptimizerDestroy(optimizer: Handle);
    unsafe fn spvOptimizerSetMessageConsumer(
        optimizer: Handle,
        consumer: unsafe extern "C" fn(c_int, *const c_char, *const c_void, *const c_char),
    );
    unsafe fn spvOptimizerRegisterPassFromFlag(optimizer: Handle, flag: *const c_char) -> bool;
    unsafe fn spvOptimizerRun(
        optimizer: Handle,
        words: *const u32,
        count: usize,
        binary: *mut *mut Buffer<u32>,
        options: Handle,
    ) -> c_int;
}
