//! Gives a trained cascade more classes, or its own in another order, and keeps what it knows.

use crate::method::classes::{Classes, UNLABELED};
use crate::method::classify::Tables;
use crate::method::passes::cascade::Cascade;
use anyhow::{Result, ensure};

/// Classes are matched by name. The outputs for new ones start blank.
pub fn widen(base: &Cascade, old: &Classes, new: &Classes) -> Result<Cascade> {
    let names = old.iter().map(|(_, class)| class.name.as_str());
    let missing: Vec<_> = names
        .filter(|name| new.label_of_name(name).is_none())
        .collect();
    ensure!(
        missing.is_empty(),
        "to adapt a model, the classes must include all of its own; they lack {}",
        missing.join(", ")
    );
    let renamed = |&label: &u8| new.label_of_name(old.name(label)).unwrap_or(UNLABELED);
    let known: Vec<u8> = base.outputs.0.iter().map(renamed).collect();
    let added = new
        .iter()
        .filter(|(_, class)| old.label_of_name(&class.name).is_none());
    let mut cascade = base.clone();
    cascade.outputs.0 = known
        .into_iter()
        .chain(added.map(|(label, _)| label))
        .collect();
    if cascade.outputs.count() == base.outputs.count() {
        return Ok(cascade);
    }
    let source = |output| (output < base.outputs.count()).then_some(output);
    let sources: Vec<Option<usize>> = (0..cascade.outputs.count()).map(source).collect();
    let lanes = &base.tuning.votes_as[..base.outputs.count()];
    let mut free = (0..).filter(|lane| !lanes.contains(lane));
    // The outputs that only pad a group have no votes to give.
    cascade.tuning.votes_as.fill(0);
    for (lane, source) in cascade.tuning.votes_as.iter_mut().zip(&sources) {
        *lane = source
            .map(|output| lanes[output])
            .or_else(|| free.next())
            .unwrap_or(0);
    }
    let fine = cascade
        .refinements
        .iter_mut()
        .map(|it| &mut it.classifier.tables);
    for Tables(tables) in fine.chain([&mut cascade.coarse.tables]) {
        tables
            .iter_mut()
            .for_each(|table| *table = table.with_outputs(&sources));
    }
    Ok(cascade)
}
