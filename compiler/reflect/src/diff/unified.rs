//! Writes lines that are already aligned as a unified diff.

const CONTEXT: usize = 3;

/// The text on each side. At least one is present.
pub(super) type TextRow = [Option<String>; 2];

/// Adds nothing when no row differs. Line numbers count from the first row.
pub(super) fn write(title: &str, rows: &[TextRow], out: &mut String) {
    let differs = |row: &TextRow| row[0] != row[1];
    let changed: Vec<_> = (0..rows.len()).filter(|&index| differs(&rows[index])).collect();
    let count = |rows: &[TextRow], side: usize| rows.iter().filter(|row| row[side].is_some()).count();
    let (mut passed, mut lines_passed) = (0, [0, 0]);
    for group in changed.chunk_by(|a, b| b - a <= 2 * CONTEXT + 1) {
        let start = group[0].saturating_sub(CONTEXT);
        let hunk = &rows[start..rows.len().min(group[group.len() - 1] + CONTEXT + 1)];
        let [old, new] = [0, 1].map(|side| {
            lines_passed[side] += count(&rows[passed..start], side);
            let length = count(hunk, side);
            format!("{},{length}", lines_passed[side] + usize::from(length > 0))
        });
        passed = start;
        out.push_str(&format!("@@ -{old} +{new} @@ {title}\n"));
        for run in hunk.chunk_by(|a, b| differs(a) == differs(b)) {
            let marks: &[_] = if differs(&run[0]) { &["-", "+"] } else { &[" "] };
            for (side, mark) in marks.iter().enumerate() {
                run.iter().filter_map(|row| row[side].as_deref()).for_each(|line| out.extend([mark, line, "\n"]));
            }
        }
    }
}
