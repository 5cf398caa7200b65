//! The rows `fs-extra` and `brain-kit`.
