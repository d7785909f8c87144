//! Tool lists: their cache on disk, signatures and search.
