//! SPIRV-Tools' C interface. The `spirv-tools` crate lacks Vulkan 1.4, several validator options
//! and passes by flag, so we declare what we need of the library that its `-sys` crate builds.

use spirv_tools_sys as _;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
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

#[derive(Debug)]
pub struct Failure {
    /// Counted from 0, for assembly.
    pub line: u32,
    pub column: u32,
    pub message: String,
}

/// Checks `words`, allowing all that a device feature can allow.
pub fn validate(env: Env, words: &[u32]) -> Result<(), Failure> {
    let run = |friendly_names| {
        let options = Owned::new(spvValidatorOptionsCreate(), spvValidatorOptionsDestroy);
        with_context(env, |context, diagnostic| {
            // SAFETY: the handles are live, and `binary` describes `words`.
            unsafe {
                spvValidatorOptionsSetScalarBlockLayout(options.0, true);
                spvValidatorOptionsSetWorkgroupScalarBlockLayout(options.0, true);
                spvValidatorOptionsSetAllowLocalSizeId(options.0, true);
                spvValidatorOptionsSetAllowOffsetTextureOperand(options.0, true);
                spvValidatorOptionsSetAllowVulkan32BitBitwise(options.0, true);
                spvValidatorOptionsSetFriendlyNames(options.0, friendly_names);
                spvValidateWithOptions(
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
pub fn parses(words: &[u32]) -> bool {
    // SAFETY: the handles are live, and both callbacks are optional.
    with_context(Env::Universal1_6, |context, diagnostic| unsafe {
        spvBinaryParse(context, null_mut(), words.as_ptr(), words.len(), null(), null(), diagnostic)
    })
    .is_ok()
}

pub fn assemble(env: Env, text: &str) -> Result<Vec<u32>, Failure> {
    let mut binary = null_mut();
    // SAFETY: the handles are live, and the length is that of `text`.
    with_context(env, |context, diagnostic| unsafe {
        spvTextToBinary(context, text.as_ptr(), text.len(), &mut binary, diagnostic)
    })?;
    // SAFETY: success gave us the buffer.
    Ok(unsafe { take(binary, spvBinaryDestroy) })
}

pub fn disassemble(words: &[u32]) -> Result<Vec<u8>, Failure> {
    const INDENT: u32 = 1 << 3;
    const FRIENDLY_NAMES: u32 = 1 << 6;
    let mut text = null_mut();
    // SAFETY: the handles are live, and the length is that of `words`.
    with_context(Env::Universal1_6, |context, diagnostic| unsafe {
        spvBinaryToText(context, words.as_ptr(), words.len(), INDENT | FRIENDLY_NAMES, &mut text, diagnostic)
    })?;
    // SAFETY: success gave us the buffer.
    Ok(unsafe { take(text, spvTextDestroy) })
}

#[derive(Clone, Copy, Default)]
pub struct OptimizerSettings {
    pub preserve_bindings: bool,
    pub max_id_bound: Option<u32>,
}

thread_local! {
    /// The optimiser's message callback carries no state of its own.
    static OPTIMIZER_LOG: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Runs the passes that `spirv-opt` has under `flags`. It does not validate.
pub fn optimize(env: Env, words: &[u32], flags: &[&str], settings: OptimizerSettings) -> Result<Vec<u32>, String> {
    unsafe extern "C" fn log(_level: c_int, _source: *const c_char, _position: *const c_void, message: *const c_char) {
        // SAFETY: the optimiser passes a C string.
        let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
        OPTIMIZER_LOG.with_borrow_mut(|log| log.extend([&message, "\n"]));
    }

    let optimizer = Owned::new(spvOptimizerCreate(env), spvOptimizerDestroy);
    let options = Owned::new(spvOptimizerOptionsCreate(), spvOptimizerOptionsDestroy);
    let mut binary = null_mut();
    OPTIMIZER_LOG.take();
    // SAFETY: the handles are live, the length is that of `words`, and success gives us the buffer.
    unsafe {
        spvOptimizerSetMessageConsumer(optimizer.0, log);
        spvOptimizerOptionsSetRunValidator(options.0, false);
        spvOptimizerOptionsSetPreserveBindings(options.0, settings.preserve_bindings);
        if let Some(bound) = settings.max_id_bound {
            spvOptimizerOptionsSetMaxIdBound(options.0, bound);
        }
        let register = |flag: &&str| {
            CString::new(*flag).is_ok_and(|flag| spvOptimizerRegisterPassFromFlag(optimizer.0, flag.as_ptr()))
        };
        if flags.iter().all(register)
            && spvOptimizerRun(optimizer.0, words.as_ptr(), words.len(), &mut binary, options.0) == 0
        {
            return Ok(take(binary, spvBinaryDestroy));
        }
    }
    Err(OPTIMIZER_LOG.take().trim_end().to_owned())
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

fn with_context(env: Env, call: impl FnOnce(Handle, *mut *mut RawDiagnostic) -> c_int) -> Result<(), Failure> {
    let context = Owned::new(spvContextCreate(env), spvContextDestroy);
    let mut diagnostic = null_mut();
    let status = call(context.0, &mut diagnostic);
    // SAFETY: `diagnostic` is null or ours to read and destroy.
    let failure = unsafe {
        let failure = diagnostic.as_ref().map(|raw| Failure {
            line: raw.line as u32,
            column: raw.column as u32,
            message: CStr::from_ptr(raw.error).to_string_lossy().trim_end().to_owned(),
        });
        spvDiagnosticDestroy(diagnostic);
        failure
    };
    if status == 0 {
        return Ok(());
    }
    Err(failure.unwrap_or(Failure { line: 0, column: 0, message: format!("SPIRV-Tools failed with status {status}") }))
}

type DiagnosticOut = *mut *mut RawDiagnostic;

unsafe extern "C" {
    safe fn spvContextCreate(env: Env) -> Handle;
    fn spvContextDestroy(context: Handle);
    fn spvDiagnosticDestroy(diagnostic: *mut RawDiagnostic);
    fn spvBinaryDestroy(binary: *mut Buffer<u32>);
    fn spvTextDestroy(text: *mut Buffer<u8>);

    fn spvTextToBinary(
        context: Handle,
        text: *const u8,
        length: usize,
        binary: *mut *mut Buffer<u32>,
        out: DiagnosticOut,
    ) -> c_int;
    fn spvBinaryToText(
        context: Handle,
        words: *const u32,
        count: usize,
        options: u32,
        text: *mut *mut Buffer<u8>,
        out: DiagnosticOut,
    ) -> c_int;
    fn spvBinaryParse(
        context: Handle,
        state: Handle,
        words: *const u32,
        count: usize,
        on_header: *const c_void,
        on_instruction: *const c_void,
        out: DiagnosticOut,
    ) -> c_int;

    safe fn spvValidatorOptionsCreate() -> Handle;
    fn spvValidatorOptionsDestroy(options: Handle);
    fn spvValidatorOptionsSetScalarBlockLayout(options: Handle, value: bool);
    fn spvValidatorOptionsSetWorkgroupScalarBlockLayout(options: Handle, value: bool);
    fn spvValidatorOptionsSetAllowLocalSizeId(options: Handle, value: bool);
    fn spvValidatorOptionsSetAllowOffsetTextureOperand(options: Handle, value: bool);
    fn spvValidatorOptionsSetAllowVulkan32BitBitwise(options: Handle, value: bool);
    fn spvValidatorOptionsSetFriendlyNames(options: Handle, value: bool);
    fn spvValidateWithOptions(
        context: Handle,
        options: Handle,
        binary: *const Buffer<u32>,
        out: DiagnosticOut,
    ) -> c_int;

    safe fn spvOptimizerOptionsCreate() -> Handle;
    fn spvOptimizerOptionsDestroy(options: Handle);
    fn spvOptimizerOptionsSetRunValidator(options: Handle, value: bool);
    fn spvOptimizerOptionsSetPreserveBindings(options: Handle, value: bool);
    fn spvOptimizerOptionsSetMaxIdBound(options: Handle, value: u32);
    safe fn spvOptimizerCreate(env: Env) -> Handle;
    fn spvOptimizerDestroy(optimizer: Handle);
    fn spvOptimizerSetMessageConsumer(
        optimizer: Handle,
        consumer: unsafe extern "C" fn(c_int, *const c_char, *const c_void, *const c_char),
    );
    fn spvOptimizerRegisterPassFromFlag(optimizer: Handle, flag: *const c_char) -> bool;
    fn spvOptimizerRun(
        optimizer: Handle,
        words: *const u32,
        count: usize,
        binary: *mut *mut Buffer<u32>,
        options: Handle,
    ) -> c_int;
}
