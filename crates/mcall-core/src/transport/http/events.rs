//! A stream of server-sent events, with a bound on each one's size.

use std::cell::Cell;
use std::pin::Pin;
use std::rc::Rc;
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use reqwest::Response;
use sse_stream::{Sse, SseByteStream};

use crate::network;
use crate::transport::{Fault, MAX_MESSAGE};

pub struct Events {
    stream: Pin<Box<dyn Stream<Item = Result<Sse, sse_stream::Error>>>>,
    /// Bytes read since the last event.
    pending: Rc<Cell<usize>>,
}

/// What a new stream needs to take up where one ended.
#[derive(Default)]
pub struct Bookmark {
    pub last_id: Option<String>,
    pub retry: Option<Duration>,
}

impl Events {
    pub fn new(response: Response) -> Self {
        let pending = Rc::new(Cell::new(0));
        let counter = Rc::clone(&pending);
        // One bad byte would end the stream, and cost a result that has already run.
        let mut decoder = encoding_rs::UTF_8.new_decoder_with_bom_removal();
        let chunks = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(|error| std::io::Error::other(network::cause(error)))?;
            if counter.replace(counter.get() + chunk.len()) > MAX_MESSAGE {
                return Err(std::io::ErrorKind::FileTooLarge.into());
            }
            let mut text =
                String::with_capacity(decoder.max_utf8_buffer_length(chunk.len()).unwrap_or_default());
            let _ = decoder.decode_to_string(&chunk, &mut text, false);
            Ok::<_, std::io::Error>(bytes::Bytes::from(text))
        });
        // The standard drops a last event that lacks its blank line, but it may be the answer to a call that ran.
        let chunks = chunks.chain(futures_util::stream::iter([Ok("\n\n".into())]));
        Self { stream: Box::pin(SseByteStream::new(chunks)), pending }
    }

    /// The next event that has data, as its name and data; `None` at the stream's end.
    pub async fn next(&mut self, bookmark: &mut Bookmark) -> Result<Option<(String, String)>, Fault> {
        while let Some(event) = self.stream.next().await {
            let size = self.pending.take();
            let event = event.map_err(|error| match error {
                _ if size > MAX_MESSAGE => Fault::TooLarge,
                sse_stream::Error::Body(cause) => Fault::Lost(format!("the stream broke: {cause}")),
                other => Fault::Lost(format!("the stream is malformed: {other}")),
            })?;
            if let Some(id) = event.id {
                bookmark.last_id = Some(id).filter(|id| !id.is_empty());
            }
            bookmark.retry = event.retry.map(Duration::from_millis).or(bookmark.retry);
            if let Some(data) = event.data.filter(|data| !data.is_empty()) {
                return Ok(Some((event.event.unwrap_or_default(), data)));
            }
        }
        Ok(None)
    }
}
