//! Puts the differences between two interfaces into words.

use super::pairing::Pairing;
use crate::{
    Reflection,
    interface::{Digest, Item, items, struct_digests},
};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// Longer paths to a member keep only their end.
const LONGEST_PATH: usize = 200;

struct Entry<'a> {
    item: Item<'a>,
    digest: Digest,
    /// Tells apart the inputs and outputs of different entry points.
    scope: (&'static str, Option<(&'a str, &'a str)>),
    label: String,
}

struct Comparison<'a> {
    sides: [&'a Reflection; 2],
    digests: [Vec<Digest>; 2],
    lines: Vec<String>,
    /// Each pair of structs is compared once, under the first path that leads to it.
    seen: FxHashSet<[usize; 2]>,
    pending: VecDeque<(String, [usize; 2])>,
}

pub(super) fn differences(before: &Reflection, after: &Reflection) -> Vec<String> {
    let sides = [before, after];
    let digests = sides.map(|side| struct_digests(&side.structs));
    let mut comparison =
        Comparison { sides, digests, lines: Vec::new(), seen: FxHashSet::default(), pending: VecDeque::new() };
    let has_several_entries = sides.iter().any(|side| side.entry_points.len() > 1);
    let entries = [0, 1].map(|side| {
        let label = |item: &Item| {
            let name = if item.name.is_empty() { unnamed(item) } else { item.name.escape_debug().to_string() };
            match item.owner.filter(|_| has_several_entries) {
                Some(owner) => shortened(format!("{}.{name}", owner.name.escape_debug())),
                None => name,
            }
        };
        let labelled = items(sides[side]).into_iter().map(|item| (label(&item), item));
        labelled.map(|(label, item)| comparison.entry(side, item, label, has_several_entries)).collect::<Vec<_>>()
    });
    comparison.compare(&entries);

    // Modules can be made so that every struct meets every other.
    let mut members_left =
        sides.iter().flat_map(|side| &side.structs).map(|each| each.members.len() * 8).sum::<usize>();
    while let Some((path, indices)) = comparison.pending.pop_front().filter(|_| members_left > 0) {
        let members = [0, 1].map(|side| comparison.members(side, indices[side], &path));
        members_left = members_left.saturating_sub(members[0].len() + members[1].len());
        comparison.compare(&members);
    }
    if comparison.lines.is_empty() {
        comparison.lines.push("structs: the layout of nested or referenced structs changed".to_owned());
    }
    comparison.lines
}

impl<'a> Comparison<'a> {
    fn entry(&self, side: usize, item: Item<'a>, label: String, is_scoped: bool) -> Entry<'a> {
        let owner = item.owner.filter(|_| is_scoped).map(|owner| (&*owner.execution_model, &*owner.name));
        Entry { digest: item.digest(&self.digests[side]), scope: (item.category, owner), item, label }
    }

    fn members(&self, side: usize, index: usize, path: &str) -> Vec<Entry<'a>> {
        let members = self.sides[side].structs[index].members.iter().enumerate();
        let entries = members.map(|(number, member)| {
            let name = if member.name.is_empty() { number.to_string() } else { member.name.escape_debug().to_string() };
            self.entry(side, Item::member(member), shortened(format!("{path}.{name}")), false)
        });
        entries.collect()
    }

    fn compare(&mut self, [before, after]: &[Vec<Entry>; 2]) {
        let name = |entry: &Entry<'_>| (!entry.item.name.is_empty()).then(|| entry.item.name.to_owned());
        let pairs = Pairing::new(before, after)
            .by(|entry| Some((entry.scope, entry.digest, name(entry))))
            .by(|entry| Some((entry.scope, name(entry)?)))
            .by(|entry| Some((entry.scope, entry.digest)))
            .by(|entry| Some((entry.scope, entry.item.place())))
            .by(|entry| entry.item.name.is_empty().then(|| (entry.scope, entry.item.content())));
        for pair in pairs.finish() {
            match pair {
                [Some(before), Some(after)] => self.compare_pair(before, after),
                [Some(only), None] => self.lines.push(summary("removed", only)),
                [None, Some(only)] => self.lines.push(summary("added", only)),
                [None, None] => {}
            }
        }
    }

    fn compare_pair(&mut self, before: &Entry, after: &Entry) {
        let value = |entry: &Entry, wanted: &str| {
            entry.item.facts().find(|(property, _)| *property == wanted).map(|(_, value)| value.to_owned())
        };
        let gained = after.item.facts().filter(|(property, _)| value(before, property).is_none());
        let mut changes = Vec::new();
        for (property, _) in before.item.facts().chain(gained) {
            let [old, new] = [before, after].map(|entry| value(entry, property).unwrap_or_else(|| "none".to_owned()));
            if old != new {
                changes.push(format!("{property} {old} -> {new}"));
            }
        }
        let label =
            if before.item.name.is_empty() && !after.item.name.is_empty() { &after.label } else { &before.label };
        if !changes.is_empty() {
            self.lines.push(format!("{label}: {}", changes.join(", ")));
        }
        if let (Some(old), Some(new)) = (before.item.reached_struct, after.item.reached_struct)
            && self.seen.insert([old, new])
        {
            self.pending.push_back((label.clone(), [old, new]));
        }
    }
}

fn joined<'a>(facts: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    facts.map(|(property, value)| format!("{property} {value}")).collect::<Vec<_>>().join(", ")
}

/// Optimised modules have no names, so their parts go by where they sit.
fn unnamed(item: &Item) -> String {
    match joined(item.place_facts()) {
        place if place.is_empty() => item.category.to_owned(),
        place => format!("{} ({place})", item.category),
    }
}

fn summary(verb: &str, entry: &Entry) -> String {
    let (label, category) = (&entry.label, entry.item.category);
    // The label of an item without a name already says where it sits.
    let told = if entry.item.name.is_empty() && category != "member" { entry.item.place_facts().count() } else { 0 };
    match joined(entry.item.facts().skip(told).filter(|(property, _)| *property != "name")) {
        facts if facts.is_empty() => format!("{label}: {category} {verb}"),
        facts => format!("{label}: {category} {verb} ({facts})"),
    }
}

fn shortened(path: String) -> String {
    match path.len().checked_sub(LONGEST_PATH) {
        Some(excess) => format!("...{}", &path[path.ceil_char_boundary(excess)..]),
        None => path,
    }
}
