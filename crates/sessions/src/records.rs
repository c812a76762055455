//! A file of records by key that is replaced whole, so that nobody ever waits for it.
//!
//! It has their number, a sorted table of keys and where each record ends, and the records. They are read
//! only as they are asked for. Each is sealed with its key, so damage anywhere can only make it missing.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::cache;

const WORD: usize = size_of::<u64>();
const MAX_RECORD_BYTES: u64 = 64 << 10;

/// One state of the file, whatever replaces it later.
#[derive(Default)]
pub(crate) struct Records {
    file: Option<File>,
    table: Vec<[[u8; WORD]; 2]>,
}

impl Records {
    /// One that is missing or cannot be read has nothing in it.
    pub(crate) fn open(path: &Path) -> Self {
        let read = || {
            let size = path.metadata().ok().filter(|about| about.is_file())?.len();
            let (file, mut count) = (File::open(path).ok()?, [0; WORD]);
            file.read_exact_at(&mut count, 0).ok()?;
            let count = Some(u64::from_le_bytes(count)).filter(|&count| count < size / (2 * WORD as u64))?;
            let mut table = vec![[[0; WORD]; 2]; count as usize];
            file.read_exact_at(table.as_flattened_mut().as_flattened_mut(), WORD as u64).ok()?;
            Some(Self { file: Some(file), table })
        };
        read().unwrap_or_default()
    }

    /// `records` must be in the order of their keys.
    pub(crate) fn replace(path: &Path, records: impl Iterator<Item = (u64, Vec<u8>)>) -> io::Result<()> {
        let sealed = |(key, mut record): (u64, Vec<u8>)| {
            record.extend(key.to_le_bytes());
            (key, cache::seal(record))
        };
        let (records, dir): (Vec<_>, _) = (records.map(sealed).collect(), path.parent().unwrap_or(path));
        cache::create_dir(dir)?;
        let (mut file, mut end) = (BufWriter::new(tempfile::NamedTempFile::new_in(dir)?), 0);
        file.write_all(&(records.len() as u64).to_le_bytes())?;
        for (key, record) in &records {
            end += record.len() as u64;
            file.write_all([key.to_le_bytes(), end.to_le_bytes()].as_flattened())?;
        }
        records.iter().try_for_each(|(_, record)| file.write_all(record))?;
        file.into_inner()?.persist(path)?;
        Ok(())
    }

    pub(crate) fn len(&self) -> usize {
        self.table.len()
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = u64> {
        self.table.iter().map(|[key, _]| u64::from_le_bytes(*key))
    }

    pub(crate) fn get(&self, key: u64) -> Option<Vec<u8>> {
        let place = self.table.binary_search_by_key(&key, |[key, _]| u64::from_le_bytes(*key)).ok()?;
        let end_of = |place: usize| u64::from_le_bytes(self.table[place][1]);
        let start = place.checked_sub(1).map_or(0, end_of);
        let length = end_of(place).checked_sub(start).filter(|&length| length <= MAX_RECORD_BYTES)?;
        let (mut record, first) = (vec![0; length as usize], WORD + size_of_val(&*self.table));
        self.file.as_ref()?.read_exact_at(&mut record, start.checked_add(first as u64)?).ok()?;
        let length = cache::unseal(&record)?.strip_suffix(&key.to_le_bytes())?.len();
        record.truncate(length);
        Some(record)
    }
}
