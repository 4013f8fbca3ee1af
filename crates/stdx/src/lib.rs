//! Plumbing that several crates share, and that knows nothing of databases.

pub mod ascii;
mod paged_text;
pub mod private_files;
pub mod progress;
mod rate;
mod text;
mod xml;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

pub use crate::paged_text::PagedText;
pub use crate::rate::RateLimit;
pub use crate::text::{
    Encoding, ExactText, MAX_TEXT_BYTES, TextError, decode_text, read_text, read_text_lossy,
};
pub use crate::xml::xml_is_deeper_than;

/// What the parser needs at its deepest nesting.
const STACK_BYTES: usize = 8 << 20;

/// Runs work on the shared thread pool, whose stacks are deep enough to parse on. It blocks until the work is done.
pub fn on_all_cores<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static THREADS: LazyLock<ThreadPool> = LazyLock::new(|| {
        ThreadPoolBuilder::new()
            .stack_size(STACK_BYTES)
            .build()
            .expect("the system can start a thread for each core")
    });
    THREADS.install(work)
}

/// Locks a mutex, even a poisoned one. What our locks guard is valid between statements, so one call's panic need
/// not fail the next.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reads a boolean as people write one in a setting, a connection string, a header or an argument.
pub fn parse_bool(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}
