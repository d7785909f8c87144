//! OAuth logins and the store that keeps them.
