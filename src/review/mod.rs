//! Decides whether a command runs, is asked about or is refused.
