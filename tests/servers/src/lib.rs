//! Real shared stores and mocks on loopback, and a proxy that makes the network to them slow or faulty.
//!
//! For tests and the benchmark only, so a server that cannot be started is a panic that says why.

mod mock;
mod proxy;
mod server;

pub use mock::{Bucket, Mock, Request, Response};
pub use proxy::{Fault, Proxy};
pub use server::{Kind, PASSWORD, Server};
