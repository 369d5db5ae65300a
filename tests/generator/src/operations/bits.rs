//! Operations on the bits of a number.

use super::{Context, Meaning::*, Operation, Shape, Shape::*, exactly, integers, is_wide, row};
use crate::Language;
use crate::types::{F32, I32, Kind, Leaf, ONE, Scalar, Type, U32, Value};

const TWO: &[Shape] = &[Same, Same];
const WORD: Shape = Fixed(U32, 1);
const SHIFT: &[Shape] = &[Same, Mostly(&Each(U32), &[0, 1, 2, 4, 7, 15, 31])];
const PLACE: Shape = Mostly(&WORD, &[0, 1, 4, 7, 8, 16, 31, 32]);
const FLOAT_BITS: Shape = Mostly(&Each(U32), &[0x3f80_0000, 0x4060_0000, 0xc000_0000, 0x3e80_0000]);

#[rustfmt::skip]
pub const ROWS: &[Operation] = &[
    row(["&", "&"], integers, Same, TWO, Lanes(|_, x| Some(x[0] & x[1]))),
    row(["|", "|"], integers, Same, TWO, Lanes(|_, x| Some(x[0] | x[1]))),
    row(["^", "^"], integers, Same, TWO, Lanes(|_, x| Some(x[0] ^ x[1]))),
    row(["~", "~"], integers, Same, &[Same], Lanes(|_, x| Some(!x[0]))),
    row(["<<", "<<"], integers, Same, SHIFT, Lanes(shift_left)),
    row([">>", ">>"], integers, Same, SHIFT, Lanes(|c, x| Some(x[0] >> shift_amount(c, x[1])?))),
    row(["countOneBits", "$T(bitCount($0))"], words, Same, &[Same], Lanes(|_, x| Some((x[0] as u32).count_ones().into()))),
    row(["countLeadingZeros", ""], words, Same, &[Same], Lanes(|_, x| Some((x[0] as u32).leading_zeros().into()))),
    row(["countTrailingZeros", ""], words, Same, &[Same], Lanes(|_, x| Some((x[0] as u32).trailing_zeros().into()))),
    row(["firstLeadingBit", "$T(findMSB($0))"], words, Same, &[Same], Lanes(|_, x| Some(highest_bit(x[0].max(!x[0]))))),
    row(["firstTrailingBit", "$T(findLSB($0))"], words, Same, &[Same], Lanes(|_, x| Some(highest_bit(U32.unsigned(x[0] & -x[0]))))),
    row(["reverseBits", "bitfieldReverse"], words, Same, &[Same], Lanes(|_, x| Some((x[0] as u32).reverse_bits().into()))),
    row(["extractBits", "bitfieldExtract($0, int($1), int($2))"], words, Same, &[Same, PLACE, PLACE], Lanes(extract)),
    row(["insertBits", "bitfieldInsert($0, $1, int($2), int($3))"], words, Same, &[Same, Same, PLACE, PLACE], Lanes(insert)),
    row(["bitcast<$T>($0)", ""], words, Same, &[Each(U32)], Lanes(|_, x| Some(x[0]))),
    row(["bitcast<$T>($0)", ""], words, Same, &[Each(I32)], Lanes(|_, x| Some(x[0]))),
    row(["bitcast<$T>($0)", "floatBitsToInt"], singles, Each(I32), &[Same], Lanes(|_, x| single_bits(x[0]))),
    row(["bitcast<$T>($0)", "uintBitsToFloat"], singles, Same, &[FLOAT_BITS], Lanes(|_, x| single_from(x[0]))),
    row(["bitcast<$T>($0)", "packFloat2x16"], |t| *t == HALF.times(2), WORD, &[Same], Whole(|_, _, x| pack(&x[0], 16, half_bits))),
    row(["pack2x16float", "packHalf2x16"], |t| *t == F32.times(2), WORD, &[Same], Whole(|_, _, x| pack(&x[0], 16, half_bits))),
    row(["unpack2x16float(pack2x16float($0))", "unpackHalf2x16(packHalf2x16($0))"], |t| *t == F32.times(2), Same, &[Same], Lanes(|_, x| HALF.fit(x[0]))),
    row(["pack4x8unorm", "packUnorm4x8"], |t| *t == F32.times(4), WORD, &[Same], Whole(|_, _, x| pack(&x[0], 8, |x| normalised(x.max(0), 255)))),
    row(["pack4x8snorm", "packSnorm4x8"], |t| *t == F32.times(4), WORD, &[Same], Whole(|_, _, x| pack(&x[0], 8, |x| normalised(x, 127)))),
    row(["pack2x16snorm", "packSnorm2x16"], |t| *t == F32.times(2), WORD, &[Same], Whole(|_, _, x| pack(&x[0], 16, |x| normalised(x, 32767)))),
    row(["pack4xI8", ""], |t| *t == I32.times(4), WORD, &[Same], Whole(|_, _, x| pack(&x[0], 8, Some))),
    row(["pack4xU8", ""], |t| *t == U32.times(4), WORD, &[Same], Whole(|_, _, x| pack(&x[0], 8, Some))),
    row(["pack4xI8Clamp", ""], |t| *t == I32.times(4), WORD, &[Same], Whole(|_, _, x| pack(&x[0], 8, |x| Some(x.clamp(-128, 127))))),
    row(["pack4xU8Clamp", ""], |t| *t == U32.times(4), WORD, &[Same], Whole(|_, _, x| pack(&x[0], 8, |x| Some(x.min(255))))),
    row(["unpack4xI8", ""], |t| *t == I32.times(4), Same, &[WORD], Whole(|_, _, x| bytes(x[0][0], Kind::Signed))),
    row(["unpack4xU8", ""], |t| *t == U32.times(4), Same, &[WORD], Whole(|_, _, x| bytes(x[0][0], Kind::Unsigned))),
    row(["dot4I8Packed", ""], |t| *t == I32.times(1), Same, &[WORD, WORD], Lanes(|c, x| dot_of_bytes(c, x, Kind::Signed))),
    row(["dot4U8Packed", ""], |t| *t == U32.times(1), Same, &[WORD, WORD], Lanes(|c, x| dot_of_bytes(c, x, Kind::Unsigned))),
    row(["", "pack32"], |t| fills(t, 32), Packed, &[Same], Whole(|c, _, x| pack(&x[0], c.scalar.bits, Some))),
    row(["", "pack64"], |t| fills(t, 64), Packed, &[Same], Whole(|c, _, x| pack(&x[0], c.scalar.bits, Some))),
    row(["", "unpack8"], |t| fills(t, 32) && t.scalar().bits == 8, Same, &[Packed], Whole(|_, _, x| Some(unpack(x[0][0], 8)))),
    row(["", "unpack16"], |t| fills(t, 32) && t.scalar().bits == 16, Same, &[Packed], Whole(|_, _, x| Some(unpack(x[0][0], 16)))),
];

