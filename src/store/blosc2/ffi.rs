//! Every call into C-Blosc2, and the codecs that it bundles.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::NonNull;
use std::sync::Once;

use blosc2_rs_sys as sys;

use super::chunk::{HEADER_BYTES, MAX_DICTIONARY_BYTES, has_blocks};
use super::config::{Codec, Config, Filter};
use super::description::ArrayDescription;
use super::filters::{BIT_SHUFFLE, BYTE_SHUFFLE, DELTA};
use crate::store::Cause;

// SAFETY: these are as in zstd.h and lz4.h, whose code is part of C-Blosc2's static library.
#[allow(unsafe_code)]
unsafe extern "C" {
    fn ZSTD_createDCtx() -> *mut c_void;
    fn ZSTD_freeDCtx(context: *mut c_void) -> usize;
    fn ZSTD_decompress_usingDict(
        context: *mut c_void,
        out: *mut u8,
        room: usize,
        stream: *const u8,
        length: usize,
        dictionary: *const u8,
        dictionary_length: usize,
    ) -> usize;
    fn LZ4_decompress_safe_usingDict(
        stream: *const u8,
        out: *mut u8,
        length: c_int,
        room: c_int,
        dictionary: *const u8,
        dictionary_length: c_int,
    ) -> c_int;
}

pub(super) fn codec_id(codec: Codec) -> u8 {
    match codec {
        Codec::BloscLz => 0,
        Codec::Lz4 => 1,
        Codec::Lz4Hc => 2,
        Codec::Zlib => 4,
        Codec::Zstd => 5,
    }
}

/// The six slots for filters, with these in the last of them.
pub(super) fn filter_ids(filters: &[Filter]) -> [u8; 6] {
    let mut ids = [0; 6];
    for (id, filter) in ids.iter_mut().rev().zip(filters.iter().rev()) {
        *id = match filter {
            Filter::Delta => DELTA,
            Filter::ByteShuffle => BYTE_SHUFFLE,
            Filter::BitShuffle => BIT_SHUFFLE,
        };
    }
    ids
}

#[allow(unsafe_code)]
fn initialise() {
    static ONCE: Once = Once::new();
    // SAFETY: it runs once, before any other call. The empty shuffle makes the library choose its
    // vector code now, which it would otherwise do on many threads at once.
    ONCE.call_once(|| unsafe {
        sys::blosc2_init();
        sys::blosc2_unshuffle(1, 0, [0_u8].as_ptr().cast(), [0_u8].as_mut_ptr().cast());
    });
}

/// A length as the library takes it. The module's limits keep every one far below 2 GiB.
fn int(length: usize) -> c_int {
    c_int::try_from(length).expect("a piece is within the limits")
}

/// A count that the library returned, or the error that it stands for.
#[allow(unsafe_code)]
fn checked(status: c_int) -> Result<usize, Cause> {
    usize::try_from(status).map_err(|_| {
        // SAFETY: every status has a static string.
        let reason = unsafe { CStr::from_ptr(sys::blosc2_error_string(status)) };
        Cause::Contents(format!("Blosc2 failed: {}", reason.to_string_lossy()))
    })
}

fn allocated<T>(pointer: *mut T) -> Result<NonNull<T>, Cause> {
    NonNull::new(pointer).ok_or_else(|| Cause::contents("Blosc2 could not make a context"))
}

/// Compresses chunks, sharing the blocks of each among its own threads.
pub(super) struct Compressor {
    plain: NonNull<sys::blosc2_context>,
    with_dictionary: Option<NonNull<sys::blosc2_context>>,
    block_bytes: usize,
    out: Vec<u8>,
}

#[allow(unsafe_code)]
impl Compressor {
    pub fn new(config: &Config, width: usize, block_bytes: usize) -> Result<Self, Cause> {
        initialise();
        // SAFETY: the parameters are checked numbers, and the defaults' null pointers.
        let context = |dictionary: bool| unsafe {
            allocated(sys::blosc2_create_cctx(sys::blosc2_cparams {
                compcode: codec_id(config.codec),
                clevel: config.level,
                use_dict: dictionary.into(),
                typesize: int(width),
                nthreads: config.thread_count().try_into().unwrap_or(i16::MAX),
                blocksize: int(block_bytes),
                filters: filter_ids(&config.filters),
                ..sys::blosc2_get_blosc2_cparams_defaults()
            }))
        };
        let mut compressor = Self {
            plain: context(false)?,
            with_dictionary: None,
            block_bytes,
            out: Vec::new(),
        };
        compressor.with_dictionary = config.dictionary.then(|| context(true)).transpose()?;
        Ok(compressor)
    }

    pub fn compress(&mut self, bytes: &[u8]) -> Result<&[u8], Cause> {
        let room = bytes.len() + HEADER_BYTES;
        // The library writes the blocks' offsets and the dictionary before it looks at the room.
        let unchecked = 4 * bytes.len().div_ceil(self.block_bytes) + 4 + MAX_DICTIONARY_BYTES;
        self.out.resize(room + unchecked, 0);
        // SAFETY: the context is live and not shared, and both buffers are as long as is said.
        let run = |context: NonNull<_>, out: &mut [u8]| unsafe {
            let (from, to) = (bytes.as_ptr().cast(), out.as_mut_ptr().cast());
            sys::blosc2_compress_ctx(context.as_ptr(), from, int(bytes.len()), to, int(room))
        };
        let trained = self
            .with_dictionary
            .map(|context| run(context, &mut self.out));
        let status = match trained {
            // A chunk with no blocks would claim a dictionary that it lacks, and be unreadable.
            Some(length @ 1..) if has_blocks(&self.out) => length,
            _ => run(self.plain, &mut self.out),
        };
        Ok(&self.out[..checked(status)?])
    }
}

