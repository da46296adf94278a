//! The functions that host code calls: Kiln's own, and those of the system's libraries.

use kiln_abi::host::PRINTF_SYMBOL;

use crate::printf;

pub fn resolve(name: &str) -> Result<usize, String> {
    if let Some(address) = kiln_checker::hook_address(name) {
        return Ok(address);
    }
    if name == PRINTF_SYMBOL {
        return Ok((printf::print as *const ()).expose_provenance());
    }
    let address = kiln_os::library_function(name);
    address.ok_or_else(|| format!("it calls `{name}`, which is not defined"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_library_is_searched() {
        for name in ["floorf", "memcpy", "__udivti3"] {
            assert_eq!(resolve(name).err(), None);
        }
    }
}
