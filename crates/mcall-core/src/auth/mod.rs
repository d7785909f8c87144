//! OAuth logins and the store that keeps them.
//!
//! [`Login`] gives a transport its token; [`Attempt`] is a login that needs a person. Discovery, the choice
//! of scopes, registration and PKCE are rmcp's. Requests to the token endpoint are ours: rmcp's forget the
//! resource between processes, and report an outage and a refusal alike.

mod account;
mod assertion;
mod discovery;
mod http;
mod keyring;
mod login;
mod record;
mod renewal;
mod store;
mod token;

pub use account::{Status, status};
pub use login::Login;
