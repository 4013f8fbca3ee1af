//! Loops over every byte of a text. They are here because this crate is built for speed, so the compiler vectorizes
//! them, which it would not do in the crates that are built for size.

/// Returns whether all of a text is printable ASCII. An early exit would keep it from being vectorized.
#[inline(never)]
pub fn is_printable(text: &str) -> bool {
    text.bytes().fold(true, |all, byte| all & (b' '..=b'~').contains(&byte))
}

/// Replaces the content of `buffer` with the bytes, their ASCII letters in lower case.
#[inline(never)]
pub fn lower_into(bytes: &[u8], buffer: &mut Vec<u8>) {
    buffer.clear();
    buffer.extend(bytes.iter().map(u8::to_ascii_lowercase));
}
