//! The objects of one launch: their sizes, their shadows, and which one an address belongs to.
//!
//! Code follows a pointer's object as long as the pointer is a value. One that has been through
//! memory or an integer is looked up here.

use std::cell::Cell;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::buffers::View;
use crate::shadow::{Shadow, WholeCell};
use kiln_abi::check::{Memory, Plan, SET};
use kiln_abi::host::ImageDescriptor;
use kiln_abi::image::{Format, SamplerMode};

/// What a launch gives for one kernel argument.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    Buffer {
        address: usize,
        size: usize,
    },
    Local {
        size: usize,
    },
    /// A pointer into shared virtual memory, and the start and end of what it points into.
    Shared {
        address: usize,
        allocation: Option<[usize; 2]>,
    },
    Image(Format, ImageDescriptor),
    Sampler(SamplerMode),
    /// A value or a null pointer.
    Other,
}

#[derive(Clone, Copy)]
pub struct Extent {
    pub size: usize,
    pub memory: Memory,
    /// Buffers that overlap share a shadow, each from its own start.
    pub shadow: usize,
    pub start: usize,
    /// Where in the object an argument points.
    pub given_offset: usize,
    /// The address of its marks, or zero.
    pub marks: usize,
    pub image: Option<(Format, ImageDescriptor)>,
    pub sampler: SamplerMode,
}

/// A place in an object, or outside it.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub object: usize,
    pub offset: usize,
}

pub struct Objects {
    pub extents: Vec<Extent>,
    pub shadows: Vec<Shadow>,
    /// The buffers, and the variables whose addresses have escaped, by their first address.
    known: BTreeMap<usize, usize>,
    /// The escaped pointers that lie outside their objects.
    strays: FxHashMap<usize, Pointer>,
    /// Shared virtual memory may hold pointers to what no argument names.
    trusts_unknown: bool,
    local_marks: Vec<Box<[Cell<u8>]>>,
}

impl Objects {
    pub fn new(plan: &Plan, arguments: &[Argument], views: &[Option<View>]) -> Objects {
        let extents = plan.objects.iter().enumerate();
        let extents = extents.map(|(shadow, object)| Extent {
            size: object.size,
            memory: object.memory,
            shadow,
            start: 0,
            given_offset: 0,
            marks: 0,
            image: None,
            sampler: SamplerMode::default(),
        });
        let mut objects = Objects {
            extents: extents.collect(),
            shadows: plan.objects.iter().map(|_| Shadow::default()).collect(),
            known: BTreeMap::new(),
            local_marks: Vec::new(),
            strays: FxHashMap::default(),
            trusts_unknown: arguments
                .iter()
                .any(|given| matches!(given, Argument::Shared { .. })),
        };
        let mut buffers = Vec::new();
        for (object, &argument) in (Plan::FIRST_ARGUMENT..).zip(arguments).take(plan.arguments) {
            match argument {
                Argument::Buffer { address, size } => {
                    let view = views[object - Plan::FIRST_ARGUMENT].as_ref();
                    objects.extents[object].marks = view.map_or(0, View::marks);
                    buffers.push((address, size, object));
                }
                Argument::Image(format, image) => {
                    let extent = &mut objects.extents[object];
                    (extent.memory, extent.image) = (Memory::Global, Some((format, image)));
                    buffers.push((image.address as usize, image.bytes() as usize, object));
                }
                Argument::Sampler(mode) => objects.extents[object].sampler = mode,
                Argument::Local { size } => objects.extents[object].size = size,
                Argument::Shared {
                    address,
                    allocation: Some([start, end]),
                } => {
                    objects.extents[object].given_offset = address - start;
                    buffers.push((start, end - start, object));
                }
                Argument::Shared { .. } => {
                    objects.extents[object] = Extent {
                        given_offset: Plan::TRUSTED_OFFSET,
                        ..objects.extents[Plan::TRUSTED]
                    };
                }
                Argument::Other => {}
            }
        }
        buffers.sort_unstable();
        objects.add_buffers(&buffers);
        for extent in objects
            .extents
            .iter_mut()
            .filter(|extent| extent.memory == Memory::Local)
        {
            objects
                .local_marks
                .push(vec![Cell::new(SET); extent.size].into());
            extent.marks = objects
                .local_marks
                .last()
                .map_or(0, |marks| marks.as_ptr().expose_provenance());
        }
        objects
    }

    /// Whether another argument has some of its bytes.
    pub fn is_shared(&self, object: usize) -> bool {
        let shadow = self.extents[object].shadow;
        self.extents
            .iter()
            .filter(|extent| extent.shadow == shadow)
            .count()
            > 1
    }

    fn add_buffers(&mut self, sorted: &[(usize, usize, usize)]) {
        let (mut shadow, mut start, mut end) = (0, 0, 0);
        for &(address, size, object) in sorted {
            if address >= end {
                (shadow, start) = (object, address);
            }
            if address + size > end {
                end = address + size;
                self.known.insert(address, object);
            }
            let extent = &mut self.extents[object];
            (extent.size, extent.shadow, extent.start) = (size, shadow, address - start);
        }
    }

    #[inline(always)]
    pub fn whole_cell(&mut self, at: Pointer, size: usize) -> Option<(Memory, WholeCell<'_>)> {
        let extent = &self.extents[at.object];
        let cell = self.shadows[extent.shadow].whole_cell(extent.start + at.offset, size)?;
        Some((extent.memory, cell))
    }

    pub fn escape(&mut self, address: usize, pointer: Pointer) {
        let size = self.extents[pointer.object].size;
        if pointer.offset >= size || size > Plan::TRUSTED_OFFSET {
            self.strays.insert(address, pointer);
            return;
        }
        self.strays.remove(&address);
        if self.search(address).is_none() {
            self.known.insert(address - pointer.offset, pointer.object);
        }
    }

    pub fn find(&self, address: usize) -> Pointer {
        let stray = self.strays.get(&address).copied();
        let (object, offset) = match self.trusts_unknown {
            true => (
                Plan::TRUSTED,
                Plan::TRUSTED_OFFSET + address % Plan::TRUSTED_OFFSET,
            ),
            false => (Plan::NOWHERE, address),
        };
        stray
            .or_else(|| self.search(address))
            .unwrap_or(Pointer { object, offset })
    }

    fn search(&self, address: usize) -> Option<Pointer> {
        let (start, &object) = self.known.range(..=address).next_back()?;
        let offset = address - start;
        (offset < self.extents[object].size).then_some(Pointer { object, offset })
    }
}
