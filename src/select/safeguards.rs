//! The shared step after every method.

use super::{Outcome, Selector, Task};
use crate::Result;

impl Task<'_> {
    /// Checks the settings, runs the method, and applies the safeguards.
    pub fn select(&self, selector: &dyn Selector) -> Result<Outcome> {
        selector.check()?;
        selector.run(self)
    }
}
