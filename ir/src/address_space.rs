//! OpenCL's address spaces.

/// An address space, numbered as SPIR and kernel argument metadata number it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum AddressSpace {
    Private = 0,
    Global = 1,
    Constant = 2,
    Local = 3,
    Generic = 4,
    GlobalDevice = 5,
    GlobalHost = 6,
}

impl AddressSpace {
    pub const ALL: [AddressSpace; 7] = [
        AddressSpace::Private,
        AddressSpace::Global,
        AddressSpace::Constant,
        AddressSpace::Local,
        AddressSpace::Generic,
        AddressSpace::GlobalDevice,
        AddressSpace::GlobalHost,
    ];

    pub fn from_number(number: u32) -> Option<AddressSpace> {
        Self::ALL.get(number as usize).copied()
    }

    /// The two parts of global memory as `Global`, and any other space itself.
    pub const fn memory(self) -> AddressSpace {
        match self {
            AddressSpace::GlobalDevice | AddressSpace::GlobalHost => AddressSpace::Global,
            other => other,
        }
    }

    pub const fn keyword(self) -> &'static str {
        match self {
            AddressSpace::Private => "private",
            AddressSpace::Global => "global",
            AddressSpace::Constant => "constant",
            AddressSpace::Local => "local",
            AddressSpace::Generic => "generic",
            AddressSpace::GlobalDevice => "global_device",
            AddressSpace::GlobalHost => "global_host",
        }
    }
}
