//! Notices every command that goes to a driver, so that a launch joins the batch before it only if
//! nothing has come between them.
#![allow(unsafe_code, non_snake_case)]

use std::mem;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use kiln_icd::dispatch::{Dispatch, Table};
use kiln_runtime::Batch;

/// The next layer's functions, or those that lead to an object's driver.
static NEXT: OnceLock<Dispatch> = OnceLock::new();

/// One count serves all queues, which spares each command a look-up.
static COMMANDS: AtomicU64 = AtomicU64::new(0);
static MAY_MISS_COMMANDS: AtomicBool = AtomicBool::new(false);

/// `next`, in a form that counts each command.
pub fn counting(next: Dispatch) -> Dispatch {
    let mut table = NEXT.get_or_init(|| next).clone();
    install(&mut table.0);
    table
}

/// Call it after the driver has the command, or a batch that starts meanwhile would miss it.
pub fn count() {
    COMMANDS.fetch_add(1, Ordering::SeqCst);
}

/// An extension's function leads straight into the driver.
pub fn note_extension_function(name: &str) {
    if name.contains("Enqueue") {
        MAY_MISS_COMMANDS.store(true, Ordering::SeqCst);
    }
}

/// A queue's latest batch.
#[derive(Default)]
pub struct Tail {
    batch: Batch,
    commands_before: u64,
}

impl Tail {
    /// That batch if it may still be the last thing in the queue, and else a new one.
    pub fn batch(&mut self) -> &mut Batch {
        let commands = COMMANDS.load(Ordering::SeqCst);
        if mem::replace(&mut self.commands_before, commands) != commands
            || MAY_MISS_COMMANDS.load(Ordering::SeqCst)
        {
            self.batch = Batch::default();
        }
        &mut self.batch
    }
}

/// Each letter stands for an argument and for its type, which the table's entry then decides.
macro_rules! counted_calls {
    ($($($name:ident)+: $args:tt;)*) => {
        $($(counted_call!($name $args);)+)*

        /// Puts in the calls that enqueue a command, but for `clEnqueueNativeKernel`, which starts
        /// batches.
        pub fn install(table: &mut Table) {
            $($(table.$name = Some($name);)+)*
        }
    };
}

macro_rules! counted_call {
    ($name:ident ($($arg:ident)+)) => {
        unsafe extern "C" fn $name<$($arg,)+ Answer>($($arg: $arg),+) -> Answer {
            let function = NEXT.get().and_then(|next| next.0.$name);
            let function = function.expect("the loader has this function");
            // SAFETY: this function stands only in the entry of the same name, so has its type.
            let answer = unsafe {
                mem::transmute_copy::<_, unsafe extern "C" fn($($arg),+) -> Answer>(&function)($($arg),+)
            };
            count();
            answer
        }
    };
}

counted_calls! {
    clEnqueueBarrier: (A);
    clEnqueueMarker: (A B);
    clEnqueueWaitForEvents: (A B C);
    clEnqueueBarrierWithWaitList clEnqueueMarkerWithWaitList: (A B C D);
    clEnqueueTask clEnqueueSVMUnmap: (A B C D E);
    clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clEnqueueAcquireEGLObjectsKHR
        clEnqueueReleaseEGLObjectsKHR clEnqueueUnmapMemObject: (A B C D E F);
    clEnqueueMigrateMemObjects: (A B C D E F G);
    clEnqueueFillImage clEnqueueSVMFree clEnqueueSVMMap clEnqueueSVMMemFill clEnqueueSVMMemcpy
        clEnqueueSVMMigrateMem: (A B C D E F G H);
    clEnqueueCopyBuffer clEnqueueCopyBufferToImage clEnqueueCopyImage clEnqueueCopyImageToBuffer
        clEnqueueFillBuffer clEnqueueNDRangeKernel clEnqueueReadBuffer clEnqueueWriteBuffer:
        (A B C D E F G H I);
    clEnqueueMapBuffer: (A B C D E F G H I J);
    clEnqueueReadImage clEnqueueWriteImage: (A B C D E F G H I J K);
    clEnqueueMapImage: (A B C D E F G H I J K L);
    clEnqueueCopyBufferRect: (A B C D E F G H I J K L M);
    clEnqueueReadBufferRect clEnqueueWriteBufferRect: (A B C D E F G H I J K L M N);
}
