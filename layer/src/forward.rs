//! Calls from the layer to the driver below it.

/// A function of [`below`](crate::dispatch::below), in a form that counts the command if it enqueues one.
macro_rules! function {
    ($name:ident) => {
        ($crate::commands::COUNTED.0.$name).or($crate::dispatch::below().$name)
    };
}
pub(crate) use function;

/// Calls a [`function`].
macro_rules! driver {
    ($name:ident($($arg:expr),* $(,)?)) => {
        $crate::forward::function!($name).expect("the loader has this function")($($arg),*)
    };
}
pub(crate) use driver;
