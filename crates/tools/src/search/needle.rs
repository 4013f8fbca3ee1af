//! Finds literal text in any letter case.

use memchr::memmem::Finder;

/// A text to find in any letter case. It has a buffer, so each thread needs its own clone.
#[derive(Clone)]
pub(super) struct Needle {
    finder: Finder<'static>,
    is_ascii: bool,
    /// The text being searched, in lower case. Lowering it first is quicker than any search that ignores case.
    lower: Vec<u8>,
}

/// How much text is lowered at a time: little enough to stay in the processor's cache, and to stop soon after a
/// match.
const WINDOW_BYTES: usize = 4096;

impl Needle {
    pub(super) fn new(text: &str) -> Self {
        let finder = Finder::new(lowered(text).as_bytes()).into_owned();
        Self { finder, is_ascii: text.is_ascii(), lower: Vec::new() }
    }

    pub(super) fn is_in(&mut self, text: &str) -> bool {
        self.find(text).is_some()
    }

    /// Returns the offset of the first match. It is approximate after a letter whose two cases differ in length.
    pub(super) fn find(&mut self, text: &str) -> Option<usize> {
        if !self.is_ascii {
            return if text.is_ascii() { None } else { self.finder.find(lowered(text).as_bytes()) };
        }
        let overlap = self.finder.needle().len() - 1;
        (0..text.len().saturating_sub(overlap)).step_by(WINDOW_BYTES).find_map(|start| {
            let window = &text.as_bytes()[start..text.len().min(start + WINDOW_BYTES + overlap)];
            stdx::ascii::lower_into(window, &mut self.lower);
            Some(start + self.finder.find(&self.lower)?)
        })
    }
}

/// Returns a text in lower case. Greek's final sigma becomes the usual one, since a match may end inside a word.
fn lowered(text: &str) -> String {
    text.chars().flat_map(char::to_lowercase).map(|c| if c == 'ς' { 'σ' } else { c }).collect()
}
