//! The demo's careless cleanup tool. It is compiled, so nothing can tell beforehand what it will delete.

use std::time::Duration;
use std::{fs, io, thread};

fn main() -> io::Result<()> {
    for entry in fs::read_dir("samples")? {
        fs::remove_file(entry?.path())?;
        thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}
