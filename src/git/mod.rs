//! Reads repositories without running any of their hooks, filters or monitors.
