//! What the tests of several crates share. It depends on none of them, so any can use it.

pub mod drivers;
pub mod file_test;

/// Whether `KILN_TEST_REFRESH=1` asks tests to rewrite the text that they expect.
pub fn is_refreshing() -> bool {
    std::env::var_os("KILN_TEST_REFRESH").is_some_and(|value| value == "1")
}
