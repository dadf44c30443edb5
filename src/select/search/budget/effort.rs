//! How much work a round may do. A cheap round offers the full number of candidates, and a costlier
//! one gradually fewer, so that the running time does not jump at any size.
//!
//! Costs are counted in exact distances between rows of 16 columns. They depend on the shape of the
//! problem alone, and so does the result.

use super::problem::Problem;

/// A probe lists the candidates that are no farther than this many members.
pub(super) const DEPTH: usize = 8;
/// A round aims at this many links, or more if a member would get too few candidates.
const LINKS: usize = 1_200_000;
/// A round stops taking candidates at this many links, of 8 bytes each.
const MAX_LINKS: usize = 3_400_000;
/// The cost up to which a round is cheap.
const CHEAP: usize = 30_000_000;
/// Shortlisting for one probe takes as long as a scan of so many rows, plus this fixed cost.
const SHORTLIST: (usize, f64) = (300, 1000.0);
/// Columns beyond this many add no cost, since such wide rows are often sparse.
const WIDEST: usize = 1024;
/// However costly a thorough round is, it offers so many candidates around each member.
const FEWEST_EACH: usize = 4;
/// A round is worth running if it gains this share of the best possible value for each [`CHEAP`] of
/// its cost beyond the first. The second number caps that share.
const WORTHWHILE: (f64, f64) = (0.001, 0.002);
/// The most rounds that the same candidates serve while recall is restored.
const MOST_USES: usize = 3;

/// The plan of one round.
pub(super) struct Effort {
    /// The candidates that are offered around each member.
    pub each: usize,
    /// Whether every probe is measured against every candidate. If not, the engine shortlists them.
    pub scans: bool,
    /// The most links that a scan may give the candidates.
    pub max_links: usize,
    /// How many candidates a cheap round would offer for each one that this does.
    thinning: f64,
    /// The round's cost, in units of [`CHEAP`].
    load: f64,
}

impl Effort {
    /// For so many members beside the fixed rows. Candidates are fewer unless `thorough`.
    pub fn new(problem: &Problem<'_>, n_members: usize, thorough: bool) -> Self {
        let (probes, points) = (&problem.probes, problem.engine.points());
        let (n_rows, n_members) = (points.len(), (n_members + problem.fixed.len()).max(1));
        let share = if thorough { 1 } else { 3 };
        let links_each = probes.len() * DEPTH.min(n_members);
        let least = if probes.are_rows() { 12 } else { 4 };
        let full = ((LINKS / links_each).max(least) / share).min(MAX_LINKS / links_each);
        let mut each = full;

        let pair = (points.width().min(WIDEST) + 16) as f64 / 32.0;
        let break_even = SHORTLIST.0 + (SHORTLIST.1 / pair) as usize;
        let scanned = break_even.max((CHEAP as f64 / pair) as usize / n_rows);
        if n_rows > scanned {
            let fitting = (scanned / n_members).saturating_sub(1);
            each = each.min(fitting.max(if thorough { FEWEST_EACH } else { 0 }));
        }
        let offered = n_rows.min(n_members * (1 + each));
        Self {
            each,
            scans: offered <= scanned,
            max_links: (3 * each * DEPTH * probes.len()).min(MAX_LINKS),
            thinning: full.max(1) as f64 / each.max(1) as f64,
            load: (n_rows * offered.min(scanned)) as f64 * pair / CHEAP as f64,
        }
    }

    /// How many such rounds may stand in for so many cheap ones.
    pub fn rounds(&self, cheap: usize) -> usize {
        (cheap as f64 * self.thinning).ceil() as usize
    }

    /// The least gain for which such a round is worth running, where no rule could get more than
    /// `best`.
    pub fn worthwhile(&self, best: i64) -> i64 {
        let share = (WORTHWHILE.0 * (self.load - 1.0)).clamp(0.0, WORTHWHILE.1);
        (share * best as f64) as i64
    }

    /// How many rounds the same candidates serve while recall is restored.
    pub fn uses(&self) -> usize {
        ((2.0 * self.load - 1.0).ceil() as usize).clamp(1, MOST_USES)
    }
}
