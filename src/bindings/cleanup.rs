//! The row `turn-cleanup`.
