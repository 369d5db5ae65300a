//! Tells from the tokens alone whether naga might take a shader and get it wrong. Other shaders are
//! rewritten only once naga has refused them, so that most never pay for a syntax tree.

use crate::lexer;
use naga::FastHashSet;

#[derive(Default)]
struct Declared<'a> {
    /// The names that may stand in an expression which has a value before the shader runs.
    fixed: FastHashSet<&'a str>,
    aliases: FastHashSet<&'a str>,
    functions: FastHashSet<&'a str>,
}

pub fn may_mislead_naga(source: &str) -> bool {
    let mut words = Vec::with_capacity(source.len() / 4);
    words.extend(lexer::tokens(source).map(|token| token.text));
    let (mut declared, mut aligns) = (Declared::default(), false);
    for window in words.windows(3) {
        match *window {
            ["alias", name, _] => drop((declared.aliases.insert(name), declared.fixed.insert(name))),
            ["const" | "override" | "struct", name, _] => drop(declared.fixed.insert(name)),
            ["fn", name, _] => drop(declared.functions.insert(name)),
            ["@", "align", _] => aligns = true,
            ["enable" | ",", "f16", ";" | ","] if words.contains(&"frexp") => return true,
            [">", ">", amount] if amount.trim_end_matches('u').parse::<u64>().is_ok_and(|by| by >= 64) => return true,
            _ => {}
        }
    }
    aligns && nests_an_aligned_struct(&words) || misreads_a_fixed_call(&words, &declared)
}

fn nests_an_aligned_struct(words: &[&str]) -> bool {
    let (mut aligned, mut nested, mut inside) = (FastHashSet::default(), FastHashSet::default(), None);
    for pair in words.windows(2) {
        match (pair, inside) {
            (["struct" | "alias", name], _) => inside = Some(*name),
            (["}" | ";", _], _) => inside = None,
            (["@", "align"], Some(name)) => drop(aligned.insert(name)),
            ([_, name], Some(_)) => drop(nested.insert(*name)),
            _ => {}
        }
    }
    !aligned.is_disjoint(&nested)
}

/// A bracket that is still open.
struct Call<'a> {
    name: &'a str,
    /// Those that part arguments, unless it `has_template` among them.
    commas: usize,
    has_template: bool,
    is_fixed: bool,
}

/// Among the calls that have a value before the shader runs, whether one is of a function that naga computes in `f32`
/// only. Or whether one makes a vector of vectors, and one what naga then misreads: a zero, a `select` or a matrix.
fn misreads_a_fixed_call(words: &[&str], declared: &Declared) -> bool {
    let (mut open, mut templated, mut is_nested, mut is_misread) = (Vec::<Call>::new(), "", false, false);
    for window in words.windows(3) {
        let (before, current, after) = (window[0], window[1], window[2]);
        if current == "<" {
            templated = before;
        }
        match current {
            "(" => {
                let name = if before == ">" { templated } else { before };
                open.push(Call { name, commas: 0, has_template: false, is_fixed: true });
            }
            ")" if let Some(Call { name, commas, has_template, is_fixed }) = open.pop() => {
                if !is_fixed || declared.functions.contains(name) && !declared.fixed.contains(name) {
                    open.last_mut().into_iter().for_each(|outer| outer.is_fixed = false);
                    continue;
                }
                let is_alias = declared.aliases.contains(name);
                let size = match name.as_bytes() {
                    b"distance" | b"faceForward" | b"frexp" | b"ldexp" | b"modf" | b"reflect" | b"refract" => {
                        return true;
                    }
                    _ if is_alias => 4,
                    [b'v', b'e', b'c', size @ (b'3' | b'4'), ..] => usize::from(size - b'0'),
                    _ => 0,
                };
                let is_zero = before == "(" && !name.ends_with("Barrier");
                is_nested |= size > 0 && commas > 0 && (commas + 1 < size || has_template);
                is_misread |= is_zero || is_alias || name == "select" || name.starts_with("mat");
            }
            _ if let Some(call) = open.last_mut().filter(|call| call.is_fixed) => match current {
                "," => call.commas += usize::from(after != ")"),
                "<" => call.has_template = true,
                _ if lexer::is_name(current) && !matches!(current, "true" | "false") => {
                    let is_variable = !matches!(before, "." | "<") && !matches!(after, "(" | "<");
                    call.is_fixed = !is_variable || declared.fixed.contains(current);
                }
                _ => {}
            },
            _ => {}
        }
    }
    is_nested && is_misread
}
