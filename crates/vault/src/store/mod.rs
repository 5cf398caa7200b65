//! Folders of content, and writing to and reading from them. There is one for each volume in use, so that reflinks
//! and hard links work.

mod content;
mod folder;
mod writer;

pub use content::{Content, begins_as_sampled, hash_file, sample};
pub use folder::{Area, CONTENT_FOLDERS, STORE_PREFIX, Store, WORKING_FILE, children, known_stores};
pub use writer::{Terms, Writer};
