//! The sizes of a launch.

/// The work-items of a launch, in one to three dimensions.
///
/// A number or an array of numbers converts to one with that global size.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct NdRange(pub(super) kiln_runtime::NdRange);

impl NdRange {
    /// This global size, with no offset, and a local size that Kiln or the driver chooses.
    pub fn new(global: impl AsRef<[usize]>) -> NdRange {
        NdRange(kiln_runtime::NdRange::new(global.as_ref()))
    }

    /// Sets the size of a work-group.
    pub fn local(self, local: impl AsRef<[usize]>) -> NdRange {
        NdRange(self.0.with_local(local.as_ref()))
    }

    /// Sets the first global id.
    pub fn offset(self, offset: impl AsRef<[usize]>) -> NdRange {
        NdRange(self.0.with_offset(offset.as_ref()))
    }
}

impl From<usize> for NdRange {
    fn from(global: usize) -> NdRange {
        NdRange::new([global])
    }
}

impl<const N: usize> From<[usize; N]> for NdRange {
    fn from(global: [usize; N]) -> NdRange {
        NdRange::new(global)
    }
}
