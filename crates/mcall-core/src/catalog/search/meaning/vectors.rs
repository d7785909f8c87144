//! Each text's vector, kept on disk so that a tool is encoded once. The file only grows, so an interrupted run resumes.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::Progress;
use crate::{Result, storage};

/// How many texts are encoded between two writes and two reports of progress.
const BATCH: usize = 32;
/// The file starts anew once it has this many vectors that the search does not need.
const MOST_SPARE: usize = 50_000;
/// The length of a [`storage::fingerprint`], which each record starts with.
const KEY: usize = 32;

/// The vector of each text.
pub fn of_texts(
    path: &Path,
    width: usize,
    texts: &[String],
    encode: impl Fn(&str) -> Vec<f32> + Sync,
    progress: Progress,
) -> Result<Vec<Vec<f32>>> {
    let unwritable = |error| storage::file_error("write", path, &error);
    let (mut file, mut known) = open(path, width, texts.len()).map_err(unwritable)?;
    let keys: Vec<Vec<u8>> = texts.iter().map(|text| storage::fingerprint(text).into_bytes()).collect();
    let mut seen = HashSet::new();
    let missing: Vec<_> =
        keys.iter().zip(texts).filter(|(key, _)| !known.contains_key(*key) && seen.insert(*key)).collect();
    for (done, batch) in (0..).step_by(BATCH).zip(missing.chunks(BATCH)) {
        progress("reading tools for search by meaning", done, missing.len())?;
        let mut records = Vec::new();
        for ((key, _), vector) in batch.iter().zip(in_parallel(batch, |(_, text)| encode(text))) {
            records.extend(key.iter().copied().chain(vector.iter().flat_map(|value| value.to_le_bytes())));
            known.insert(key.to_vec(), vector);
        }
        file.write_all(&records).map_err(unwritable)?;
    }
    Ok(keys.iter().map(|key| known[key].clone()).collect())
}

type Known = HashMap<Vec<u8>, Vec<f32>>;

/// The file, locked so that two searches do not encode the same tools, and what it holds.
fn open(path: &Path, width: usize, needed: usize) -> io::Result<(File, Known)> {
    storage::open_lock(path)?;
    let mut file = File::options().read(true).write(true).open(path)?;
    file.lock()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let record = KEY + width * size_of::<f32>();
    let whole =
        Some(bytes.len() / record).filter(|&count| count <= needed + MOST_SPARE).unwrap_or(0) * record;
    if whole < bytes.len() {
        file.set_len(whole as u64)?;
        io::Seek::seek(&mut file, io::SeekFrom::End(0))?;
    }
    let vector = |bytes: &[u8]| bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
    let records =
        bytes[..whole].chunks(record).map(|record| (record[..KEY].to_vec(), vector(&record[KEY..])));
    Ok((file, records.collect()))
}

fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let share = items.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    let work_on = |part: &[T]| part.iter().map(&work).collect::<Vec<_>>();
    std::thread::scope(|scope| {
        let workers: Vec<_> = items.chunks(share).map(|part| scope.spawn(move || work_on(part))).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("encoding does not panic")).collect()
    })
}
