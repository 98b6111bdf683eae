//! Indices that know what they count, so that a voxel cannot be looked up among the columns.

use bytemuck::TransparentWrapper;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

/// The index of one `K`.
#[derive(TransparentWrapper)]
#[repr(transparent)]
#[transparent(u32)]
pub struct Id<K>(u32, PhantomData<fn() -> K>);

impl<K> Id<K> {
    #[inline(always)]
    pub const fn new(index: usize) -> Self {
        Self(index as u32, PhantomData)
    }

    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

// Deriving these would ask the same of `K`.
impl<K> Clone for Id<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Id<K> {}

impl<K> Default for Id<K> {
    fn default() -> Self {
        Self::new(0)
    }
}

impl<K> PartialEq for Id<K> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<K> fmt::Debug for Id<K> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One `T` for each `K`: a vector that only an [`Id<K>`] indexes.
pub struct Per<K, T>(Vec<T>, PhantomData<fn() -> K>);

impl<K, T> Per<K, T> {
    #[inline(always)]
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id<K>> + Clone + use<K, T> {
        (0..self.len()).map(Id::new)
    }

    #[inline(always)]
    pub fn entries(&self) -> impl Iterator<Item = (Id<K>, &T)> + Clone {
        self.ids().zip(self.iter())
    }
}

impl<K, T> Default for Per<K, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K, T> FromIterator<T> for Per<K, T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(Vec::from_iter(values), PhantomData)
    }
}

impl<K, T> Deref for Per<K, T> {
    type Target = Vec<T>;

    #[inline(always)]
    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<K, T> DerefMut for Per<K, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<K, T> Index<Id<K>> for Per<K, T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: Id<K>) -> &T {
        &self.0[id.index()]
    }
}

impl<K, T> IndexMut<Id<K>> for Per<K, T> {
    #[inline(always)]
    fn index_mut(&mut self, id: Id<K>) -> &mut T {
        &mut self.0[id.index()]
    }
}

/// The ids below `count` that `keep` accepts, without a branch to mispredict.
#[inline(always)]
pub fn select<K>(ids: &mut Vec<Id<K>>, count: usize, keep: impl Fn(Id<K>) -> bool) {
    ids.resize(count, Id::default());
    let mut kept = 0;
    for id in (0..count).map(Id::new) {
        ids[kept] = id;
        kept += usize::from(keep(id));
    }
    ids.truncate(kept);
}
