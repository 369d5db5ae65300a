//! naga's validator, and its errors in the shader's own terms: they speak of handles, and some have no place.

use crate::{lexer, problem::Problem, repair::ir::subgroup_ids};
use naga::{
    Module, Scalar, Span, TypeInner, VectorSize, WithSpan,
    common::wgsl::TypeContext,
    proc::TypeResolution,
    valid::{Capabilities, ModuleInfo, ValidationError, ValidationFlags, Validator},
};
use std::error::Error;

pub fn validate(module: &mut Module, source: &str) -> Result<ModuleInfo, Problem> {
    let sizes = subgroup_ids::hide_sizes(module);
    let outcome = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module);
    sizes.restore(module);
    outcome.map_err(|error| explain(&error, source))
}

pub fn explain(error: &WithSpan<ValidationError>, source: &str) -> Problem {
    // The spans run from the function inward.
    let span = match (error.spans().last(), error.as_inner()) {
        (Some(&(span, _)), _) => span,
        (None, ValidationError::EntryPoint { name, .. } | ValidationError::Function { name, .. }) => {
            function_name_span(source, name)
        }
        (None, _) => Span::UNDEFINED,
    };
    let message = describe(error.as_inner());
    let help = message.contains("address space Uniform are not met").then_some(
        "pad it with `@align(16)` or `vec4` elements, or use `var<storage>`; \
         the looser rules of `uniform_buffer_standard_layout` are a limit of shaderd",
    );
    Problem { help: help.map(Into::into), ..Problem::new(message).at(span) }
}

/// The cause in WGSL's terms.
pub fn describe(error: &ValidationError) -> String {
    without_handles(&with_wgsl_types(with_causes(error)))
}

/// naga keeps no span for an entry point.
pub fn function_name_span(source: &str, name: &str) -> Span {
    let mut previous = "";
    let found =
        lexer::tokens(source).find(|token| std::mem::replace(&mut previous, token.text) == "fn" && token.text == name);
    found.map_or(Span::UNDEFINED, |token| token.range().into())
}

/// The chain of causes, less the links that only say where the next one is.
pub fn with_causes(error: &dyn Error) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    let texts = causes.map(|cause| (cause.to_string(), cause.source().is_some()));
    let telling = texts.filter(|(text, has_cause)| !(*has_cause && text.ends_with(" is invalid")));
    telling.map(|(text, _)| text).collect::<Vec<_>>().join(": ")
}

/// Turns `Vector { size: Bi, scalar: Scalar { kind: Float, width: 4 } }` into `vec2<f32>`.
fn with_wgsl_types(mut message: String) -> String {
    const SIZES: [VectorSize; 3] = [VectorSize::Bi, VectorSize::Tri, VectorSize::Quad];
    for scalar in [Scalar::F32, Scalar::F16, Scalar::I32, Scalar::U32, Scalar::BOOL] {
        let vectors = SIZES.map(|size| TypeInner::Vector { size, scalar });
        let matrices = SIZES.map(|columns| SIZES.map(|rows| TypeInner::Matrix { columns, rows, scalar }));
        for ty in vectors.into_iter().chain(matrices.into_iter().flatten()).chain([TypeInner::Scalar(scalar)]) {
            let debug = format!("{ty:?}");
            if message.contains(&debug) {
                let name = naga::UniqueArena::new().type_resolution_to_string(&TypeResolution::Value(ty));
                message = message.replace(&debug, &format!("`{name}`"));
            }
        }
    }
    message
}

/// Drops each ` [3]`, and leaves just the type of ` [3] (of type T)`.
fn without_handles(message: &str) -> String {
    let mut pieces = message.split(" [");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |kept, piece| match piece.split_once(']') {
        Some((number, rest)) if number.parse::<u32>().is_ok() => match rest.strip_prefix(" (of type `") {
            Some(ty) => kept + " `" + &ty.replacen("`)", "`", 1),
            None if kept.ends_with(" of") || rest.is_empty() || rest.starts_with(['.', ':']) => kept + " this" + rest,
            None => kept + rest,
        },
        _ => kept + " [" + piece,
    })
}
