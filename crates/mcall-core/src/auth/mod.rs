//! OAuth logins and the store that keeps them.
//!
//! [`Login`] gives a transport its token; [`Manager`] logs in and out. Discovery, the choice
//! of scopes, registration and PKCE are rmcp's. Requests to the token endpoint are ours: rmcp's forget the
//! resource between processes, and report an outage and a refusal alike.

mod account;
mod assertion;
mod attempt;
mod callback;
mod discovery;
mod http;
mod keyring;
mod login;
mod manage;
mod record;
mod registration;
mod renewal;
mod store;
#[cfg(test)]
mod tests;
mod token;

pub use account::{Status, status};
pub use attempt::Attempt;
pub use callback::{Listener, Visit};
pub use login::Login;
pub use manage::Manager;
