//! A TCP proxy between two loopback ports, with a fault that can be changed while it runs.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    None,
    /// Adds this to every round trip, a connection's handshake included. Throughput is not limited.
    Delayed(Duration),
    /// Accepts connections and never answers.
    Stalled,
    /// Passes this many more bytes of replies, and then drops every connection.
    KilledAfter(usize),
    /// Flips a bit near the end of each piece of a reply that is at least this long, which spares short headers.
    Damaged(usize),
}

pub struct Proxy {
    port: u16,
    fault: Arc<Mutex<Fault>>,
    stopped: Arc<AtomicBool>,
}

impl Proxy {
    pub fn start(server_port: u16, fault: Fault) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = listener.local_addr().unwrap().port();
        let proxy = Self { port, fault: Arc::new(Mutex::new(fault)), stopped: Arc::default() };
        let (fault, stopped) = (proxy.fault.clone(), proxy.stopped.clone());
        thread::spawn(move || {
            for client in listener.incoming().flatten().take_while(|_| !stopped.load(SeqCst)) {
                if let Ok(server) = TcpStream::connect((Ipv4Addr::LOCALHOST, server_port)) {
                    forward(client.try_clone().unwrap(), server.try_clone().unwrap(), fault.clone(), false);
                    forward(server, client, fault.clone(), true);
                }
            }
        });
        proxy
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// Applies to open connections too.
    pub fn set(&self, fault: Fault) {
        *self.fault.lock().unwrap() = fault;
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.set(Fault::KilledAfter(0));
        self.stopped.store(true, SeqCst);
        // Wakes the listener, so that it ends.
        let _ = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port));
    }
}

/// Copies one direction. Reading and writing have a thread each, so that delays overlap as on a real network.
fn forward(mut from: TcpStream, mut to: TcpStream, fault: Arc<Mutex<Fault>>, is_reply: bool) {
    let _ = to.set_nodelay(true);
    let (pieces, in_transit) = mpsc::channel::<(Instant, Vec<u8>)>();
    thread::spawn(move || {
        for (due, piece) in in_transit {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            if to.write_all(&piece).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Both);
    });
    let connected = Instant::now();
    thread::spawn(move || {
        let mut buffer = vec![0; 256 << 10];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            let (mut due, mut piece) = (Instant::now(), buffer[..count].to_vec());
            match &mut *fault.lock().unwrap() {
                Fault::Delayed(round_trip) => due = due.max(connected + *round_trip) + *round_trip / 2,
                Fault::Stalled => continue,
                Fault::KilledAfter(0) => break,
                Fault::KilledAfter(allowed) if is_reply => {
                    piece.truncate(*allowed);
                    *allowed -= piece.len();
                    if piece.len() < count {
                        let _ = pieces.send((due, piece));
                        break;
                    }
                }
                Fault::Damaged(shortest) if is_reply && count >= *shortest => piece[count.saturating_sub(8)] ^= 1,
                _ => {}
            }
            if pieces.send((due, piece)).is_err() {
                break;
            }
        }
    });
}
