//! The row `destructive-command-review`.
