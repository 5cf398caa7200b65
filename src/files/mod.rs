//! The file tools and their path policy.
