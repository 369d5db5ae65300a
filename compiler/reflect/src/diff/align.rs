//! Lines up two sequences, by a precise key where that matches and by rougher ones in the gaps.

use imara_diff::{Algorithm, Diff, InternedInput};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Myers' algorithm is quadratic on unrelated input, so it gets at most this many lines at a time.
const LONGEST_PIECE: usize = 8192;
/// Lines that must be equal, and occur once on each side, to be a safe place to cut.
const LANDMARK_LINES: usize = 8;
/// Cuts at landmarks can be lopsided. After this many in a row, pieces are simply halved.
const MAX_LANDMARK_CUTS: usize = 16;

/// The index on each side. At least one is present.
pub(super) type Row = [Option<usize>; 2];

/// Each element of `levels` holds one key for every line of both sides.
pub(super) fn align(levels: &[[Vec<u64>; 2]]) -> Vec<Row> {
    let mut rows = Vec::new();
    if let Some([before, after]) = levels.first() {
        for piece in pieces([before, after]) {
            align_range(levels, piece, &mut rows);
        }
    }
    rows
}

/// Cuts both sides into corresponding pieces, in order.
fn pieces(keys: [&[u64]; 2]) -> Vec<[Range<usize>; 2]> {
    let mut pieces = Vec::new();
    let mut pending = vec![(keys.map(|keys| 0..keys.len()), 0)];
    while let Some(([before, after], cuts)) = pending.pop() {
        if before.len() + after.len() <= LONGEST_PIECE {
            pieces.push([before, after]);
            continue;
        }
        let sides = [&keys[0][before.clone()], &keys[1][after.clone()]];
        let landmark = if cuts < MAX_LANDMARK_CUTS { middle_landmark(sides) } else { None };
        let [a, b] = landmark.unwrap_or(sides.map(|side| side.len() / 2));
        let [a, b] = [before.start + a, after.start + b];
        pending.push(([a..before.end, b..after.end], cuts + 1));
        pending.push(([before.start..a, after.start..b], cuts + 1));
    }
    pieces
}

fn middle_landmark(sides: [&[u64]; 2]) -> Option<[usize; 2]> {
    // For each run of lines and each side: how often it occurs, and where it last did.
    let mut runs = FxHashMap::<&[u64], [(usize, usize); 2]>::default();
    for (side, keys) in sides.into_iter().enumerate() {
        for (position, run) in keys.windows(LANDMARK_LINES).enumerate() {
            let seen = &mut runs.entry(run).or_default()[side];
            *seen = (seen.0 + 1, position);
        }
    }
    let unique = runs.into_values().filter(|seen| seen.iter().all(|&(count, _)| count == 1));
    let mut landmarks: Vec<_> = unique.map(|seen| seen.map(|(_, position)| position)).collect();
    landmarks.sort_unstable();
    landmarks.get(landmarks.len() / 2).copied()
}

fn align_range(levels: &[[Vec<u64>; 2]], [before, after]: [Range<usize>; 2], rows: &mut Vec<Row>) {
    let Some((keys, rougher)) = levels.split_first().filter(|_| !before.is_empty() && !after.is_empty()) else {
        rows.extend(before.map(|index| [Some(index), None]).chain(after.map(|index| [None, Some(index)])));
        return;
    };
    let mut input = InternedInput::default();
    input.update_before(keys[0][before.clone()].iter().copied());
    input.update_after(keys[1][after.clone()].iter().copied());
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
