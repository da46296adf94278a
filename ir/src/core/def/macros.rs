//! The macros that declare dialects and ops.

/// Declares a dialect in the current module: its `DIALECT`, and `AnyOp` and `AnyAdaptor`, enums to
/// match its ops by. The ops are declared with [`ops!`](crate::ops), wherever `DIALECT` and
/// `OpIndex` are in scope.
#[macro_export]
macro_rules! dialect {
    (
        $(#[doc = $doc:literal])*
        $name:literal { ops: [$($op:ident),* $(,)?] $(, materialize: $materialize:path)? $(,)? }
    ) => {
        $(#[doc = $doc])*
        pub static DIALECT: $crate::Dialect = $crate::Dialect {
            name: $name,
            doc: concat!($($doc, "\n"),*),
            ops: &[$(<$op as $crate::OpHandle>::def),*],
            materialize: $crate::__option!($($materialize)?),
        };

        #[derive(Clone, Copy)]
        enum OpIndex {
            $($op),*
        }

        impl OpIndex {
            #[inline]
            fn of(def: &$crate::OpDef) -> Option<OpIndex> {
                const ALL: &[OpIndex] = &[$(OpIndex::$op),*];
                ::std::ptr::eq(def.dialect, &DIALECT).then(|| ALL[def.index])
            }
        }

        /// An op's operands and attributes, told apart by its kind.
        #[derive(Clone, Copy)]
        #[allow(dead_code)]
        pub enum AnyAdaptor<'a> {
            $($op(<$op as $crate::OpHandle>::Adaptor<'a>),)*
            /// An op of another dialect.
            Foreign,
        }

        #[allow(dead_code)]
        impl<'a> AnyAdaptor<'a> {
            #[inline]
            pub fn of(parts: $crate::def::Parts<'a>) -> Self {
                match OpIndex::of(parts.def) {
                    $(Some(OpIndex::$op) => AnyAdaptor::$op(<$op as $crate::OpHandle>::adapt(parts)),)*
                    None => AnyAdaptor::Foreign,
                }
            }
        }

        /// An op, told apart by its kind.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum AnyOp {
            $($op($op),)*
            /// An op of another dialect.
            Foreign,
        }

        impl AnyOp {
            #[inline]
            pub fn of(module: &$crate::Module, op: $crate::Op) -> AnyOp {
                match OpIndex::of(module.def(op)) {
                    $(Some(OpIndex::$op) => AnyOp::$op($op(op)),)*
                    None => AnyOp::Foreign,
                }
            }
        }
    };
}

/// Declares ops. Every part is optional but the text form, and they come in this order:
///
/// ```text
/// /// What it does.
/// Load = "cir.load" {
///     operands: { address: Pointer, mask: Maybe<Mask> },   // see `operand_kinds.rs`
///     attributes: { align: u64, volatile: bool },          // see `attr_kinds.rs`
///     extras: { hint: Option<Attr> },     // attributes that `build` leaves out
///     result: Any,                        // or `result: Any = infer_fn,` or `results: Any,`
///     regions: [body],
///     successors: [dest],
///     traits: [Reads],
///     format: "$address attr-dict `:` type($result)",      // or `custom: (print_fn, parse_fn),`
///     verify: verify_fn,                  // these four take the typed handle, then the module
///     verify_symbols: symbols_fn,         // and this one then the symbol table
///     fold: fold_fn,
///     effect: effect_fn,
/// }
/// ```
///
/// That gives the handle `Load(pub Op)`, a getter for each part, `set_NAME` for each attribute,
/// and `Load::build(builder, operands…, attributes…, successors…, type)`. The type is left out if
/// it is inferred or there is no result, and is a slice for `results`. `build` returns the value
/// for `result`, and else the handle. Regions start with no block. An attribute's name in the
/// text is its name here, unless given: `flags as "fastmathFlags": OrDefault<FastMath>`.
///
/// It also gives `LoadAdaptor`, which has the getters for operands and attributes, but no op:
/// `load.with_operands(module, operands)` makes one, and so does `LoadAdaptor::new`.
#[macro_export]
macro_rules! ops {
    ($(
        $(#[doc = $doc:literal])*
        $name:ident = $text:literal {
            $(operands: { $($operand:ident: $operand_kind:ty),* $(,)? },)?
            $(attributes: { $($attr:ident $(as $attr_text:literal)?: $attr_kind:ty),* $(,)? },)?
            $(extras: { $($extra:ident $(as $extra_text:literal)?: $extra_kind:ty),* $(,)? },)?
            $(result: $result:ty $(= $infer:path)?,)?
            $(results: $results:ty,)?
            $(regions: [$($region:ident),*],)?
            $(successors: [$($successor:ident),*],)?
            $(traits: [$($trait:ident),*],)?
            $(format: $format:expr,)?
            $(custom: ($print:path, $parse:path),)?
            $(verify: $verify:path,)?
            $(verify_symbols: $verify_symbols:path,)?
            $(fold: $fold:path,)?
            $(effect: $effect:path,)?
        }
    )*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub $crate::Op);

        impl $crate::OpHandle for $name {
            type Adaptor<'a> = $crate::paste!([<$name Adaptor>]<'a>);

            #[inline]
            fn def() -> &'static $crate::OpDef {
                static DEF: $crate::OpDef = $crate::OpDef {
                    name: $text,
                    doc: concat!($($doc, "\n"),*),
                    dialect: &DIALECT,
                    index: OpIndex::$name as usize,
                    operands: &[$($($crate::__group!(stringify!($operand), $operand_kind)),*)?],
                    results: $crate::__option!(
                        $($crate::__group!("result", $result))?
                        $($crate::__group!("results", $crate::def::Many<$results>))?
                    ),
                    attrs: $name::ATTRS,
                    regions: &[$($(stringify!($region)),*)?],
                    successors: &[$($(stringify!($successor)),*)?],
                    traits: 0 $($(| 1 << $crate::Trait::$trait as u32)*)?,
                    syntax: $($crate::def::Syntax::Format($format))?
                        $($crate::def::Syntax::Custom { print: $print, parse: $parse })?,
                    infer: $crate::__option!($($($infer)?)?),
                    verify: $crate::__option!($(|module, op| $verify($name(op), module))?),
                    verify_symbols: $crate::__option!(
                        $(|module, op, symbols| $verify_symbols($name(op), module, symbols))?
                    ),
                    fold: $crate::__option!($(|module, op| $fold($name(op), module))?),
                    effect: $crate::__option!($(|module, op| $effect($name(op), module))?),
                    format_cache: ::std::sync::OnceLock::new(),
                };
                &DEF
            }

            #[inline]
            fn wrap(op: $crate::Op) -> Self {
                $name(op)
            }

            #[inline]
            fn adapt(parts: $crate::def::Parts<'_>) -> Self::Adaptor<'_> {
                $crate::paste!([<$name Adaptor>](parts))
            }
        }

        impl From<$name> for $crate::Op {
            fn from(handle: $name) -> $crate::Op {
                handle.0
            }
        }

        $crate::__accessors! {
            $name
            [$($($operand: $operand_kind),*)?]
            [
                $($($attr ($crate::__name!($attr $($attr_text)?)): $attr_kind,)*)?
                $($($extra ($crate::__name!($extra $($extra_text)?)): $extra_kind,)*)?
            ]
            [$($($region)*)?]
            [$($($successor)*)?]
        }

        $crate::__builder! {
            [$(one $result $(, $infer)?)? $(many $results)?]
            $name
            [$($($operand: $operand_kind),*)?]
            [$($($attr ($crate::__name!($attr $($attr_text)?)): $attr_kind),*)?]
            [$($($successor)*)?]
        }
    )*};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __option {
    () => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __name {
    ($name:ident) => {
        stringify!($name)
    };
    ($name:ident $text:literal) => {
        $text
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __group {
    ($name:expr, $kind:ty) => {
        $crate::def::GroupDef {
            name: $name,
            arity: <$kind as $crate::def::OperandKind>::ARITY,
            rule: <$kind as $crate::def::OperandKind>::RULE,
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __accessors {
    (
        $name:ident
        [$($operand:ident: $operand_kind:ty),*]
        [$($attr:ident ($attr_text:expr): $attr_kind:ty,)*]
        [$($region:ident)*]
        [$($successor:ident)*]
    ) => {
        $crate::paste! {
            #[doc = concat!("The operands and attributes of a [`", stringify!($name), "`], with no op.")]
            #[derive(Clone, Copy)]
            pub struct [<$name Adaptor>]<'a>($crate::def::Parts<'a>);

            #[allow(dead_code)]
            impl<'a> [<$name Adaptor>]<'a> {
                /// `attrs` are sorted by name. The getters may panic unless [`Self::verify`] passes.
                #[inline]
                pub fn new(operands: &'a [$crate::Value], attrs: &'a [$crate::NamedAttr]) -> Self {
                    Self($crate::def::Parts { def: <$name as $crate::OpHandle>::def(), operands, attrs })
                }

                #[inline]
                pub fn verify(self, module: &$crate::Module) -> Result<(), String> {
                    self.0.verify(module)
                }

                $(#[inline]
                pub fn $operand(
                    self,
                    module: &$crate::Module,
                ) -> <$operand_kind as $crate::def::OperandKind>::Values<'a> {
                    let group = const { $crate::def::position(stringify!($operand), $name::OPERANDS) };
                    <$operand_kind as $crate::def::OperandKind>::view(self.0.group(module, group))
                })*

                $(#[inline]
                pub fn $attr(
                    self,
                    module: &$crate::Module,
                ) -> <$attr_kind as $crate::def::AttrKind>::Value<'_> {
                    let place = const { $crate::def::AttrPlace::of($attr_text, $name::ATTRS) };
                    <$attr_kind as $crate::def::AttrKind>::read(module, place.find(self.0.attrs))
                })*
            }
        }

        // A dialect declared in a private module uses only some of its accessors.
        #[allow(dead_code)]
        impl $name {
            const OPERANDS: &[&str] = &[$(stringify!($operand)),*];
            const REGIONS: &[&str] = &[$(stringify!($region)),*];
            const SUCCESSORS: &[&str] = &[$(stringify!($successor)),*];
            const ATTRS: &[$crate::def::AttrDef] = &$crate::def::sorted([$($crate::def::AttrDef {
                name: $crate::Name($attr_text),
                shape: <$attr_kind as $crate::def::AttrKind>::SHAPE,
            }),*]);

            $(#[inline]
            pub fn $operand(
                self,
                module: &$crate::Module,
            ) -> <$operand_kind as $crate::def::OperandKind>::Values<'_> {
                let group = const { $crate::def::position(stringify!($operand), $name::OPERANDS) };
                <$operand_kind as $crate::def::OperandKind>::view(module.parts(self.0).group(module, group))
            })*

            $(#[inline]
            pub fn $attr(
                self,
                module: &$crate::Module,
            ) -> <$attr_kind as $crate::def::AttrKind>::Value<'_> {
                let place = const { $crate::def::AttrPlace::of($attr_text, $name::ATTRS) };
                <$attr_kind as $crate::def::AttrKind>::read(module, place.find(module.attrs(self.0)))
            }

            $crate::paste! {
                pub fn [<set_ $attr>](
                    self,
                    module: &mut $crate::Module,
                    value: <$attr_kind as $crate::def::AttrKind>::Value<'_>,
                ) {
                    let attr = <$attr_kind as $crate::def::AttrKind>::write(module, value);
                    module.set_attr(self.0, $crate::Name($attr_text), attr);
                }
            })*

            $(pub fn $region(self, module: &$crate::Module) -> $crate::Region {
                module.regions(self.0)[const { $crate::def::position(stringify!($region), $name::REGIONS) }]
            })*

            $(pub fn $successor(self, module: &$crate::Module) -> $crate::Block {
                module.successors(self.0)
                    [const { $crate::def::position(stringify!($successor), $name::SUCCESSORS) }]
            })*
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __builder {
    ([] $($rest:tt)*) => {
        $crate::__builder!(@emit [] (|_, _| []) -> Self, (|_, op| Self(op)) {} $($rest)*);
    };
    ([many $results:ty] $($rest:tt)*) => {
        $crate::__builder!(
            @emit [types: &[$crate::Type]] (|_, _| types.iter().copied()) -> Self, (|_, op| Self(op)) {
                pub fn results(self, module: &$crate::Module) -> &[$crate::Value] {
                    module.results(self.0)
                }
            } $($rest)*
        );
    };
    ([one $result:ty] $($rest:tt)*) => {
        $crate::__builder!(@one [ty: $crate::Type] (|_, _| [ty]) $($rest)*);
    };
    ([one $result:ty, $infer:path] $($rest:tt)*) => {
        $crate::__builder!(@one [] (|module, state| [$infer(module, state)]) $($rest)*);
    };
    (@one $params:tt $types:tt $($rest:tt)*) => {
        $crate::__builder!(@emit $params $types -> $crate::Value, ($crate::Module::result) {
            pub fn result(self, module: &$crate::Module) -> $crate::Value {
                module.result(self.0)
            }
        } $($rest)*);
    };
    (
        @emit [$($param:ident: $param_type:ty)?] ($types:expr) -> $output:ty, ($finish:expr) { $($getter:item)? }
        $name:ident
        [$($operand:ident: $operand_kind:ty),*]
        [$($attr:ident ($attr_text:expr): $attr_kind:ty),*]
        [$($successor:ident)*]
    ) => {
        #[allow(dead_code, clippy::too_many_arguments)]
        impl $name {
            $($getter)?

            pub fn build(
                builder: &mut $crate::Builder,
                $($operand: <$operand_kind as $crate::def::OperandKind>::Values<'_>,)*
                $($attr: <$attr_kind as $crate::def::AttrKind>::Value<'_>,)*
                $($successor: $crate::Block,)*
                $($param: $param_type)?
            ) -> $output {
                let attrs = [$((
                    $crate::Name($attr_text),
                    <$attr_kind as $crate::def::AttrKind>::write(builder, $attr),
                )),*];
                let op = builder.insert_declared(
                    <Self as $crate::OpHandle>::def(),
                    &[$(<$operand_kind as $crate::def::OperandKind>::as_slice(&$operand)),*],
                    &attrs,
                    &[$($successor),*],
                    $types,
                );
                let finish: fn(&$crate::Module, $crate::Op) -> $output = $finish;
                finish(builder, op)
            }
        }
    };
}
