//! The macros that define OpenCL's functions.

#[doc(hidden)]
#[macro_export]
macro_rules! entry_point {
    (fn $name:ident($($arg:ident: $ty:ty),*) -> $result:ty => $body:expr) => {
        #[allow(non_snake_case, clippy::too_many_arguments, unused_unsafe)]
        unsafe extern "C" fn $name($($arg: $ty),*) -> $result {
            // SAFETY: the caller keeps to OpenCL's specification, which is all that each
            // function called here asks.
            unsafe { $body }
        }
    };
}

/// Defines each function, and `install`, which puts them all in a table.
#[macro_export]
macro_rules! entry_points {
    ($(fn $name:ident($($arg:ident: $ty:ty),* $(,)?) -> $result:ty => $body:expr;)*) => {
        $($crate::entry_point!(fn $name($($arg: $ty),*) -> $result => $body);)*

        pub fn install(table: &mut $crate::dispatch::Table) {
            $(table.$name = Some($name);)*
        }
    };
}

/// As [`entry_points`], for functions that stand in front of a driver's.
///
/// An entry may have a condition, such as that its object is Kiln's. If that does not hold, the
/// call goes on to the driver as it is. So does a call on an object of Kiln's own driver, which
/// needs no layer.
#[macro_export]
macro_rules! intercepts {
    ($(
        fn $name:ident($first:ident: $first_ty:ty $(, $arg:ident: $ty:ty)* $(,)?) -> $result:ty
        $(, if $found:pat = $condition:expr)? => $body:expr;
    )*) => {
        $crate::entry_points! {$(
            fn $name($first: $first_ty $(, $arg: $ty)*) -> $result => {
                let pass_on = || $crate::driver!($name($first $(, $arg)*));
                let object = (&$first as &dyn std::any::Any).downcast_ref();
                if object.is_some_and(|&object| $crate::dispatch::is_of_another_kiln(object)) {
                    return pass_on();
                }
                $(let Some($found) = ($condition) else {
                    return pass_on();
                };)?
                $body
            };
        )*}
    };
}

/// Defines the functions of an extension, which are in no table, and `find`, which gives the
/// address of one by its name.
#[macro_export]
macro_rules! extension_functions {
    ($(fn $name:ident($($arg:ident: $ty:ty),* $(,)?) -> $result:ty => $body:expr;)*) => {
        $($crate::entry_point!(fn $name($($arg: $ty),*) -> $result => $body);)*

        pub fn find(name: &[u8]) -> Option<*mut std::ffi::c_void> {
            $(if name == stringify!($name).as_bytes() {
                return Some($name as _);
            })*
            None
        }
    };
}
