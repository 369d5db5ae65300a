//! Lines up two sequences, by a precise key where that matches and by rougher ones in the gaps.

use imara_diff::{Algorithm, Diff, InternedInput};
use std::ops::Range;

/// The index on each side. At least one is present.
pub(super) type Row = [Option<usize>; 2];

/// Each element of `levels` holds one key for every line of both sides.
pub(super) fn align(levels: &[[Vec<u64>; 2]]) -> Vec<Row> {
    let mut rows = Vec::new();
    if let Some([before, after]) = levels.first() {
        align_range(levels, [0..before.len(), 0..after.len()], &mut rows);
    }
    rows
}

fn align_range(levels: &[[Vec<u64>; 2]], [before, after]: [Range<usize>; 2], rows: &mut Vec<Row>) {
    let Some((keys, rougher)) = levels.split_first().filter(|_| !before.is_empty() && !after.is_empty()) else {
        rows.extend(before.map(|index| [Some(index), None]).chain(after.map(|index| [None, Some(index)])));
        return;
    };
    let mut input = InternedInput::default();
    input.update_before(keys[0][before.clone()].iter().copied());
    input.update_after(keys[1][after.clone()].iter().copied());
    // This variant gives up on a minimal result before its time turns quadratic.
    let diff = Diff::compute(Algorithm::Myers, &input);

    let matched = |a: Range<usize>, b: usize| a.zip(b..).map(|(a, b)| [Some(a), Some(b)]);
    let shifted = |range: Range<u32>, by: usize| range.start as usize + by..range.end as usize + by;
    let mut next = [before.start, after.start];
    for hunk in diff.hunks() {
        let gap = [shifted(hunk.before, before.start), shifted(hunk.after, after.start)];
        rows.extend(matched(next[0]..gap[0].start, next[1]));
        next = [gap[0].end, gap[1].end];
        align_range(rougher, gap, rows);
    }
    rows.extend(matched(next[0]..before.end, next[1]));
}
