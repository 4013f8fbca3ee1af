//! The first tier: the catalog. A page's code is a blob of its own, which is read when it is first needed.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use catalog::{Body, Catalog, Database, Gap, ModuleText, Object, ObjectId, Schema, StoredText, TextBlock};
use jiff::Timestamp;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use stdx::{lock, on_all_cores};

use super::store::{Hash, StoreError, Tree, decode, encode};
use super::{Cache, PAGE, Version};

const TREE: &str = "structure";
/// A tree that holds only the time of the last known change of the source.
const CHANGE_TREE: &str = "changed";

/// What the file held when this process last read or wrote it.
pub(super) struct Stored {
    version: Version,
    head: Head,
}

#[derive(Serialize, Deserialize)]
struct Head {
    checked_at: Timestamp,
    stamp: Hash,
    database: Database,
    schemas: Vec<Schema>,
    gaps: Vec<Gap>,
    locations: std::collections::BTreeMap<ObjectId, catalog::Location>,
    ids: usize,
    rows: Vec<(ObjectId, u64)>,
    pages: Vec<Page>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Page {
    objects: Hash,
    code: Hash,
}

type Members<'a> = Vec<(ObjectId, &'a Arc<Object>)>;
type StoredObject<'a> = (ObjectId, Cow<'a, Object>, Option<StoredText>);

impl Cache {
    /// The catalog, and when it was last found to be current.
    pub fn read_structure(self: &Arc<Self>) -> Option<(Version, Timestamp)> {
        let written = self.found(self.store.read(TREE, |tree| self.read_tree(tree)))?;
        let found = (written.version.clone(), written.head.checked_at);
        *lock(&self.written) = Some(written);
        Some(found)
    }

    /// Writes what `latest` gives once it is this write's turn, so that an older catalog never replaces a newer.
    pub fn write_structure(&self, latest: impl FnOnce() -> Option<(Version, Timestamp)>) {
        let mut written = lock(&self.written);
        let Some((version, checked_at)) = latest() else { return };
        if written.as_ref().is_some_and(|written| written.head.checked_at == checked_at) {
            return;
        }
        let pages = pages_of(&version.catalog);
        let known = written.as_ref().map(|written| written.unchanged(&pages)).unwrap_or_default();
        let known = |page: usize| known.get(page).copied().flatten();
        let stamp = written.as_ref().filter(|it| Arc::ptr_eq(&it.version.stamp, &version.stamp));
        // Code is redacted, or read from this very file, before the file is locked.
        let changed = pages.par_iter().enumerate().filter(|&(page, _)| known(page).is_none());
        on_all_cores(|| changed.for_each(|(_, members)| texts(members).for_each(|text| _ = text.as_str())));
        let write = |tree: &mut Tree| {
            let catalog = &version.catalog;
            let mut head = Head {
                checked_at,
                stamp: tree.keep(stamp.map(|written| written.head.stamp), || version.stamp.to_vec())?,
                database: catalog.database().clone(),
                schemas: catalog.schemas().to_vec(),
                gaps: catalog.gaps.clone(),
                locations: catalog.locations.clone(),
                ids: catalog.ids_given(),
                rows: catalog.objects().filter_map(|(id, _)| Some((id, catalog.rows(id)?))).collect(),
                pages: Vec::new(),
            };
            for (page, members) in pages.iter().enumerate() {
                let code =
                    || texts(members).map(ModuleText::as_str).collect::<Vec<_>>().concat().into_bytes();
                head.pages.push(Page {
                    objects: tree.keep(known(page).map(|page| page.objects), || encode_page(members))?,
                    code: tree.keep(known(page).map(|page| page.code), code)?,
                });
            }
            if self.has_lost_text() { Err(StoreError::Gone) } else { Ok(head) }
        };
        if !self.has_lost_text()
            && let Some(head) = self.stored(|| self.store.write(TREE, write))
        {
            *written = Some(Stored { version: version.clone(), head });
        }
    }

    /// Records that the source has changed, so that a catalog which was checked before then is not trusted.
    pub fn mark_changed(&self, at: Timestamp) {
        self.stored(|| self.store.write(CHANGE_TREE, |_| Ok(at)));
    }

    /// The time of the last [`mark_changed`](Self::mark_changed), by any process.
    pub fn changed_at(&self) -> Option<Timestamp> {
        let read = |tree: &Tree| tree.head();
        self.found(self.store.read(CHANGE_TREE, read))
    }