const HALF: Scalar = Scalar { bits: 16, ..F32 };

fn words(ty: &Type) -> bool {
    integers(ty) && ty.scalar().bits == 32
}

fn singles(ty: &Type) -> bool {
    matches!(ty, Type::Vector(F32, _))
}

fn fills(ty: &Type, bits: u32) -> bool {
    integers(ty) && is_wide(ty) && Packed.of(ty).scalar().bits == bits
}

fn shift_amount(c: Context, amount: Leaf) -> Option<Leaf> {
    if amount < c.scalar.bits.into() { Some(amount) } else { c.edge(amount % 32) }
}

fn shift_left(c: Context, x: &[Leaf]) -> Option<Leaf> {
    let shifted = x[0] << shift_amount(c, x[1])?;
    if c.language == Language::Glsl || c.scalar.fit(shifted) == Some(shifted) { Some(shifted) } else { c.edge(shifted) }
}

fn highest_bit(bits: Leaf) -> Leaf {
    bits.checked_ilog2().map_or(-1, Leaf::from)
}

/// The offset and the count, cut down to lie within a word.
fn field(c: Context, offset: Leaf, count: Leaf) -> Option<(Leaf, u32)> {
    let kept = if offset + count <= 32 { count } else { c.edge(32 - offset.min(32))? };
    Some((offset.min(32), kept as u32))
}

fn extract(c: Context, x: &[Leaf]) -> Option<Leaf> {
    let (offset, bits) = field(c, x[1], x[2])?;
    if bits == 0 { Some(0) } else { Scalar { bits, ..c.scalar }.fit(x[0] >> offset) }
}

fn insert(c: Context, x: &[Leaf]) -> Option<Leaf> {
    let (offset, bits) = field(c, x[2], x[3])?;
    let mask = ((1 << bits) - 1) << offset;
    Some(x[0] & !mask | (x[1] << offset) & mask)
}

/// A zero may have either sign.
fn single_bits(leaf: Leaf) -> Option<Leaf> {
    (leaf != 0).then(|| (leaf as f32 / ONE as f32).to_bits().into())
}

fn single_from(bits: Leaf) -> Option<Leaf> {
    let leaf = F32.fit((f32::from_bits(bits as u32) * ONE as f32) as Leaf)?;
    (single_bits(leaf)? == bits).then_some(leaf)
}

fn half_bits(leaf: Leaf) -> Option<Leaf> {
    let single = single_bits(HALF.fit(leaf)?)?;
    let exponent_and_fraction = ((single & 0x7fff_ffff) >> 13) - ((127 - 15) << 10);
    Some(single >> 31 << 15 | exponent_and_fraction)
}

/// A tie may be rounded either way.
fn normalised(leaf: Leaf, scale: Leaf) -> Option<Leaf> {
    let raised = leaf.clamp(-ONE, ONE) * scale + ONE / 2;
    exactly(raised, ONE).is_none().then_some(raised.div_euclid(ONE))
}

fn pack(lanes: &[Leaf], bits: u32, encode: fn(Leaf) -> Option<Leaf>) -> Option<Value> {
    let packed =
        lanes.iter().try_rfold(0, |high, &lane| Some(high << bits | Scalar { bits, ..U32 }.unsigned(encode(lane)?)));
    Some(vec![packed?])
}

/// The bits above each lane are still to be dropped.
fn unpack(word: Leaf, bits: usize) -> Value {
    (0..32).step_by(bits).map(|offset| word >> offset).collect()
}

fn bytes(word: Leaf, kind: Kind) -> Option<Value> {
    unpack(word, 8).into_iter().map(|lane| Scalar { kind, bits: 8 }.fit(lane)).collect()
}

fn dot_of_bytes(c: Context, x: &[Leaf], kind: Kind) -> Option<Leaf> {
    c.dot(&bytes(x[0], kind)?, &bytes(x[1], kind)?)
}
