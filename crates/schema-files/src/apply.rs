//! Parses batches on all cores, and applies them in order.

use ddl::{Batch, Loader, SetOptions};

use rayon::prelude::*;

use crate::outline::Entry;

/// The most text whose syntax trees are in memory at once. The tree of a table is over ten times its text.
const BYTES_AT_ONCE: usize = 512 << 10;

pub(crate) enum Step {
    Start(SetOptions),
    Run(Batch),
}

pub(crate) fn in_parallel<'a, T: Sync, R: Send>(
    items: &'a [T],
    work: impl Fn(&'a T) -> R + Send + Sync,
) -> Vec<R> {
    items.par_iter().map(work).collect()
}

/// Applies the steps, and returns an entry for each batch. A batch's text is freed soon after it is applied.
pub(crate) fn run(
    loader: &mut Loader,
    steps: Vec<Step>,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Vec<Entry> {
    let (mut entries, total) = (Vec::new(), steps.len());
    let mut steps = steps.into_iter().peekable();
    while steps.peek().is_some() {
        let (mut window, mut bytes) = (Vec::new(), 0);
        while let Some(step) = steps.next_if(|_| bytes < BYTES_AT_ONCE) {
            bytes += step.batch().map_or(0, |batch| batch.text.len());
            window.push(step);
        }
        let parsed = in_parallel(&window, |step| {
            let (batch, parsed) = step.batch().map(|batch| (batch, batch.parse()))?;
            Some((Entry::of(batch, &parsed), parsed))
        });
        for (step, parsed) in window.iter().zip(parsed) {
            if let Step::Start(options) = step {
                loader.start_script(*options);
            }
            if let Some((entry, parsed)) = parsed {
                loader.run(&parsed);
                entries.push(Entry { after: loader.mode(), ..entry });
            }
        }
        progress(total - steps.len(), total);
    }
    entries
}

impl Step {
    fn batch(&self) -> Option<&Batch> {
        if let Self::Run(batch) = self { Some(batch) } else { None }
    }
}
