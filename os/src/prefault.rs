//! Has the system clear new pages on a core that is idle, so that a kernel or a copy need not wait for them.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, LazyLock, Weak};
use std::thread;

use crate::{Mapping, give_way};

/// The system locks the process's mappings for each call, so one does little.
const STEP: usize = 2 << 20;

type Request = (Weak<Mapping>, Range<usize>);

/// `addresses` lie in `pages`, and start at a page. It is only a hint, and changes no byte.
pub fn request(pages: &Arc<Mapping>, addresses: Range<usize>) {
    static REQUESTS: LazyLock<Sender<Request>> = LazyLock::new(|| {
        let (sender, requests) = mpsc::channel();
        let _ = thread::Builder::new().name("kiln-pages".into()).spawn(|| {
            give_way();
            requests.into_iter().for_each(populate);
        });
        sender
    });
    let _ = REQUESTS.send((Arc::downgrade(pages), addresses));
}

/// It goes backwards, as whoever fills the block meanwhile starts at the front.
fn populate((pages, addresses): Request) {
    for start in addresses.clone().step_by(STEP).rev() {
        let Some(pages) = pages.upgrade() else {
            return;
        };
        let size = STEP.min(addresses.end - start);
        let start = pages.start().with_addr(start).cast();
        // SAFETY: the pages are mapped, and keep what they hold. Before Linux 5.14 the call just fails.
        unsafe { libc::madvise(start, size, libc::MADV_POPULATE_WRITE) };
    }
}
