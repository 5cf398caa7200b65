//! The file tools.

pub mod brain;
mod failure;
mod folder;
pub mod fsx;
mod keeping;
mod tool;
mod verify;

use base::sandbox::{Mode, Sandbox, resolve};
pub use keeping::ToolContext;
pub use tool::Tool;
