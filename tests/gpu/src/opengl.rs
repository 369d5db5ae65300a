//! Runs GLSL and ESSL compute shaders on llvmpipe, Mesa's software OpenGL driver.
//!
//! Safety: a context is current on the thread that opened it for as long as it lives, and cannot leave that thread.

use crate::{Binding, Error};
use glow::HasContext;
use khronos_egl as egl;
use std::mem::ManuallyDrop;

const PLATFORM_SURFACELESS: egl::Enum = 0x31DD;

#[derive(Clone, Copy, Debug)]
pub enum Api {
    /// OpenGL 4.5, for GLSL.
    Desktop,
    /// OpenGL ES 3.2, for ESSL.
    Embedded,
}

/// A context with no display. A thread can use one at a time.
pub struct OpenGl {
    gl: glow::Context,
    context: egl::Context,
    display: egl::Display,
    // All threads share the display, so the library stays loaded.
    egl: ManuallyDrop<egl::DynamicInstance<egl::EGL1_5>>,
}

impl OpenGl {
    pub fn open(api: Api) -> Result<Self, Error> {
        let (api, major, minor) = match api {
            Api::Desktop => (egl::OPENGL_API, 4, 5),
            Api::Embedded => (egl::OPENGL_ES_API, 3, 2),
        };
        let version = [egl::CONTEXT_MAJOR_VERSION, major, egl::CONTEXT_MINOR_VERSION, minor, egl::NONE];
        unsafe {
            let loaded = egl::DynamicInstance::<egl::EGL1_5>::load_required();
            let egl = ManuallyDrop::new(loaded.map_err(|error| Error::NoEgl(error.to_string()))?);
            let display = egl.get_platform_display(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE])?;
            egl.initialize(display)?;
            egl.bind_api(api)?;
            let no_config = egl::Config::from_ptr(std::ptr::null_mut());
            let context = egl.create_context(display, no_config, None, &version)?;
            egl.make_current(display, None, None, Some(context))?;
            let gl = glow::Context::from_loader_function(|name| {
                egl.get_proc_address(name).map_or(std::ptr::null(), |function| function as *const _)
            });
            Ok(Self { gl, context, display, egl })
        }
    }

    /// Runs a row of workgroups, and returns what each storage buffer then holds. The bindings must be buffers.
    pub fn compute(&mut self, source: &str, workgroups: u32, bindings: &[Binding]) -> Result<Vec<Vec<u32>>, Error> {
        let program = self.program(source)?;
        let buffers = (0..).zip(bindings).map(|(number, &binding)| self.buffer(number, binding));
        let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
        let gl = &self.gl;
        let mut results = Vec::new();
        unsafe {
            gl.use_program(Some(program));
            gl.dispatch_compute(workgroups, 1, 1);
            gl.memory_barrier(glow::ALL_BARRIER_BITS);
            for (buffer, binding) in buffers.into_iter().zip(bindings) {
                if let Binding::Storage(words) = binding {
                    gl.bind_buffer(glow::COPY_READ_BUFFER, Some(buffer));
                    let size = size_of_val(*words) as i32;
                    let start = gl.map_buffer_range(glow::COPY_READ_BUFFER, 0, size, glow::MAP_READ_BIT);
                    if !start.is_null() {
                        results.push(std::slice::from_raw_parts(start.cast(), words.len()).to_vec());
                    }
                }
                gl.delete_buffer(buffer);
            }
            gl.delete_program(program);
            match gl.get_error() {
                glow::NO_ERROR => Ok(results),
                code => Err(Error::OpenGl(format!("error {code:#x}"))),
            }
        }
    }

    fn program(&self, source: &str) -> Result<glow::Program, Error> {
        let gl = &self.gl;
        unsafe {
            let shader = gl.create_shader(glow::COMPUTE_SHADER).map_err(Error::OpenGl)?;
            let program = gl.create_program().map_err(Error::OpenGl)?;
            gl.shader_source(shader, source);
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
            gl.link_program(program);
            let log = gl.get_shader_info_log(shader) + &gl.get_program_info_log(program);
            gl.delete_shader(shader);
            if gl.get_program_link_status(program) { Ok(program) } else { Err(Error::OpenGl(log)) }
        }
    }

    fn buffer(&self, number: u32, binding: Binding) -> Result<glow::Buffer, Error> {
        let (target, words) = match binding {
            Binding::Storage(words) => (glow::SHADER_STORAGE_BUFFER, words),
            Binding::Uniform(words) => (glow::UNIFORM_BUFFER, words),
            _ => return Err(Error::OpenGl(format!("binding {number} is not a buffer"))),
        };
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        unsafe {
            let buffer = self.gl.create_buffer().map_err(Error::OpenGl)?;
            self.gl.bind_buffer_base(target, number, Some(buffer));
            self.gl.buffer_data_u8_slice(target, &bytes, glow::DYNAMIC_READ);
            Ok(buffer)
        }
    }
}

impl Drop for OpenGl {
    fn drop(&mut self) {
        let _ = self.egl.make_current(self.display, None, None, None);
        let _ = self.egl.destroy_context(self.display, self.context);
    }
}
