//! Logs that rotate and keep no secrets.
