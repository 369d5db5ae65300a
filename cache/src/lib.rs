//! The store, its bundles and its remote tier.
