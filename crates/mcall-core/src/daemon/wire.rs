//! Frames between a client and the engine. Both ends are the same build, so the format is free to change.
//!
//! A frame is two little-endian `u32` lengths, a postcard message, and a body. The body is a result's JSON,
//! kept apart so that a large one is never copied. An empty frame says that the engine is alive.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::engine::{Event, Reply};

pub const HEADER: usize = 8;
pub const PULSE: [u8; HEADER] = [0; HEADER];
/// How often a busy engine says that it is alive.
pub const PULSE_INTERVAL: Duration = Duration::from_secs(2);
/// Room for the largest message and the request around it.
pub const MAX_FRAME: usize = crate::transport::MAX_MESSAGE + (16 << 20);

/// Names one request of a client.
pub type Ticket = u64;

/// Generic, so that it is written from references and read into values.
#[derive(Serialize, Deserialize)]
pub enum ToEngine<C, R> {
    /// First, and only once.
    Hello(C),
    Request(Ticket, R),
    Cancel(Ticket),
}

/// Appends a frame, but for the bytes of its body.
pub fn encode(buffer: &mut Vec<u8>, message: &impl Serialize, body_length: usize) {
    let start = buffer.len();
    buffer.extend_from_slice(&PULSE);
    postcard::to_io(message, &mut *buffer).expect("messages are plain data");
    let lengths =
        [buffer.len() - start - HEADER, body_length].map(|length| u32::try_from(length).unwrap_or(u32::MAX));
    buffer[start..start + HEADER].copy_from_slice(lengths.map(u32::to_le_bytes).as_flattened());
}

/// The lengths of the message and of the body.
pub fn lengths(header: [u8; HEADER]) -> (usize, usize) {
    let lengths = u64::from_le_bytes(header);
    (lengths as u32 as usize, (lengths >> 32) as usize)
}

/// The part of an event that travels as the body.
pub fn body_of(event: &mut Event) -> Option<&mut String> {
    match event {
        Event::Done(Ok(Reply::Result(outcome))) => Some(&mut outcome.json),
        _ => None,
    }
}
