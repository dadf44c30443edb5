//! Subsets as strings of bits, and the draws that make and change them.

use fixedbitset::{Block, FixedBitSet};

use crate::data::Row;
use crate::rng::Rng;

/// One bit for each row.
pub(crate) type Bits = FixedBitSet;

/// Fair random bits, drawn 64 at a time whatever the size of a block.
pub(crate) fn random_bits(n_rows: usize, rng: &mut Rng) -> Bits {
    let word = |first: usize| rng.next_u64() & (u64::MAX >> (first + 64).saturating_sub(n_rows));
    let blocks = |word: u64| {
        (0..64)
            .step_by(Block::BITS as usize)
            .map(move |low| (word >> low) as Block)
    };
    Bits::with_capacity_and_blocks(n_rows, (0..n_rows).step_by(64).map(word).flat_map(blocks))
}

/// The rows that are set, ascending.
pub(crate) fn rows_of(bits: &Bits) -> Vec<Row> {
    bits.ones().map(|row| row as Row).collect()
}

/// Swaps between two subsets the bits that are set in `chosen`.
pub(crate) fn exchange(first: &mut Bits, second: &mut Bits, mut chosen: Bits) {
    chosen &= &*first ^ &*second;
    *first ^= &chosen;
    *second ^= &chosen;
}

/// Chooses each row with one probability, by drawing the gaps between the chosen.
pub(crate) struct BernoulliSampler {
    n_rows: u64,
    /// (1 − p) to the powers 1, 2, 4, …, while a draw can be that small.
    powers: Vec<f64>,
}

impl BernoulliSampler {
    pub fn new(n_rows: usize, probability: f64) -> Self {
        let powers = std::iter::successors(Some(1.0 - probability), |q| Some(q * q));
        let powers = powers.take(32).take_while(|&q| q >= f64::EPSILON / 2.0);
        Self {
            n_rows: n_rows as u64,
            powers: powers.collect(),
        }
    }

    /// The rows chosen, ascending.
    pub fn draw(&self, rng: &mut Rng) -> Vec<usize> {
        let mut rows = Vec::new();
        let mut row = self.gap(rng);
        while row < self.n_rows {
            rows.push(row as usize);
            row += 1 + self.gap(rng);
        }
        rows
    }

    /// A geometric draw without a logarithm, which platforms round differently.
    fn gap(&self, rng: &mut Rng) -> u64 {
        let (least, mut survival, mut gap) = (1.0 - rng.uniform(), 1.0, 0);
        for power in self.powers.iter().rev() {
            let longer = survival * power >= least;
            survival *= [1.0, *power][usize::from(longer)];
            gap = 2 * gap + u64::from(longer);
        }
        gap
    }
}
