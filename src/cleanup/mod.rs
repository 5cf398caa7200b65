//! Finds what an agent left behind at the end of a turn.
