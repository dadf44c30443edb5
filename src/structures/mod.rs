//! What several methods share.
