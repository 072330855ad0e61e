//! A frame: a header, compressed chunks, an index of where each one is, and a trailer.
//!
//! A *sparse* frame is a folder, with a file for each chunk and one more for all the rest.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::MAX_CHUNKS;
use super::chunk::{Chunk, ZEROS, stored_length};
use super::config::{Codec, Config, Filter};
use super::description::ArrayDescription;
use super::ffi::Compressor;
use super::header::{EMPTY_TRAILER, FrameHeader, trailer};
use super::medium::{Medium, MediumSlice, open_file};
use super::stream::BlockDecoder;
use super::watch::Watch;
use crate::store::error::require;
use crate::store::{Cause, replace_file};

/// An entry of the index with this bit stands for a chunk of one value, named by its top byte.
const SPECIAL: u64 = 1 << 63;
const INDEX_BLOCK_BYTES: usize = 1 << 14;

pub(super) struct Frame {
    pub medium: Medium,
    /// There is one for a file, once that has its name.
    pub watch: Option<Watch>,
    folder: Option<PathBuf>,
    header: FrameHeader,
    /// Each chunk's offset after the header, or its file's number. A lone entry stands for all.
    index: Vec<u64>,
    /// What to write after the index, unless the frame is only read.
    trailer: Option<Vec<u8>>,
}

impl Frame {
    /// A frame of zeros, which is not whole until it is committed.
    pub fn new(medium: Medium, description: &ArrayDescription, config: &Config) -> Self {
        Self {
            medium,
            watch: None,
            folder: None,
            header: FrameHeader::new(description, config),
            index: vec![SPECIAL | u64::from(ZEROS) << 56; description.chunk_count()],
            trailer: Some(EMPTY_TRAILER.to_vec()),
        }
    }

    pub fn open(path: &Path, writable: bool) -> Result<(Self, ArrayDescription), Cause> {
        let (mut main, mut folder) = (path.to_owned(), None);
        if path.is_dir() {
            main.push("chunks.b2frame");
            require!(main.exists(), "it is a folder with no chunks.b2frame in it");
            folder = Some(std::path::absolute(path)?);
        }
        let file = open_file(&main, writable)?;
        let watch = Watch::new(file.clone(), writable)?;
        let (mut frame, description) = Self::read(Medium::File(file), folder, writable)?;
        frame.watch = Some(watch);
        Ok((frame, description))
    }

    pub fn read(
        medium: Medium,
        folder: Option<PathBuf>,
        writable: bool,
    ) -> Result<(Self, ArrayDescription), Cause> {
        let all = medium.window()?;
        let (header, description) = FrameHeader::read(&all)?;
        require!(
            header.sparse == folder.is_some(),
            "a sparse frame must be opened by its folder, and any other by its file"
        );
        let between = if header.sparse {
            0
        } else {
            header.stored_bytes
        };
        let rest = all.part(0, header.frame_bytes)?;
        let rest = rest.after(header.length() + between)?;
        let trailer = trailer(&rest)?;
        let index = rest.part(0, rest.length() - trailer.length())?;
        let index = read_index(index, &description, writable);
        let trailer = writable.then(|| trailer.read(0, trailer.length() as usize));
        let frame = Self {
            index: index.map_err(|cause| cause.within("its index"))?,
            trailer: trailer.transpose()?,
            medium,
            watch: None,
            folder,
            header,
        };
        Ok((frame, description))
    }

    pub fn stored_bytes(&self) -> u64 {
        self.header.stored_bytes
    }

    pub fn is_writable(&self) -> bool {
        self.trailer.is_some()
    }

