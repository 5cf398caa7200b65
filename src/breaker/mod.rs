//! Stops a command that is deleting files in bulk.
