use crate::support::{LIT, assemble, bytes, edited, reflected};
use fastrand::Rng;
use shaderd_reflect::{Change, check_pipeline, diff, reflect, words};
use std::collections::HashMap;

/// Gives every id a random number, and shuffles what may come in any order.
fn scrambled(text: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<_> = text.lines().filter(|line| !line.starts_with(';')).collect();
    let section = |line: &str| ["Decorate", "OpVariable", "OpConstant", "OpCapability"].map(|mark| line.contains(mark));
    for run in lines.chunk_by_mut(|a, b| section(a) == section(b) && section(a).contains(&true)) {
        rng.shuffle(run);
    }
    let mut free: Vec<u32> = (1..400).collect();
    rng.shuffle(&mut free);
    let mut numbers = HashMap::new();
    let mut renumber = |token: &str| match token.strip_prefix('%') {
        Some(name) => format!("%{}", numbers.entry(name.to_owned()).or_insert_with(|| free.pop().unwrap())),
        None => token.to_owned(),
    };
    lines.iter().map(|line| line.split(' ').map(&mut renumber).collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[test]
fn ids_and_order_change_neither_reflection_nor_diff() {
    let original = assemble(LIT);
    let changed = edited(LIT, &[("%f32 0.5", "%f32 0.25"), ("OpFMul", "OpFSub")]);
    let expected = diff(&original, &assemble(&changed)).unwrap();
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let same = assemble(&scrambled(LIT, rng));

        assert_eq!(reflect(&same, None), reflect(&original, None), "seed {seed}");
        assert_eq!(diff(&original, &same).unwrap().change, Change::None, "seed {seed}");
        assert_eq!(diff(&same, &assemble(&scrambled(&changed, rng))).unwrap(), expected, "seed {seed}");
    }
}

#[test]
fn every_truncation_is_refused() {
    let module = bytes(&assemble(LIT));
    for length in 0..module.len() {
        assert!(words(&module[..length]).is_err(), "{length} bytes");
    }
}

#[test]
fn a_mutated_module_is_refused_or_read_consistently() {
    let (original, intact) = (assemble(LIT), reflected(LIT));
    let mut read = 0;
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let mut mutant = original.clone();
        for _ in 0..rng.usize(1..4) {
            let word = &mut mutant[rng.usize(..original.len())];
            let choices =
                [rng.u32(..original[3]), u32::MAX, *word ^ 1 << rng.u32(..32), *word & !0xffff | rng.u32(..90)];
            *word = rng.choice(choices).unwrap();
        }
        let Ok(reflection) = reflect(&mutant, None) else {
            assert!(diff(&original, &mutant).is_err(), "seed {seed}");
            continue;
        };
        read += 1;

        let difference = diff(&original, &mutant).unwrap();
        let hashes_differ = reflection.interface_hash != intact.interface_hash;
        assert_eq!(difference.change == Change::Interface, hashes_differ, "seed {seed}");
        assert_eq!(!difference.differences.is_empty(), hashes_differ, "seed {seed}");
        assert_eq!(reflect(&original, Some(&mutant)).unwrap().interface_hash, reflection.interface_hash, "seed {seed}");
        let mismatches = check_pipeline(&[("intact", &intact), ("mutant", &reflection)]);
        assert!(mismatches.iter().all(|mismatch| mismatch.stage < 2), "seed {seed}");
    }
    assert!(read > 100, "only {read} mutants got past the parser");
}
