//! From config files and command lines to a resolved [`Server`].

mod server;

pub use server::{Flavor, HeadersHelper, OAuth, Policy, Program, Remote, Server, Target, Tls};
