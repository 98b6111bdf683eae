//! Class probabilities as votes, summed over ever wider rings of columns and over blobs.

use super::blobs::{Blob, Blobs};
use super::open::Open;
use super::stacks::{Stack, Stacks};
use crate::method::describe::pyramid::{Coarse, ColumnOf, Fine, Grid, Level, Medium, Pyramid};
use crate::method::ids::{Id, Per, select};
use crate::method::simd::{add, refill};
use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16};
use std::marker::PhantomData;

/// The votes for eight of a model's outputs.
pub type Votes = [f32; 8];

/// Votes below head height, and above it.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Bands(pub [Votes; 2]);

/// A column that holds open voxels, counted from 1. The first entry stands for all other columns.
pub struct Polled<L>(PhantomData<L>);

/// Which columns of one size vote.
#[derive(Default)]
struct Poll<L> {
    polled: Per<ColumnOf<L>, Id<Polled<L>>>,
    columns: Vec<Id<ColumnOf<L>>>,
    /// Those whose surroundings a pass is going to read, and which they are.
    is_asked: Per<Polled<L>, bool>,
    asked: Vec<Id<Polled<L>>>,
}

/// Where a stack's votes go.
#[derive(Clone, Copy, Default)]
pub struct Address {
    pub fine: Id<Polled<Fine>>,
    pub medium: Id<Polled<Medium>>,
    pub coarse: Id<Polled<Coarse>>,
}

#[derive(Default)]
pub struct Polls {
    pub addresses: Per<Stack, Address>,
    fine: Poll<Fine>,
    medium: Poll<Medium>,
    coarse: Poll<Coarse>,
}

/// The votes in the columns of one size.
#[derive(Default)]
pub struct Count<L> {
    pub own: Per<Polled<L>, Bands>,
    /// In the nine columns around each that is asked about.
    pub around: Per<Polled<L>, Bands>,
}

/// Every sum of the votes for eight outputs.
#[derive(Default)]
pub struct Tally {
    pub voxels: Per<Open, Votes>,
    pub fine: Count<Fine>,
    pub medium: Count<Medium>,
    pub coarse: Count<Coarse>,
    /// These three count only what stands between ankle and head height.
    pub standing: Per<Stack, Votes>,
    pub objects: Per<Blob, Votes>,
    pub parts: Per<Blob, Votes>,
}

impl Polls {
    #[inline(always)]
    pub fn open(&mut self, pyramid: &Pyramid, stacks: &[Stack]) {
        self.fine
            .open(&pyramid.fine, stacks.iter().map(|stack| stack.fine));
        self.medium
            .open(&pyramid.medium, stacks.iter().map(|stack| stack.medium));
        self.coarse
            .open(&pyramid.coarse, stacks.iter().map(|stack| stack.coarse));
        self.addresses.clear();
        self.addresses.extend(stacks.iter().map(|stack| Address {
            fine: self.fine.polled[stack.fine],
            medium: self.medium.polled[stack.medium],
            coarse: self.coarse.polled[stack.coarse],
        }));
    }

    /// Names the stacks whose surroundings the next counts sum up.
    #[inline(always)]
    pub fn ask(&mut self, stacks: impl Iterator<Item = Id<Stack>> + Clone) {
        let addresses = stacks.map(|stack| self.addresses[stack]);
        self.fine.ask(addresses.clone().map(|it| it.fine));
        self.medium.ask(addresses.clone().map(|it| it.medium));
        self.coarse.ask(addresses.map(|it| it.coarse));
    }

