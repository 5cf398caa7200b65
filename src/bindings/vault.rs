//! Checkpoints, receipts and undo.