#[allow(unsafe_code)]
impl Drop for Compressor {
    fn drop(&mut self) {
        for context in self.with_dictionary.into_iter().chain([self.plain]) {
            // SAFETY: each is live, and is freed only here.
            unsafe { sys::blosc2_free_ctx(context.as_ptr()) };
        }
    }
}

/// Expands the chunks that `BlockDecoder` makes.
pub(super) struct Decompressor {
    context: NonNull<sys::blosc2_context>,
    /// An empty super-chunk, from which ZFP learns the shape of a block.
    parent: NonNull<sys::blosc2_schunk>,
}

#[allow(unsafe_code)]
impl Decompressor {
    pub fn new(description: &ArrayDescription) -> Result<Self, Cause> {
        initialise();
        let mut metalayer = description.to_bytes();
        // SAFETY: the super-chunk is new and ours, copies the metalayer, and outlives the context.
        unsafe {
            let mut storage = sys::blosc2_get_blosc2_storage_defaults();
            let parent = allocated(sys::blosc2_schunk_new(&raw mut storage))?;
            let parent = scopeguard::guard(parent, |parent| {
                _ = sys::blosc2_schunk_free(parent.as_ptr())
            });
            (*parent.as_ptr()).typesize = int(description.item_bytes);
            let (bytes, length) = (metalayer.as_mut_ptr(), int(metalayer.len()));
            checked(sys::blosc2_meta_add(
                parent.as_ptr(),
                c"b2nd".as_ptr(),
                bytes,
                length,
            ))?;
            let context = allocated(sys::blosc2_create_dctx(sys::blosc2_dparams {
                schunk: parent.as_ptr().cast(),
                ..sys::blosc2_get_blosc2_dparams_defaults()
            }))?;
            let parent = scopeguard::ScopeGuard::into_inner(parent);
            Ok(Self { context, parent })
        }
    }

    /// Whether `chunk` filled `out`.
    pub fn decompress(&mut self, chunk: &[u8], out: &mut [u8]) -> bool {
        let (context, length) = (self.context.as_ptr(), int(out.len()));
        let (from, to) = (chunk.as_ptr().cast(), out.as_mut_ptr().cast());
        // SAFETY: the buffers are as long as is said. `BlockDecoder` wrote the chunk's header, and made
        // the checks and the margins that NDLZ and ZFP need; the other codecs keep to their bounds.
        unsafe { sys::blosc2_decompress_ctx(context, from, int(chunk.len()), to, length) == length }
    }
}

#[allow(unsafe_code)]
impl Drop for Decompressor {
    fn drop(&mut self) {
        // SAFETY: both are live, and are freed only here.
        unsafe {
            sys::blosc2_free_ctx(self.context.as_ptr());
            sys::blosc2_schunk_free(self.parent.as_ptr());
        }
    }
}

/// Whether a zstd stream filled `out`.
#[allow(unsafe_code)]
pub(super) fn zstd_with(dictionary: &[u8], stream: &[u8], out: &mut [u8]) -> bool {
    // SAFETY: the context is used only if it was made, and each buffer comes with its own length.
    unsafe {
        let context = ZSTD_createDCtx();
        let (to, room, from) = (out.as_mut_ptr(), out.len(), stream.as_ptr());
        let (words, count) = (dictionary.as_ptr(), dictionary.len());
        let filled = !context.is_null()
            && ZSTD_decompress_usingDict(context, to, room, from, stream.len(), words, count)
                == room;
        ZSTD_freeDCtx(context);
        filled
    }
}

/// Whether an LZ4 stream filled `out`.
#[allow(unsafe_code)]
pub(super) fn lz4_with(dictionary: &[u8], stream: &[u8], out: &mut [u8]) -> bool {
    let (from, length, room) = (stream.as_ptr(), int(stream.len()), int(out.len()));
    let (words, count) = (dictionary.as_ptr(), int(dictionary.len()));
    // SAFETY: each buffer comes with its own length.
    unsafe {
        LZ4_decompress_safe_usingDict(from, out.as_mut_ptr(), length, room, words, count) == room
    }
}

type Unshuffle = unsafe extern "C" fn(i32, i32, *const c_void, *mut c_void) -> i32;

pub(super) fn unshuffle_bytes(width: usize, from: &[u8], to: &mut [u8]) -> Result<(), Cause> {
    unshuffle(sys::blosc2_unshuffle, width, from, to)
}

pub(super) fn unshuffle_bits(width: usize, from: &[u8], to: &mut [u8]) -> Result<(), Cause> {
    unshuffle(sys::blosc2_bitunshuffle, width, from, to)
}

#[allow(unsafe_code)]
fn unshuffle(undo: Unshuffle, width: usize, from: &[u8], to: &mut [u8]) -> Result<(), Cause> {
    assert!(width > 0 && from.len() == to.len());
    initialise();
    // SAFETY: it reads and writes just that length, and divides by the width.
    let status = unsafe {
        undo(
            int(width),
            int(to.len()),
            from.as_ptr().cast(),
            to.as_mut_ptr().cast(),
        )
    };
    checked(status).map(drop)
}
