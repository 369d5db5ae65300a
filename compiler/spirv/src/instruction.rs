use crate::{Error, opcode_name};
use rspirv::spirv::Op;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub opcode: u32,
    /// Every word after the first, result type and result included.
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    /// The instruction that `words` begins with, unless its word count is zero or runs past the end.
    pub fn first(words: &'a [u32]) -> Option<Self> {
        let head = *words.first()?;
        Some(Self { opcode: head & 0xffff, operands: words.get(1..(head >> 16) as usize)? })
    }

    /// Up to the first that is not whole.
    pub fn all(mut words: &'a [u32]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || Self::first(words).inspect(|next| words = &words[next.word_count()..]))
    }

    pub fn word_count(self) -> usize {
        self.operands.len() + 1
    }

    pub fn words(self) -> impl Iterator<Item = u32> {
        [(self.word_count() as u32) << 16 | self.opcode].into_iter().chain(self.operands.iter().copied())
    }

    /// `None` for an instruction newer than rspirv.
    pub fn op(self) -> Option<Op> {
        Op::from_u32(self.opcode)
    }

    pub fn is(self, op: Op) -> bool {
        self.opcode == op as u32
    }

    /// The first `N` operands, and those after them.
    pub fn split<const N: usize>(self) -> Result<([u32; N], &'a [u32]), Error> {
        match self.operands.split_first_chunk() {
            Some((first, rest)) => Ok((*first, rest)),
            None => Err(Error::Malformed(format!("an {} has too few operands", opcode_name(self.opcode)))),
        }
    }

    pub fn leading<const N: usize>(self) -> Result<[u32; N], Error> {
        Ok(self.split()?.0)
    }
}

/// How many of `words` the literal string at their start takes.
pub(crate) fn text_word_count(words: &[u32]) -> usize {
    words.iter().position(|word| word.to_le_bytes().contains(&0)).map_or(words.len(), |last| last + 1)
}

/// The literal string at the start of `words`.
pub fn text(words: &[u32]) -> String {
    let mut bytes = Vec::with_capacity(text_word_count(words) * 4);
    bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0));
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
