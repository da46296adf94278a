//! Streams and events.

use std::time::Instant;

use super::*;

type Work = Box<dyn FnOnce(&mut Card) -> Outcome + Send>;

/// The first is the default one. No other waits for it, as each must be made non-blocking.
#[derive(Default)]
pub struct Stream(Vec<Work>);

/// When its stream came to it.
pub type Event = Option<Instant>;

impl Card {
    pub(super) fn enqueue(
        &mut self,
        stream: usize,
        work: impl FnOnce(&mut Card) -> Outcome + Send + 'static,
    ) -> Outcome {
        self.streams
            .get_mut(stream)
            .expect("the stream is alive")
            .0
            .push(Box::new(work));
        Ok(())
    }

    pub(super) fn drain(&mut self, stream: usize) -> Outcome {
        let all = std::mem::take(&mut self.streams.get_mut(stream).expect("the stream is alive").0);
        let outcome = all.into_iter().try_for_each(|work| work(self));
        outcome.inspect_err(|&fault| self.fault = Some(fault))
    }

    pub(super) fn is_idle(&self) -> bool {
        self.streams.iter().all(|stream| stream.0.is_empty())
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamCreate(stream: &mut usize, flags: u32) -> Code {
    in_context(|card| {
        assert_eq!(flags, 1, "only streams that are non-blocking are imitated");
        card.streams.push(Stream::default());
        put(stream, card.streams.len() - 1)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamSynchronize(stream: usize) -> Code {
    in_context(|card| card.drain(stream))
}

#[unsafe(no_mangle)]
extern "C" fn cuEventCreate(event: &mut usize, flags: u32) -> Code {
    in_context(|card| {
        require(flags == 0, INVALID_VALUE)?;
        card.events.push(None);
        put(event, card.events.len())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventRecord(event: usize, stream: usize) -> Code {
    in_context(|card| {
        card.events[event - 1] = None;
        card.enqueue(stream, move |card| {
            put(&mut card.events[event - 1], Some(Instant::now()))
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventElapsedTime(milliseconds: &mut f32, start: usize, end: usize) -> Code {
    in_context(|card| {
        let (start, end) = card.events[start - 1]
            .zip(card.events[end - 1])
            .ok_or(NOT_READY)?;
        put(milliseconds, (end - start).as_secs_f32() * 1e3)
    })
}