    /// Sums the voxels' votes by column.
    #[inline(always)]
    pub fn count<S: Simd>(
        &self,
        simd: S,
        pyramid: &Pyramid,
        stacks: &Stacks,
        votes: &[Votes],
        (fine, medium, coarse): (&mut Count<Fine>, &mut Count<Medium>, &mut Count<Coarse>),
    ) {
        let (own, addresses) = (self.fine.clear(fine), self.addresses.as_slice());
        for (voxel, votes) in stacks.voxels.iter().zip(votes) {
            let column = &mut own[addresses[voxel.stack.index()].fine.index()];
            add(
                &mut column.0[usize::from(voxel.is_overhead)],
                f32x8::load_array_ref(simd, votes) * voxel.weight,
            );
        }
        let (wide, far) = (self.medium.clear(medium), self.coarse.clear(coarse));
        for address in addresses {
            let votes = f32x16::from_slice(simd, own[address.fine.index()].0.as_flattened());
            for sums in [
                &mut wide[address.medium.index()],
                &mut far[address.coarse.index()],
            ] {
                (f32x16::from_slice(simd, sums.0.as_flattened()) + votes)
                    .store_slice(sums.0.as_flattened_mut());
            }
        }
        self.fine.spread(simd, &pyramid.fine, fine);
        self.medium.spread(simd, &pyramid.medium, medium);
        self.coarse.spread(simd, &pyramid.coarse, coarse);
    }
}

impl<L: Level> Poll<L> {
    #[inline(always)]
    fn open(&mut self, grid: &Grid<L>, voters: impl Iterator<Item = Id<ColumnOf<L>>>) {
        let (silent, votes) = (Id::new(0), Id::new(1));
        refill(&mut self.polled, grid.columns.len(), silent);
        voters.for_each(|column| self.polled[column] = votes);
        select(&mut self.columns, grid.columns.len(), |column| {
            self.polled[column] == votes
        });
        for (number, &column) in (1..).zip(&self.columns) {
            self.polled[column] = Id::new(number);
        }
    }

    #[inline(always)]
    fn ask(&mut self, columns: impl Iterator<Item = Id<Polled<L>>>) {
        refill(&mut self.is_asked, self.columns.len() + 1, false);
        columns.for_each(|column| self.is_asked[column] = true);
        select(&mut self.asked, self.is_asked.len(), |id| self.is_asked[id]);
    }

    #[inline(always)]
    fn clear<'a>(&self, count: &'a mut Count<L>) -> &'a mut [Bands] {
        refill(&mut count.own, self.columns.len() + 1, Bands::default());
        &mut count.own
    }

    #[inline(always)]
    fn spread<S: Simd>(&self, simd: S, grid: &Grid<L>, Count { own, around }: &mut Count<L>) {
        around.resize(own.len(), Bands::default());
        let (own, polled) = (own.as_slice(), self.polled.as_slice());
        for &asked in &self.asked {
            let (column, around) = (self.columns[asked.index() - 1], &mut around[asked]);
            let mut sum = f32x16::splat(simd, 0.0);
            for column in grid.near(column) {
                sum +=
                    f32x16::from_slice(simd, own[polled[column.index()].index()].0.as_flattened());
            }
            sum.store_slice(around.0.as_flattened_mut());
        }
    }
}

/// Sums the votes of the voxels that stand.
#[inline(always)]
pub fn sum_by_stack<S: Simd>(
    simd: S,
    stacks: &Stacks,
    votes: &[Votes],
    sums: &mut Per<Stack, Votes>,
) {
    sums.resize(stacks.stacks.len(), Votes::default());
    // A stack's voxels come together, so its sum can stay in a register.
    let (sums, mut sum, mut last) = (sums.as_mut_slice(), f32x8::splat(simd, 0.0), Id::default());
    for (voxel, votes) in stacks.voxels.iter().zip(votes) {
        let goes_on = f32::from(std::mem::replace(&mut last, voxel.stack) == voxel.stack);
        sum = sum * goes_on
            + f32x8::load_array_ref(simd, votes) * (voxel.weight * f32::from(voxel.stands));
        sum.store_array(&mut sums[voxel.stack.index()]);
    }
}

/// Sums the stacks' votes by blob.
#[inline(always)]
pub fn sum_by_blob<S: Simd>(
    simd: S,
    blobs: &Blobs,
    votes: &Per<Stack, Votes>,
    sums: &mut Per<Blob, Votes>,
) {
    refill(sums, blobs.blobs.len(), Votes::default());
    for (votes, &blob) in votes.iter().zip(&*blobs.blob_of) {
        add(&mut sums[blob], f32x8::load_array_ref(simd, votes));
    }
}
