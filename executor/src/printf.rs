//! What host code calls for `printf`.
//!
//! Each thread writes only whole lines, so that those of different work-groups do not mix, and
//! writes them at once, so that they survive a kernel that goes on to crash.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int};
use std::io::{self, Write};
use std::{ptr, slice};

use kiln_abi::printf::{self, Class, Conversion, Piece};

/// A line that grows past this is written in parts, and a field may be no wider.
const LONGEST_LINE: usize = 1 << 20;

thread_local! {
    static UNFINISHED_LINE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// See [`PRINTF_SYMBOL`](kiln_abi::host::PRINTF_SYMBOL).
///
/// # Safety
/// `format`, and each value that it prints with `%s`, must be null or a C string, and `values`
/// must point to `count` of them.
pub unsafe extern "C" fn print(format: *const c_char, values: *const u64, count: usize) -> c_int {
    // SAFETY: the caller promises all that these need.
    let text = (!format.is_null()).then(|| unsafe {
        render(
            CStr::from_ptr(format).to_bytes(),
            slice::from_raw_parts(values, count),
        )
    });
    let Some(text) = text.flatten() else {
        return -1;
    };
    let written = UNFINISHED_LINE.try_with(|line| {
        let mut line = line.borrow_mut();
        let before = line.len();
        line.extend(&text);
        let end = match text.iter().rposition(|&byte| byte == b'\n') {
            _ if line.len() > LONGEST_LINE => line.len(),
            Some(last) => before + last + 1,
            None => return Ok(()),
        };
        write(line.drain(..end).as_slice())
    });
    if matches!(written, Ok(Ok(()))) { 0 } else { -1 }
}

/// Writes what this thread has printed since its last newline.
pub fn flush() {
    let line = UNFINISHED_LINE.try_with(RefCell::take).unwrap_or_default();
    if !line.is_empty() {
        // There is nobody to tell if standard output is closed.
        _ = write(&line);
    }
}

fn write(bytes: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(bytes).and_then(|()| out.flush())
}

/// `None` if the format is wrong, or needs more values.
///
/// # Safety
/// As for [`print`].
unsafe fn render(format: &[u8], mut values: &[u64]) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    for piece in printf::parse(format).ok()? {
        let conversion = match piece {
            Piece::Conversion(conversion) => conversion,
            Piece::Text(part) => {
                text.extend(part);
                continue;
            }
        };
        let stars = values.split_off(..conversion.stars())?;
        let specifier = with_stars_filled(&conversion, stars)?;
        for (lane, &value) in values
            .split_off(..conversion.lanes.into())?
            .iter()
            .enumerate()
        {
            text.extend((lane > 0).then_some(b','));
            // SAFETY: the caller promises that a value for `%s` is a string.
            text.extend(unsafe { field(&specifier, &conversion, value) }?);
        }
    }
    Some(text)
}

fn with_stars_filled(conversion: &Conversion, stars: &[u64]) -> Option<CString> {
    let mut specifier = conversion.for_one_lane();
    for number in stars.iter().map(|&star| star as i32) {
        let is_precision = specifier.find('*') > specifier.find('.') && specifier.contains('.');
        specifier = match is_precision && number < 0 {
            true => specifier.replacen(".*", "", 1),
            false => specifier.replacen('*', &number.to_string(), 1),
        };
    }
    CString::new(specifier).ok()
}

/// One value, as the C library prints it.
///
/// # Safety
/// `specifier` must be `conversion`'s for one lane, with no `*`. For `%s` see [`print`].
unsafe fn field(specifier: &CStr, conversion: &Conversion, value: u64) -> Option<Vec<u8>> {
    let (specifier, unused) = (specifier.as_ptr(), 64 - conversion.bits);
    // SAFETY: each argument has the type that its specifier takes, and `to` has `size` bytes.
    let print = |to: *mut c_char, size| unsafe {
        match conversion.class() {
            Class::Signed => {
                libc::snprintf(to, size, specifier, (value << unused) as i64 >> unused)
            }
            Class::Unsigned => libc::snprintf(to, size, specifier, value << unused >> unused),
            Class::Character => libc::snprintf(to, size, specifier, value as c_int),
            Class::Float => libc::snprintf(to, size, specifier, f64::from_bits(value)),
            Class::String | Class::Pointer => {
                let pointer = ptr::with_exposed_provenance::<c_char>(value as usize);
                libc::snprintf(to, size, specifier, pointer)
            }
        }
    };
    let length = usize::try_from(print(ptr::null_mut(), 0)).ok();
    let mut text = vec![0u8; length.filter(|&length| length <= LONGEST_LINE)? + 1];
    print(text.as_mut_ptr().cast(), text.len());
    text.pop();
    Some(text)
}