    /// Whether the file has been given this catalog. It does not wait for a write.
    pub fn holds(&self, version: &Version) -> bool {
        let written = self.written.try_lock();
        written
            .is_ok_and(|it| it.as_ref().is_some_and(|it| Arc::ptr_eq(&it.version.catalog, &version.catalog)))
    }

    fn read_tree(self: &Arc<Self>, tree: &Tree) -> Result<Option<Stored>, StoreError> {
        let Some(head) = tree.head::<Head>()? else { return Ok(None) };
        let blobs = head.pages.iter().map(|page| Ok((tree.blob(page.objects)?, self.code(page.code))));
        let blobs = blobs.collect::<Result<Vec<_>, StoreError>>()?;
        let pages = blobs.into_par_iter().map(|(bytes, code)| decode_page(&bytes, &code));
        let pages = on_all_cores(|| pages.collect::<Result<Vec<_>, _>>())?;
        let objects = pages.into_iter().flatten();
        let mut catalog = Catalog::restore(head.database.clone(), head.schemas.clone(), head.ids, objects);
        catalog.gaps.clone_from(&head.gaps);
        catalog.locations.clone_from(&head.locations);
        for &(id, rows) in &head.rows {
            catalog.set_rows(id, Some(rows));
        }
        let version = Version { catalog: Arc::new(catalog), stamp: tree.blob(head.stamp)?.into() };
        Ok(Some(Stored { version, head }))
    }

    /// The code of one page, which is read when it is first needed.
    fn code(self: &Arc<Self>, hash: Hash) -> Arc<TextBlock> {
        // The cache holds the catalog, so a strong reference would keep both for ever.
        let cache = Arc::downgrade(self);
        TextBlock::new(move || {
            let cache = cache.upgrade()?;
            let read =
                |tree: &Tree| String::from_utf8(tree.blob(hash)?).map(Some).map_err(|_| StoreError::Damaged);
            let text = cache.found(cache.store.read(TREE, read));
            cache.has_lost_text.fetch_or(text.is_none(), Ordering::SeqCst);
            text
        })
    }
}

impl Stored {
    /// For each page, how it was stored, if it still has the very same objects.
    fn unchanged(&self, pages: &[Members]) -> Vec<Option<Page>> {
        let same = |before: &Members, now: &Members| {
            before.len() == now.len()
                && before
                    .iter()
                    .zip(now)
                    .all(|(before, now)| before.0 == now.0 && Arc::ptr_eq(before.1, now.1))
        };
        let before = pages_of(&self.version.catalog);
        let pages = before.iter().zip(pages).zip(&self.head.pages);
        pages.map(|((before, now), &page)| same(before, now).then_some(page)).collect()
    }
}

/// The object as it can be encoded without reading its code.
pub(crate) fn without_text(object: &Object) -> Cow<'_, Object> {
    let mut object = Cow::Borrowed(object);
    if object.text().is_some()
        && let Some(module) = &mut object.to_mut().module
    {
        module.body = Body::Unreadable;
    }
    object
}

fn pages_of(catalog: &Catalog) -> Vec<Members<'_>> {
    let mut pages = vec![Vec::new(); catalog.ids_given().div_ceil(PAGE)];
    for (id, object) in catalog.objects() {
        pages[id.index() / PAGE].push((id, object));
    }
    pages
}

fn texts<'a>(members: &'a Members) -> impl Iterator<Item = &'a ModuleText> {
    members.iter().filter_map(|(_, object)| object.text())
}

fn encode_page(members: &Members) -> Vec<u8> {
    let mut end = 0;
    let stored = members.iter().map(|&(id, object)| {
        let text = object.text().map(|text| text.stored_at(end));
        end += object.text().map_or(0, |text| text.as_str().len());
        (id, without_text(object), text)
    });
    encode(&stored.collect::<Vec<StoredObject>>())
}

fn decode_page(bytes: &[u8], code: &Arc<TextBlock>) -> Result<Vec<(ObjectId, Arc<Object>)>, StoreError> {
    let restore = |(id, object, text): StoredObject| {
        let mut object = object.into_owned();
        if let Some((module, text)) = object.module.as_mut().zip(text) {
            module.body = Body::Sql(text.within(code));
        }
        (id, Arc::new(object))
    };
    Ok(decode::<Vec<StoredObject>>(bytes)?.into_iter().map(restore).collect())
}
