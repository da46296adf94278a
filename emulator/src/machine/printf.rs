//! The system call `vprintf`. As on a card, the host's C library does the formatting.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::io::Write;

use super::Block;
use super::thread::Thread;
use crate::Result;

/// It prints no more than this.
const MOST_VALUES: i32 = 32;

/// What one conversion prints.
macro_rules! formatted {
    ($conversion:expr, $value:expr) => {{
        let mut text = vec![0u8; 1 << 16];
        // SAFETY: the format has one conversion, with no `*`, and the value is of the type that it names.
        let len = unsafe { libc::snprintf(text.as_mut_ptr().cast(), text.len(), $conversion.as_ptr(), $value) };
        text.truncate((len.max(0) as usize).min(text.len() - 1));
        text
    }};
}

impl Thread {
    fn string(&mut self, start: u64, block: &mut Block) -> Result<CString> {
        let bytes = (start..).map(|address| self.load(address, 1, block).map(|byte| byte as u8));
        let bytes = bytes
            .take_while(|byte| *byte != Ok(0))
            .collect::<Result<Vec<u8>>>()?;
        Ok(CString::new(bytes).expect("it ends before the first zero"))
    }

    /// Each of the values is aligned to its size. Gives how many there were.
    pub(super) fn vprintf(
        &mut self,
        format: u64,
        mut values: u64,
        block: &mut Block,
    ) -> Result<i32> {
        let (mut format, mut output, mut count) = (
            self.string(format, block)?.into_bytes().into_iter(),
            Vec::new(),
            0,
        );
        while let Some(first) = format.next() {
            if first != b'%' {
                output.push(first);
                continue;
            }
            let mut next = |size: u64| {
                count += 1;
                values = values.next_multiple_of(size) + size;
                self.load(values - size, size as usize, block)
            };
            let mut conversion = vec![first];
            let kind = loop {
                match format.next().ok_or("a format ends within a conversion")? {
                    b'*' => match next(4)? as i32 {
                        // A negative precision counts as none.
                        ..0 if conversion.ends_with(b".") => _ = conversion.pop(),
                        number => conversion.extend(number.to_string().bytes()),
                    },
                    letter if b"#0- +.hl123456789".contains(&letter) => conversion.push(letter),
                    kind => break kind,
                }
            };
            let is_long = conversion.contains(&b'l');
            let conversion =
                CString::new([conversion, vec![kind]].concat()).expect("it has no zero");
            output.extend(match kind {
                b'%' => vec![kind],
                b'd' | b'i' | b'o' | b'u' | b'x' | b'X' if is_long => {
                    formatted!(conversion, next(8)?)
                }
                b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'c' => {
                    formatted!(conversion, next(4)? as u32)
                }
                b'p' => formatted!(conversion, next(8)?),
                b's' if !is_long => {
                    let address = next(8)?;
                    let text = self.string(address, block)?;
                    formatted!(conversion, text.as_ptr())
                }
                _ if b"aAeEfFgG".contains(&kind) => {
                    formatted!(conversion, f64::from_bits(next(8)?))
                }
                _ => return Err(format!("`vprintf` has no conversion {conversion:?}")),
            });
        }
        if count > MOST_VALUES {
            return Err(format!("`vprintf` takes at most {MOST_VALUES} values"));
        }
        let mut stdout = std::io::stdout();
        (stdout.write_all(&output).and_then(|()| stdout.flush()))
            .map_err(|error| error.to_string())?;
        Ok(count)
    }
}
