//! Reads back what was written.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek};

const CHUNK: usize = 256 << 10;

/// Fails unless `file` holds exactly what `expected` yields.
fn read_back(mut file: &File, mut expected: impl BufRead) -> io::Result<()> {
    file.rewind()?;
    let mut actual = BufReader::with_capacity(CHUNK, file);
    loop {
        let found = actual.fill_buf()?;
        let wanted = expected.fill_buf()?;
        let common = found.len().min(wanted.len());
        if found[..common] != wanted[..common] || (common == 0 && found.len() != wanted.len()) {
            return Err(io::Error::new(ErrorKind::InvalidData, text!(files::unverified)));
        }
        if common == 0 {
            return Ok(());
        }
        actual.consume(common);
        expected.consume(common);
    }
}

/// Makes `file` hold exactly what `source` yields, on the disk itself, and checks that it does. Nothing is cut off
/// before the end, so that putting old content back never needs new space.
fn fill<R: BufRead>(mut file: &File, source: impl Fn() -> io::Result<R>) -> io::Result<()> {
    file.rewind()?;
    let mut content = source()?;
    let mut length = 0;
    while let chunk @ [_, ..] = content.fill_buf()? {
        let taken = chunk.len();
        io::Write::write_all(&mut file, chunk)?;
        content.consume(taken);
        length += taken as u64;
    }
    file.set_len(length)?;
    file.sync_all()?;
    read_back(file, source()?)
}

/// Writes, syncs and reads back content from memory.
pub fn fill_with(file: &File, [first, second, third]: [&[u8]; 3]) -> io::Result<()> {
    fill(file, || Ok(first.chain(second).chain(third)))
}

/// Writes, syncs and reads back the content of another file.
pub fn fill_from(file: &File, source: &File) -> io::Result<()> {
    fill(file, || {
        let mut source = source;
        source.rewind()?;
        Ok(BufReader::with_capacity(CHUNK, source))
    })
}
