//! The keywords, each with all its spellings.

macro_rules! keywords {
    ($($name:ident $($spelling:literal)+,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Keyword { $($name),* }

        impl Keyword {
            pub fn from_spelling(spelling: &str) -> Option<Keyword> {
                match spelling {
                    $($($spelling)|+ => Some(Keyword::$name),)*
                    _ => None,
                }
            }
        }
    };
}

keywords! {
    Void "void", Bool "bool" "_Bool", Char "char", Short "short", Int "int", Long "long",
    Int128 "__int128",
    Half "half" "_Float16", Float "float", Double "double",
    Signed "signed" "__signed" "__signed__", Unsigned "unsigned",
    Struct "struct", Union "union", Enum "enum", Typeof "typeof" "__typeof" "__typeof__",
    AutoType "__auto_type",
    Const "const" "__const" "__const__", Volatile "volatile" "__volatile" "__volatile__",
    Restrict "restrict" "__restrict" "__restrict__",
    Global "global" "__global", Local "local" "__local", Constant "constant" "__constant",
    Private "private" "__private", Generic "generic" "__generic",
    ReadOnly "read_only" "__read_only", WriteOnly "write_only" "__write_only",
    ReadWrite "read_write" "__read_write",
    Typedef "typedef", Extern "extern", Static "static", Auto "auto", Register "register",
    Inline "inline" "__inline" "__inline__", NoReturn "_Noreturn", Kernel "kernel" "__kernel",
    Attribute "__attribute__" "__attribute", Alignas "_Alignas", Extension "__extension__",
    If "if", Else "else", Switch "switch", Case "case", Default "default",
    While "while", Do "do", For "for",
    Goto "goto", Break "break", Continue "continue", Return "return",
    Asm "__asm" "__asm__", StaticAssert "_Static_assert",
    Sizeof "sizeof", Alignof "_Alignof" "__alignof" "__alignof__", VecStep "vec_step",
    True "true", False "false", FunctionName "__func__" "__FUNCTION__" "__PRETTY_FUNCTION__",
    GenericSelection "_Generic", Offsetof "__builtin_offsetof", AsType "__builtin_astype",
    ConvertVector "__builtin_convertvector",
    TypesCompatible "__builtin_types_compatible_p",
}