    pub fn chunk(&self, number: usize, description: &ArrayDescription) -> Result<Chunk<'_>, Cause> {
        match self.index[number.min(self.index.len() - 1)] {
            entry @ SPECIAL.. => Chunk::special((entry >> 56) as u8 & 0x7f, description.item_bytes),
            entry => Chunk::open(self.window(entry)?, description.chunk_bytes()),
        }
    }

    /// The bytes that begin with the chunk whose entry in the index is `entry`.
    fn window(&self, entry: u64) -> Result<MediumSlice<'_>, Cause> {
        let Some(folder) = &self.folder else {
            let all = self.medium.window()?;
            let chunks = all.part(self.header.length(), self.header.stored_bytes)?;
            return chunks.after(entry);
        };
        let name = file_name(entry);
        MediumSlice::open(&folder.join(&name))
            .map_err(|error| Cause::Contents(format!("{name}: {error}")))
    }

    /// Replaces a chunk. One that outgrows its place goes at the end, and leaves a gap.
    pub fn put(&mut self, number: usize, chunk: &[u8]) -> Result<(), Cause> {
        self.watch.as_mut().map_or(Ok(()), Watch::begin_change)?;
        let (old, length) = (self.index[number], chunk.len() as u64);
        // A chunk whose length is damaged has no place that can be trusted.
        let place = (old < SPECIAL).then(|| stored_length(&self.window(old)?));
        let room = place.and_then(Result::ok).unwrap_or(0);
        let stored = &mut self.header.stored_bytes;
        if let Some(folder) = &self.folder {
            if old >= SPECIAL {
                let used = self.index.iter().filter(|&&entry| entry < SPECIAL);
                self.index[number] = used.max().map_or(0, |last| last + 1);
            }
            let path = folder.join(file_name(self.index[number]));
            replace_file(&path, |file| file.write_all(chunk))?;
            *stored = stored.saturating_sub(room) + length;
            return Ok(());
        }
        if length > room {
            self.index[number] = *stored;
            *stored += length;
        }
        let offset = self.header.length() + self.index[number];
        Ok(self.medium.write(offset, chunk)?)
    }

    /// Writes the index, the trailer and the header, which makes the frame whole again.
    pub fn commit(&mut self) -> Result<(), Cause> {
        // An empty slice puts no chunk.
        self.watch.as_mut().map_or(Ok(()), Watch::begin_change)?;
        let mut tail = Vec::new();
        if !self.index.is_empty() {
            let config = Config {
                codec: Codec::BloscLz,
                level: 5,
                filters: vec![Filter::ByteShuffle],
                threads: 1,
                ..Config::default()
            };
            let mut compressor = Compressor::new(&config, size_of::<u64>(), INDEX_BLOCK_BYTES)?;
            tail.extend(compressor.compress(bytemuck::cast_slice(&self.index))?);
        }
        tail.extend(self.trailer.iter().flatten());
        let header = &mut self.header;
        let start = header.length()
            + if header.sparse {
                0
            } else {
                header.stored_bytes
            };
        header.frame_bytes = start + tail.len() as u64;
        self.medium.write(start, &tail)?;
        self.medium.truncate(header.frame_bytes)?;
        self.medium.write(0, header.updated())?;
        Ok(self.watch.as_mut().map_or(Ok(()), Watch::end_change)?)
    }
}

fn file_name(entry: u64) -> String {
    format!("{entry:08X}.chunk")
}

fn read_index(
    window: MediumSlice,
    description: &ArrayDescription,
    writable: bool,
) -> Result<Vec<u64>, Cause> {
    let mut count = description.chunk_count();
    if count == 0 {
        return Ok(Vec::new());
    }
    let mut chunk = Chunk::open(window, count.saturating_mul(size_of::<u64>()))?;
    if !writable && matches!(&chunk, Chunk::Repeated(value) if value.len() == size_of::<u64>()) {
        count = 1;
    }
    require!(
        count <= MAX_CHUNKS,
        "{count} chunks are past the limit of {MAX_CHUNKS}"
    );
    let mut index = vec![0; count];
    let bytes = bytemuck::cast_slice_mut(&mut index);
    chunk.read(0, bytes, &mut BlockDecoder::new(description))?;
    Ok(index)
}
