//! The file tools through their public entry points, on real throwaway trees.

mod anchors;
mod bytes;
mod fixture;
mod fsx;
mod moves;
mod policy;
mod undo;
mod write;
