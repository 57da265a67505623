//! A cache that is bounded in bytes, for what never goes stale.

use std::hash::Hash;
use std::sync::Arc;

use quick_cache::sync::DefaultLifecycle;
use quick_cache::{OptionsBuilder, Weighter};

use super::error::{Error, Result};

pub struct Cache<K, V>(quick_cache::sync::Cache<K, Arc<V>, BytesOf<K, V>>);

struct BytesOf<K, V>(fn(&K, &V) -> usize);

impl<K, V> Clone for BytesOf<K, V> {
    fn clone(&self) -> Self {
        Self(self.0)
    }
}

impl<K, V> Weighter<K, Arc<V>> for BytesOf<K, V> {
    fn weight(&self, key: &K, value: &Arc<V>) -> u64 {
        (self.0)(key, value) as u64
    }
}

impl<K: Hash + Eq + Clone, V> Cache<K, V> {
    pub fn new(most_bytes: u64, bytes_of: fn(&K, &V) -> usize) -> Result<Self> {
        // One shard, so that a single large entry fits.
        let options = OptionsBuilder::new().shards(1).estimated_items_capacity(256).weight_capacity(most_bytes).build();
        let options = options.map_err(|error| Error::internal("making a cache", error))?;
        let lifecycle = DefaultLifecycle::default();
        Ok(Self(quick_cache::sync::Cache::with_options(options, BytesOf(bytes_of), Default::default(), lifecycle)))
    }

    /// Callers that want the same key wait for the first one's `make`.
    pub fn get_or_make(&self, key: &K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        self.0.get_or_insert_with(key, || make().map(Arc::new))
    }
}
