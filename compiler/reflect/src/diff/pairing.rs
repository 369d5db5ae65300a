//! Pairs the things of two modules by a series of keys, the most telling first.

use rustc_hash::FxHashMap;
use std::{collections::VecDeque, hash::Hash};

pub(super) struct Pairing<'a, T> {
    sides: [&'a [T]; 2],
    partners: [Vec<Option<usize>>; 2],
}

impl<'a, T> Pairing<'a, T> {
    pub fn new(before: &'a [T], after: &'a [T]) -> Self {
        Self { sides: [before, after], partners: [vec![None; before.len()], vec![None; after.len()]] }
    }

    /// Pairs what is still single and has equal keys, in order.
    pub fn by<Key: Hash + Eq>(mut self, key: impl Fn(&'a T) -> Option<Key>) -> Self {
        let [before, after] = &mut self.partners;
        let mut waiting = FxHashMap::<Key, VecDeque<usize>>::default();
        for (index, thing) in self.sides[1].iter().enumerate().filter(|&(index, _)| after[index].is_none()) {
            if let Some(key) = key(thing) {
                waiting.entry(key).or_default().push_back(index);
            }
        }
        for (index, thing) in self.sides[0].iter().enumerate() {
            if before[index].is_none()
                && let Some(partner) = key(thing).and_then(|key| waiting.get_mut(&key)?.pop_front())
            {
                before[index] = Some(partner);
                after[partner] = Some(index);
            }
        }
        self
    }

    /// Everything from before with its partner, then what is new.
    pub fn finish(self) -> Vec<[Option<&'a T>; 2]> {
        let [before, after] = self.sides;
        let old =
            before.iter().zip(&self.partners[0]).map(|(thing, partner)| [Some(thing), partner.map(|n| &after[n])]);
        let new = after.iter().zip(&self.partners[1]).filter(|(_, partner)| partner.is_none());
        old.chain(new.map(|(thing, _)| [None, Some(thing)])).collect()
    }
}
