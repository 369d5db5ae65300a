//! The client's side of the socket.

mod client;
mod connection;
mod launch;

pub use client::{Client, unexpected_reply};
pub use connection::{Break, Connection};
