#![no_main]

use shaderd_protocol::watch::{Event, Subscription};
use shaderd_protocol::{Reply, Request, frame};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let framed = [&(body.len() as u32).to_le_bytes(), body].concat();
    let _ = frame::read::<Request>(&mut &body[..], 1 << 20);
    let _ = frame::read::<Reply>(&mut &framed[..], 1 << 20);
    if let Ok(request) = frame::read::<Request>(&mut &framed[..], 1 << 20) {
        let mut again = Vec::new();
        frame::encode(&mut again, &request);
        frame::read::<Request>(&mut &again[..], u64::MAX).expect("what was read can be written and read again");
    }
    let _ = serde_json::from_slice::<Subscription>(body);
    let _ = Event::parse(&String::from_utf8_lossy(body));
});
