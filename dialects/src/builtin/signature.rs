//! Generic signatures: one line stands for a family of overloads, as `gentype` does in the
//! specification.

use kiln_ir::AddressSpace;

use super::Base::{self, *};
use Pattern::*;
use kiln_abi::image::{self, ImageKind, ImageType};

/// A type, given the signature's element type and lane count.
#[derive(Clone, Copy)]
pub(super) enum Pattern {
    /// The specification's `gentype`.
    Gen,
    /// One element of `gentype`.
    Element,
    Scalar(Base),
    Vector(Base, u8),
    /// That element type, with the lanes of `gentype`.
    Lanes(Base),
    /// A scalar argument that stands for the vector type given.
    Splat(&'static Pattern),
    /// The signed integers as wide as `gentype`.
    Signed,
    /// The unsigned integers as wide as `gentype`.
    Unsigned,
    /// The integers twice as wide as `gentype`.
    Wide,
    /// `int` for scalars, and [`Pattern::Signed`] for vectors.
    Truth,
    /// The type that the function's name spells.
    Named,
    /// Unsigned elements as wide as `gentype`'s, with the lanes of the last argument.
    Mask,
    /// `gentype`'s elements, with the lanes of the last argument.
    Shuffled,
    Ptr(&'static Pattern, PointeeQualifiers),
    /// `gentype`, which is an image, if it passes the test.
    ImageThat(fn(ImageType) -> bool),
    /// That element for each axis of the image. Three take a vector of four.
    Coordinate(Base),
    /// Four of that element, or one `float` for a depth image.
    Texel(Base),
    /// An `int` for each dimension of the image. Three take a vector of four.
    Extent,
}

/// Which pointers a parameter takes.
#[derive(Clone, Copy)]
pub(super) struct PointeeQualifiers {
    pub spaces: &'static [AddressSpace],
    pub is_const: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Signature {
    pub elements: &'static [Base],
    pub lanes: &'static [u8],
    pub result: Pattern,
    pub params: &'static [Pattern],
}

const fn sig(
    elements: &'static [Base],
    lanes: &'static [u8],
    result: Pattern,
    params: &'static [Pattern],
) -> Signature {
    Signature {
        elements,
        lanes,
        result,
        params,
    }
}

/// A signature with no `gentype`.
const fn plain(result: Pattern, params: &'static [Pattern]) -> Signature {
    sig(&[Void], ONE, result, params)
}

const fn writes(spaces: &'static [AddressSpace]) -> PointeeQualifiers {
    PointeeQualifiers {
        spaces,
        is_const: false,
        is_volatile: false,
    }
}

const fn reads(spaces: &'static [AddressSpace]) -> PointeeQualifiers {
    PointeeQualifiers {
        is_const: true,
        ..writes(spaces)
    }
}

const GLOBAL: &[AddressSpace] = &[AddressSpace::Global];
const LOCAL: &[AddressSpace] = &[AddressSpace::Local];
const IN: PointeeQualifiers = reads(&[
    AddressSpace::Private,
    AddressSpace::Global,
    AddressSpace::Local,
    AddressSpace::Generic,
    AddressSpace::Constant,
]);
const OUT: PointeeQualifiers = writes(&[
    AddressSpace::Private,
    AddressSpace::Global,
    AddressSpace::Local,
    AddressSpace::Generic,
]);
const SHARED: PointeeQualifiers = PointeeQualifiers {
    is_volatile: true,
    ..writes(&[AddressSpace::Global, AddressSpace::Local])
};

const ALL: &[Base] = &Base::ELEMENTS;
const FLOATS: &[Base] = &[Float, Double, Half];
const INTEGERS: &[Base] = &[Int, UInt, Long, ULong, Char, UChar, Short, UShort];
const WORDS: &[Base] = &[Int, UInt];
const LONG_WORDS: &[Base] = &[Int, UInt, Long, ULong];

const ONE: &[u8] = &[1];
pub(super) const ANY: &[u8] = &[1, 2, 3, 4, 8, 16];
const MANY: &[u8] = &[2, 3, 4, 8, 16];
const FEW: &[u8] = &[1, 2, 3, 4];
pub(super) const POWERS: &[u8] = &[2, 4, 8, 16];

const VOID: Pattern = Scalar(Void);
const SIZE: Pattern = Scalar(Size);
const EVENT: Pattern = Scalar(Event);
const SPLAT: Pattern = Splat(&Gen);

type Family = &'static [Signature];

pub(super) const WORK_DIM: Family = &[plain(Scalar(UInt), &[])];
pub(super) const WORK_ITEM: Family = &[plain(SIZE, &[Scalar(UInt)])];
pub(super) const FENCE: Family = &[plain(VOID, &[Scalar(UInt)])];
pub(super) const LINEAR_ID: Family = &[plain(SIZE, &[])];

const SHAREABLE: &[Base] = &[Int, UInt, Long, ULong, Float, Double, Half];
pub(super) const VOTE: Family = &[sig(&[Int], ONE, Gen, &[Gen])];
pub(super) const BROADCAST: Family = &[sig(SHAREABLE, ONE, Gen, &[Gen, SIZE])];
pub(super) const COMBINE: Family = &[sig(SHAREABLE, ONE, Gen, &[Gen])];
pub(super) const COMBINE_BITS: Family = &[sig(LONG_WORDS, ONE, Gen, &[Gen])];

const INT: Pattern = Scalar(Int);
const UINT: Pattern = Scalar(UInt);
pub(super) const EXCHANGE: Family = &[sig(ALL, ANY, Gen, &[Gen, UINT])];
pub(super) const SLIDE: Family = &[sig(ALL, ANY, Gen, &[Gen, Gen, UINT])];
pub(super) const ROTATE: Family = &[sig(ALL, ONE, Gen, &[Gen, INT])];
pub(super) const CLUSTERED_ROTATE: Family = &[sig(ALL, ONE, Gen, &[Gen, INT, UINT])];
pub(super) const NUMBERS: Family = &[sig(ALL, ONE, Gen, &[Gen])];
pub(super) const BITS: Family = &[sig(INTEGERS, ONE, Gen, &[Gen])];
pub(super) const CLUSTERED_NUMBERS: Family = &[sig(ALL, ONE, Gen, &[Gen, UINT])];
pub(super) const CLUSTERED_BITS: Family = &[sig(INTEGERS, ONE, Gen, &[Gen, UINT])];
pub(super) const CLUSTERED_VOTE: Family = &[sig(&[Int], ONE, Gen, &[Gen, UINT])];
pub(super) const ELECT: Family = &[plain(INT, &[])];
pub(super) const ALL_EQUAL: Family = &[sig(ALL, ONE, INT, &[Gen])];
pub(super) const BALLOT: Family = &[plain(Vector(UInt, 4), &[INT])];
pub(super) const LANE_MASK: Family = &[plain(Vector(UInt, 4), &[])];
pub(super) const BALLOT_TEST: Family = &[sig(&[UInt], &[4], INT, &[Gen])];
pub(super) const BALLOT_BIT: Family = &[sig(&[UInt], &[4], INT, &[Gen, UINT])];
pub(super) const BALLOT_COUNT: Family = &[sig(&[UInt], &[4], UINT, &[Gen])];

pub(super) const MATH_1: Family = &[sig(FLOATS, ANY, Gen, &[Gen])];
pub(super) const MATH_2: Family = &[sig(FLOATS, ANY, Gen, &[Gen, Gen])];
pub(super) const MATH_3: Family = &[sig(FLOATS, ANY, Gen, &[Gen, Gen, Gen])];
pub(super) const SINGLE_1: Family = &[sig(&[Float], ANY, Gen, &[Gen])];
pub(super) const SINGLE_2: Family = &[sig(&[Float], ANY, Gen, &[Gen, Gen])];
pub(super) const FMIN: Family = &[MATH_2[0], sig(FLOATS, MANY, Gen, &[Gen, SPLAT])];
pub(super) const POWN: Family = &[sig(FLOATS, ANY, Gen, &[Gen, Lanes(Int)])];
pub(super) const LDEXP: Family = &[POWN[0], sig(FLOATS, MANY, Gen, &[Gen, Splat(&Lanes(Int))])];
pub(super) const ILOGB: Family = &[sig(FLOATS, ANY, Lanes(Int), &[Gen])];
pub(super) const NAN: Family = &[sig(FLOATS, ANY, Gen, &[Unsigned])];
pub(super) const FRACT: Family = &[sig(FLOATS, ANY, Gen, &[Gen, Ptr(&Gen, OUT)])];
pub(super) const FREXP: Family = &[sig(FLOATS, ANY, Gen, &[Gen, Ptr(&Lanes(Int), OUT)])];
pub(super) const REMQUO: Family = &[sig(FLOATS, ANY, Gen, &[Gen, Gen, Ptr(&Lanes(Int), OUT)])];

pub(super) const INTEGER_1: Family = &[sig(INTEGERS, ANY, Gen, &[Gen])];
pub(super) const INTEGER_2: Family = &[sig(INTEGERS, ANY, Gen, &[Gen, Gen])];
pub(super) const INTEGER_3: Family = &[sig(INTEGERS, ANY, Gen, &[Gen, Gen, Gen])];
pub(super) const ABS: Family = &[sig(INTEGERS, ANY, Unsigned, &[Gen])];
pub(super) const ABS_DIFF: Family = &[sig(INTEGERS, ANY, Unsigned, &[Gen, Gen])];
pub(super) const UPSAMPLE: Family = &[sig(
    &[Char, UChar, Short, UShort, Int, UInt],
    ANY,
    Wide,
    &[Gen, Unsigned],
)];
pub(super) const MUL24: Family = &[sig(WORDS, ANY, Gen, &[Gen, Gen])];
pub(super) const MAD24: Family = &[sig(WORDS, ANY, Gen, &[Gen, Gen, Gen])];

pub(super) const BITFIELD_INSERT: Family = &[sig(INTEGERS, ANY, Gen, &[Gen, Gen, UINT, UINT])];
pub(super) const EXTRACT_SIGNED: Family = &[sig(INTEGERS, ANY, Signed, &[Gen, UINT, UINT])];
pub(super) const EXTRACT_UNSIGNED: Family = &[sig(INTEGERS, ANY, Unsigned, &[Gen, UINT, UINT])];
pub(super) const PACKED_DOT: Family = &[plain(INT, &[UINT, UINT])];
pub(super) const UNSIGNED_PACKED_DOT: Family = &[plain(UINT, &[UINT, UINT])];
pub(super) const PACKED_SUM: Family = &[plain(INT, &[UINT, UINT, INT])];
pub(super) const UNSIGNED_PACKED_SUM: Family = &[plain(UINT, &[UINT, UINT, UINT])];

pub(super) const MIN: Family = &[
    sig(ALL, ANY, Gen, &[Gen, Gen]),
    sig(ALL, MANY, Gen, &[Gen, SPLAT]),
];
pub(super) const BITSELECT: Family = &[sig(ALL, ANY, Gen, &[Gen, Gen, Gen])];
pub(super) const CLAMP: Family = &[BITSELECT[0], sig(ALL, MANY, Gen, &[Gen, SPLAT, SPLAT])];
pub(super) const MIX: Family = &[MATH_3[0], sig(FLOATS, MANY, Gen, &[Gen, Gen, SPLAT])];
pub(super) const STEP: Family = &[MATH_2[0], sig(FLOATS, MANY, Gen, &[SPLAT, Gen])];
pub(super) const SMOOTHSTEP: Family = &[MATH_3[0], sig(FLOATS, MANY, Gen, &[SPLAT, SPLAT, Gen])];

pub(super) const CROSS: Family = &[sig(FLOATS, &[3, 4], Gen, &[Gen, Gen])];
pub(super) const DOT: Family = &[sig(FLOATS, FEW, Element, &[Gen, Gen])];
pub(super) const LENGTH: Family = &[sig(FLOATS, FEW, Element, &[Gen])];
pub(super) const NORMALIZE: Family = &[sig(FLOATS, FEW, Gen, &[Gen])];
pub(super) const FAST_DISTANCE: Family = &[sig(&[Float], FEW, Element, &[Gen, Gen])];
pub(super) const FAST_LENGTH: Family = &[sig(&[Float], FEW, Element, &[Gen])];
pub(super) const FAST_NORMALIZE: Family = &[sig(&[Float], FEW, Gen, &[Gen])];

pub(super) const TEST_1: Family = &[sig(FLOATS, ANY, Truth, &[Gen])];
pub(super) const TEST_2: Family = &[sig(FLOATS, ANY, Truth, &[Gen, Gen])];
pub(super) const ANY_OR_ALL: Family = &[sig(&[Char, Short, Int, Long], ANY, Scalar(Int), &[Gen])];
pub(super) const SELECT: Family = &[
    sig(ALL, ANY, Gen, &[Gen, Gen, Signed]),
    sig(ALL, ANY, Gen, &[Gen, Gen, Unsigned]),
];

pub(super) const CONVERT: Family = &[sig(ALL, ANY, Named, &[Gen])];
pub(super) const SHUFFLE: Family = &[sig(ALL, POWERS, Shuffled, &[Gen, Mask])];
pub(super) const SHUFFLE2: Family = &[sig(ALL, POWERS, Shuffled, &[Gen, Gen, Mask])];

pub(super) const VLOAD: Family = &[sig(ALL, MANY, Gen, &[SIZE, Ptr(&Element, IN)])];
pub(super) const VSTORE: Family = &[sig(ALL, MANY, VOID, &[Gen, SIZE, Ptr(&Element, OUT)])];
pub(super) const VLOAD_HALF: Family = &[sig(&[Float], ANY, Gen, &[SIZE, Ptr(&Scalar(Half), IN)])];
pub(super) const VSTORE_HALF: Family = &[sig(
    &[Float, Double],
    ANY,
    VOID,
    &[Gen, SIZE, Ptr(&Scalar(Half), OUT)],
)];

const TO_LOCAL: Pattern = Ptr(&Gen, writes(LOCAL));
const TO_GLOBAL: Pattern = Ptr(&Gen, writes(GLOBAL));
const FROM_LOCAL: Pattern = Ptr(&Gen, reads(LOCAL));
const FROM_GLOBAL: Pattern = Ptr(&Gen, reads(GLOBAL));
pub(super) const ASYNC_COPY: Family = &[
    sig(ALL, ANY, EVENT, &[TO_LOCAL, FROM_GLOBAL, SIZE, EVENT]),
    sig(ALL, ANY, EVENT, &[TO_GLOBAL, FROM_LOCAL, SIZE, EVENT]),
];
pub(super) const ASYNC_STRIDED_COPY: Family = &[
    sig(ALL, ANY, EVENT, &[TO_LOCAL, FROM_GLOBAL, SIZE, SIZE, EVENT]),
    sig(ALL, ANY, EVENT, &[TO_GLOBAL, FROM_LOCAL, SIZE, SIZE, EVENT]),
];
pub(super) const WAIT: Family = &[plain(
    VOID,
    &[
        Scalar(Int),
        Ptr(
            &EVENT,
            writes(&[AddressSpace::Private, AddressSpace::Generic]),
        ),
    ],
)];
pub(super) const PREFETCH: Family = &[sig(ALL, ANY, VOID, &[FROM_GLOBAL, SIZE])];

const CELL: Pattern = Ptr(&Gen, SHARED);
pub(super) const ATOMIC_1: Family = &[sig(WORDS, ONE, Gen, &[CELL])];
pub(super) const ATOMIC_2: Family = &[sig(WORDS, ONE, Gen, &[CELL, Gen])];
pub(super) const ATOMIC_3: Family = &[sig(WORDS, ONE, Gen, &[CELL, Gen, Gen])];
pub(super) const ATOMIC_XCHG: Family = &[sig(&[Int, UInt, Float], ONE, Gen, &[CELL, Gen])];
pub(super) const ATOM_1: Family = &[sig(LONG_WORDS, ONE, Gen, &[CELL])];
pub(super) const ATOM_2: Family = &[sig(LONG_WORDS, ONE, Gen, &[CELL, Gen])];
pub(super) const ATOM_3: Family = &[sig(LONG_WORDS, ONE, Gen, &[CELL, Gen, Gen])];

const IMAGES: &[Base] = &{
    let mut all = [Void; ImageType::ALL.len()];
    let mut at = 0;
    while at < all.len() {
        all[at] = Image(ImageType::ALL[at]);
        at += 1;
    }
    all
};

const fn on_image(result: Pattern, params: &'static [Pattern]) -> Signature {
    sig(IMAGES, ONE, result, params)
}

const SAMPLED: Pattern = ImageThat(|image| {
    image.access == image::AccessQualifier::ReadOnly && image.kind != ImageKind::LineBuffer
});
const READABLE: Pattern = ImageThat(|image| image.access != image::AccessQualifier::WriteOnly);
const WRITABLE: Pattern = ImageThat(|image| image.access != image::AccessQualifier::ReadOnly);
const NOT_A_LINE: Pattern = ImageThat(|image| image.kind.dimensions() > 1);

pub(super) const fn read_image(element: Base) -> [Signature; 3] {
    [
        on_image(Texel(element), &[SAMPLED, Scalar(Sampler), Coordinate(Int)]),
        on_image(
            Texel(element),
            &[SAMPLED, Scalar(Sampler), Coordinate(Float)],
        ),
        on_image(Texel(element), &[READABLE, Coordinate(Int)]),
    ]
}

const READABLE_PLANE: Pattern = ImageThat(|image| {
    image.kind == ImageKind::Plane && image.access != image::AccessQualifier::WriteOnly
});
const WRITABLE_PLANE: Pattern = ImageThat(|image| {
    image.kind == ImageKind::Plane && image.access != image::AccessQualifier::ReadOnly
});

pub(super) const fn block_read<const LANES: u8>() -> [Signature; 2] {
    const WORDS: Pattern = Ptr(&UINT, reads(GLOBAL));
    [
        plain(Vector(UInt, LANES), &[WORDS]),
        on_image(Vector(UInt, LANES), &[READABLE_PLANE, Coordinate(Int)]),
    ]
}

pub(super) const fn block_write<const LANES: u8>() -> [Signature; 2] {
    const WORDS: Pattern = Ptr(&UINT, writes(GLOBAL));
    [
        sig(&[UInt], const { &[LANES] }, VOID, &[WORDS, Gen]),
        on_image(
            VOID,
            const { &[WRITABLE_PLANE, Coordinate(Int), Vector(UInt, LANES)] },
        ),
    ]
}

pub(super) const WRITE_IMAGEF: Family =
    &[on_image(VOID, &[WRITABLE, Coordinate(Int), Texel(Float)])];
pub(super) const WRITE_IMAGEH: Family =
    &[on_image(VOID, &[WRITABLE, Coordinate(Int), Texel(Half)])];
pub(super) const WRITE_IMAGEI: Family = &[on_image(VOID, &[WRITABLE, Coordinate(Int), Texel(Int)])];
pub(super) const WRITE_IMAGEUI: Family =
    &[on_image(VOID, &[WRITABLE, Coordinate(Int), Texel(UInt)])];
pub(super) const IMAGE_QUERY: Family = &[on_image(Scalar(Int), &[Gen])];
pub(super) const IMAGE_HEIGHT: Family = &[on_image(Scalar(Int), &[NOT_A_LINE])];
pub(super) const IMAGE_DEPTH: Family = &[on_image(
    Scalar(Int),
    &[ImageThat(|image| image.kind == ImageKind::Volume)],
)];
pub(super) const IMAGE_DIM: Family = &[on_image(Extent, &[NOT_A_LINE])];
pub(super) const IMAGE_ARRAY_SIZE: Family =
    &[on_image(SIZE, &[ImageThat(|image| image.kind.is_array())])];
pub(super) const SAMPLER_LITERAL: Family = &[plain(Scalar(Sampler), &[Scalar(Int)])];

/// Any further arguments follow the format.
pub(super) const PRINTF: Family = &[plain(
    Scalar(Int),
    &[Ptr(&Scalar(Char), reads(&[AddressSpace::Constant]))],
)];
