//! Large arrays that are read at random, in huge pages where the system has them. With small pages,
//! nearly every read would first have to look up its page.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use super::limits::{SCALED_DOWN, ensure_room};
use super::{Error, Result};

/// Smaller arrays would not fill a few huge pages.
const MAPPED_FROM: usize = if SCALED_DOWN { 1 << 15 } else { 1 << 23 };

#[derive(Debug)]
pub(crate) enum Pages<T> {
    Small(Vec<T>),
    Huge(MmapMut),
}

impl<T: Pod> Pages<T> {
    pub fn zeroed(what: &'static str, len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        if bytes < MAPPED_FROM {
            return Ok(Self::Small(vec![T::zeroed(); len]));
        }
        ensure_room(what, bytes)?;
        let map = MmapMut::map_anon(bytes).map_err(|_| Error::OutOfMemory { what, bytes })?;
        // It is only advice, so a refusal changes nothing.
        #[cfg(target_os = "linux")]
        drop(map.advise(memmap2::Advice::HugePage));
        Ok(Self::Huge(map))
    }
}

impl<T: Pod> Clone for Pages<T> {
    fn clone(&self) -> Self {
        Self::Small(self.to_vec())
    }
}

impl<T: Pod> Deref for Pages<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Small(items) => items,
            Self::Huge(map) => bytemuck::cast_slice(map),
        }
    }
}

impl<T: Pod> DerefMut for Pages<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Small(items) => items,
            Self::Huge(map) => bytemuck::cast_slice_mut(map),
        }
    }
}
