//! naga cannot evaluate some built-in functions at compile time, so it refuses them in a `const`
//! and leaves their abstract results unconverted. naga works out the arguments, and the call
//! becomes its value.

mod bits;
mod floats;

use super::{
    code::{Call, Code},
    oracle::{self, Value},
};
use crate::{problem::Problem, text::Edit};

/// Tries whatever the complaint: a value that naga lacks shows up as many, and folding is never wrong.
pub fn edits(code: &Code, problem: &Problem) -> Vec<Edit> {
    let mut edits: Vec<_> = blamed_calls(code, problem).iter().filter_map(|call| fold(code, call)).flatten().collect();
    // Two calls may declare the same result type, so the second waits for the next round.
    edits.truncate(edits.iter().position(|edit| edit.range.is_empty()).map_or(edits.len(), |at| at + 1));
    edits
}

/// A call whose arguments are known, and that still has no value, is the shader's fault.
pub fn verdict(code: &Code, problem: &Problem) -> Option<Problem> {
    if !problem.message.starts_with("Not implemented as constant expression") {
        return None;
    }
    let call = blamed_calls(code, problem).into_iter().find(|call| arguments(code, call).is_some())?;
    let problem = Problem::new(format!("`{}` has no value for these constant arguments", call.name)).at(problem.span);
    Some(problem.with_help("their types must suit it, and every result must be finite and in range"))
}

fn blamed_calls<'a>(code: &Code<'a>, problem: &Problem) -> Vec<Call<'a>> {
    // The blame may lie on the call's name alone, or on an expression around the call.
    let blamed = code.within(problem.span);
    let calls = floats::NAMES.iter().chain(&bits::NAMES).flat_map(|name| code.builtin_calls(name));
    calls.filter(|call| call.whole.start < blamed.end && blamed.start < call.whole.end).collect()
}

fn arguments(code: &Code, call: &Call) -> Option<Vec<Value>> {
    call.arguments.iter().map(|argument| oracle::constant(code, argument.clone())).collect()
}

/// Edits that replace a call with its value, if it is constant.
pub fn fold(code: &Code, call: &Call) -> Option<Vec<Edit>> {
    let arguments = arguments(code, call)?;
    let value = match (call.name, &arguments[..]) {
        ("frexp" | "modf", [whole]) => return Some(fold_to_struct(code, call, floats::split(call.name, whole)?)),
        ("bitcast", [from]) => bits::cast(from, oracle::named_type(code, code.items(call.template.clone()).pop()?)?),
        (name, [only]) if bits::NAMES.contains(&name) => bits::repack(name, only),
        (name, _) => floats::evaluate(name, &arguments),
    };
    // WGSL makes it an error to compute anything else.
    let value = value.filter(|value| value.components.iter().all(|component| component.is_finite()))?;
    Some(vec![code.replace(call.whole.clone(), value.to_string())])
}

/// The built-in result types have no constructor, so one with the same members stands in.
fn fold_to_struct(code: &Code, call: &Call, members: [(&str, Value); 2]) -> Vec<Edit> {
    let end = call.whole.end;
    if let Some((_, value)) = members.iter().find(|(name, _)| code.word(end) == "." && code.word(end + 1) == *name) {
        return vec![code.replace(call.whole.start..end + 2, value.to_string())];
    }
    let [(first, first_value), (second, second_value)] = &members;
    let (name, declaration) = result_struct([(first, first_value.ty), (second, second_value.ty)]);
    let mut edits = vec![code.replace(call.whole.clone(), format!("{name}({first_value}, {second_value})"))];
    edits.extend((!code.declares(&name)).then(|| code.declare(&declaration)));
    edits
}

/// The name and the declaration of a struct with these members, made concrete.
pub fn result_struct(members: [(&str, oracle::Type); 2]) -> (String, String) {
    let [first, second] = members.map(|(name, ty)| format!("{name}: {}", ty.concrete()));
    let name = format!("shaderd {first} {second}").replace([':', '>'], "").replace([' ', '<'], "_");
    let declaration = format!("struct {name} {{ {first}, {second} }}");
    (name, declaration)
}
