//! How a kernel is called through `libcuda`, which knows nothing of OpenCL.
//!
//! A buffer is its address, in `constant` memory too. A `local` argument is a 32-bit offset into the
//! launch's dynamic shared memory. An image is an [`ImageDescriptor`](crate::host::ImageDescriptor),
//! and a sampler its flags. After the kernel's own arguments come the words of a [`Part`].

/// Of each `local` argument.
pub const LOCAL_ALIGN: usize = 128;

/// Where one grid lies in its launch. A launch may have more groups than a grid can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub first_group: [u32; 3],
    pub first_id: [u32; 3],
    /// Of the whole launch.
    pub groups: [u32; 3],
    pub dimensions: u32,
}

impl Part {
    pub const WORDS: usize = 10;

    /// In the order of the `%envreg` registers, in which NVIDIA's OpenCL driver passes the same.
    pub fn words(self) -> Vec<u32> {
        [
            &self.first_group[..],
            &self.first_id,
            &self.groups,
            &[self.dimensions],
        ]
        .concat()
    }
}
