//! The socket's side of the daemon: its life, its connections, and the projects that it keeps warm.

mod clients;
mod connection;
mod jobs;
mod life;
mod listen;
mod projects;
mod requests;
mod session;
mod state;
mod subscriber;
mod upkeep;

pub use life::run;
pub use state::Start;
