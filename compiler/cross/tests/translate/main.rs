//! Translates small shaders from both source languages, and looks at the text and the mapping.

mod compilers;
mod conventions;
mod expressions;
mod options;
mod refusals;
mod repairs;
mod round_trip;
mod signatures;
mod slots;
mod support;
