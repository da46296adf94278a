//! Links one x86-64 ELF object, position-independent and of the small code model, into this
//! process.
//!
//! The image has three parts, each on its own pages: code, constants and variables. Libraries
//! may lie further away than a 32-bit displacement reaches, so each symbol that is not reached
//! directly gets a slot among the constants that holds its address, and a stub among the code that
//! jumps through the slot.

use std::collections::HashMap;
use std::mem::offset_of;
use std::ops::Range;

use kiln_os::{Mapping, Protection, Sealed, page_size};
use object::read::elf::{ElfFile64, ElfSection64};
use object::{
    Architecture, LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol, Relocation,
    RelocationFlags, RelocationTarget, SectionFlags, SectionIndex, SymbolIndex, SymbolSection, elf,
};

use crate::symbols;

type File<'a> = ElfFile64<'a, LittleEndian>;
type Section<'a, 'file> = ElfSection64<'a, 'file, LittleEndian>;
type Result<T> = std::result::Result<T, String>;

/// The size of a slot, and of a stub.
const ENTRY: usize = 8;
/// `jmp *disp32(%rip)`, padded with `int3`.
const STUB: [u8; ENTRY] = [0xff, 0x25, 0, 0, 0, 0, 0xcc, 0xcc];
/// All of an image must be within reach of a 32-bit displacement.
const MAX_IMAGE: usize = i32::MAX as usize;

pub struct LoadedObject {
    _image: Sealed,
    /// The address of each section that is loaded.
    sections: Vec<(SectionIndex, usize)>,
    /// Where the section `.text` lies.
    pub code: Range<usize>,
}

impl LoadedObject {
    /// Also gives the address of the symbol `entry`, which is valid while the object lives.
    pub fn load(bytes: &[u8], entry: &str) -> Result<(LoadedObject, *const u8)> {
        let file = File::parse(bytes).map_err(malformed)?;
        if (file.architecture(), file.kind()) != (Architecture::X86_64, ObjectKind::Relocatable) {
            return Err("it is not an x86-64 object file".into());
        }
        let layout = Layout::of(&file)?;
        let mapping = Mapping::new(layout.size).map_err(|e| format!("it cannot be mapped: {e}"))?;
        let mut linker = Linker {
            file: &file,
            layout: &layout,
            base: mapping.start().expose_provenance(),
            image: vec![0; layout.size],
        };
        linker.link()?;
        let symbol = file.symbol_by_name(entry).filter(|s| s.is_definition());
        let symbol = symbol.ok_or_else(|| format!("it does not define `{entry}`"))?;
        let address = std::ptr::with_exposed_provenance(linker.address_of(symbol.index())?);
        let sections = layout.sections.iter();
        let sections =
            Vec::from_iter(sections.map(|(&index, offset)| (index, linker.base + offset)));
        let code = file.section_by_name(".text").and_then(|text| {
            let start = linker.base + layout.sections.get(&text.index())?;
            Some(start..start + text.size() as usize)
        });
        let image = mapping.seal(&linker.image, &layout.parts);
        let _image = image.map_err(|e| format!("the system refuses to make it executable: {e}"))?;
        Ok((
            LoadedObject {
                _image,
                sections,
                code: code.unwrap_or_default(),
            },
            address,
        ))
    }

    /// A copy of `bytes`, which it was loaded from, with the addresses of the sections. Unless it
    /// `has_lines` of a source, the others lose their names, so that a debugger ignores them.
    pub fn for_debugger(&self, bytes: &[u8], has_lines: bool) -> Option<Vec<u8>> {
        type Header = elf::SectionHeader64<LittleEndian>;
        let (file, mut copy) = (File::parse(bytes).ok()?, bytes.to_vec());
        let start = file.elf_header().e_shoff.get(LittleEndian) as usize;
        let mut put = |index: SectionIndex, field: usize, value: &[u8]| {
            copy[start + index.0 * size_of::<Header>() + field..][..value.len()]
                .copy_from_slice(value);
        };
        for &(index, address) in &self.sections {
            put(index, offset_of!(Header, sh_addr), &address.to_le_bytes());
        }
        for section in file
            .sections()
            .filter(|it| !has_lines && it.name().is_ok_and(|name| name.starts_with(".debug")))
        {
            put(section.index(), offset_of!(Header, sh_name), &[0; 4]);
        }
        Some(copy)
    }
}

fn malformed(error: object::Error) -> String {
    format!("the object is malformed: {error}")
}

/// `None` for a section that is not needed to run.
fn protection(section: &Section) -> Option<Protection> {
    let SectionFlags::Elf { sh_flags, .. } = section.flags() else {
        return None;
    };
    let name = section.name().unwrap_or_default();
    if !sh_flags.contains(elf::SHF_ALLOC) || name == ".eh_frame" {
        None
    } else if sh_flags.contains(elf::SHF_EXECINSTR) {
        Some(Protection::Execute)
    } else if sh_flags.contains(elf::SHF_WRITE) && !name.starts_with(".data.rel.ro") {
        Some(Protection::Write)
    } else {
        Some(Protection::Read)
    }
}

/// What a relocation refers to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Via {
    Symbol,
    Slot,
    Stub,
}

/// How a relocation stores its value.
#[derive(Clone, Copy)]
enum Field {
    Absolute64,
    Relative32,
    Relative64,
}

fn decode(file: &File, relocation: &Relocation) -> Result<(SymbolIndex, Via, Field)> {
    let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
        (relocation.target(), relocation.flags())
    else {
        return Err("a relocation has no symbol".into());
    };
    let external = (file.symbol_by_index(symbol).map_err(malformed)?).is_undefined();
    let (via, field) = match r_type {
        elf::R_X86_64_64 => (Via::Symbol, Field::Absolute64),
        elf::R_X86_64_PC64 => (Via::Symbol, Field::Relative64),
        elf::R_X86_64_PLT32 if external => (Via::Stub, Field::Relative32),
        elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => (Via::Symbol, Field::Relative32),
        elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
            (Via::Slot, Field::Relative32)
        }
        other => return Err(format!("relocation type {} is not supported", other.0)),
    };
    Ok((symbol, via, field))
}

/// Where everything lies, as offsets into the image.
#[derive(Default)]
struct Layout {
    sections: HashMap<SectionIndex, usize>,
    /// The number of each symbol's slot and stub.
    entries: HashMap<SymbolIndex, usize>,
    slots: usize,
    stubs: usize,
    parts: Vec<(Protection, Range<usize>)>,
    size: usize,
}

impl Layout {
    fn of(file: &File) -> Result<Layout> {
        let mut layout = Layout::default();
        for section in file
            .sections()
            .filter(|section| protection(section).is_some())
        {
            for (_, relocation) in section.relocations() {
                let (symbol, via, _) = decode(file, &relocation)?;
                if via != Via::Symbol {
                    let next = layout.entries.len();
                    layout.entries.entry(symbol).or_insert(next);
                }
            }
        }
        let table = layout.entries.len() * ENTRY;
        for part in [Protection::Execute, Protection::Read, Protection::Write] {
            let start = layout.size;
            for section in file.sections().filter(|s| protection(s) == Some(part)) {
                let offset = layout.reserve(section.size() as usize, section.align() as usize)?;
                layout.sections.insert(section.index(), offset);
            }
            match part {
                Protection::Execute => layout.stubs = layout.reserve(table, ENTRY)?,
                Protection::Read => layout.slots = layout.reserve(table, ENTRY)?,
                Protection::Write => {}
            }
            let end = layout.reserve(0, page_size())?;
            layout.parts.push((part, start..end));
        }
        Ok(layout)
    }

    fn reserve(&mut self, size: usize, align: usize) -> Result<usize> {
        let page = page_size();
        if align > page {
            return Err(format!("it asks for alignment {align}, more than {page}"));
        }
        let offset = self.size.next_multiple_of(align.max(1));
        self.size = offset.saturating_add(size);
        if self.size > MAX_IMAGE {
            return Err("its code and data take more than 2 GiB".into());
        }
        Ok(offset)
    }
}

/// Builds the image as it must be at `base`.
struct Linker<'a> {
    file: &'a File<'a>,
    layout: &'a Layout,
    base: usize,
    image: Vec<u8>,
}

impl Linker<'_> {
    fn link(&mut self) -> Result<()> {
        let (file, layout) = (self.file, self.layout);
        for (&symbol, &number) in &layout.entries {
            let (slot, stub) = (layout.slots + number * ENTRY, layout.stubs + number * ENTRY);
            self.patch(slot, Field::Absolute64, self.address_of(symbol)?)?;
            self.write(stub, &STUB)?;
            // A displacement counts from the end of its instruction.
            self.patch(stub + 2, Field::Relative32, self.base + slot - 4)?;
        }
        for (&index, &start) in &layout.sections {
            let section = file.section_by_index(index).map_err(malformed)?;
            self.write(start, section.data().map_err(malformed)?)?;
            for (offset, relocation) in section.relocations() {
                self.relocate(start.saturating_add(offset as usize), &relocation)?;
            }
        }
        Ok(())
    }

    fn relocate(&mut self, place: usize, relocation: &Relocation) -> Result<()> {
        let (symbol, via, field) = decode(self.file, relocation)?;
        let entry = |table| self.base + table + self.layout.entries[&symbol] * ENTRY;
        let target = match via {
            Via::Symbol => self.address_of(symbol)?,
            Via::Slot => entry(self.layout.slots),
            Via::Stub => entry(self.layout.stubs),
        };
        let target = target.wrapping_add_signed(relocation.addend() as isize);
        self.patch(place, field, target)
    }

    fn address_of(&self, index: SymbolIndex) -> Result<usize> {
        let symbol = self.file.symbol_by_index(index).map_err(malformed)?;
        let name = symbol.name().map_err(malformed)?;
        let start = match symbol.section() {
            SymbolSection::Undefined => return symbols::resolve(name),
            SymbolSection::Section(section) => self.layout.sections.get(&section),
            _ => None,
        };
        let start = start.ok_or_else(|| format!("`{name}` is in no section that is loaded"))?;
        Ok((self.base + start).wrapping_add(symbol.address() as usize))
    }

    fn patch(&mut self, place: usize, field: Field, target: usize) -> Result<()> {
        let distance = target.wrapping_sub(self.base.wrapping_add(place)) as i64;
        match field {
            Field::Absolute64 => self.write(place, &target.to_le_bytes()),
            Field::Relative64 => self.write(place, &distance.to_le_bytes()),
            Field::Relative32 => match i32::try_from(distance) {
                Ok(distance) => self.write(place, &distance.to_le_bytes()),
                Err(_) => Err("a symbol is beyond the reach of its relocation".into()),
            },
        }
    }

    fn write(&mut self, place: usize, bytes: &[u8]) -> Result<()> {
        let field = self.image.get_mut(place..place.saturating_add(bytes.len()));
        field
            .ok_or("a relocation lies outside the object")?
            .copy_from_slice(bytes);
        Ok(())
    }
}

#[cfg(test)]
#[allow(unsafe_code)]
mod tests {
    use super::*;
    use crate::test_objects::compile_c;

    const EVERY_KIND_OF_SYMBOL: &str = r#"
        float cbrtf(float), floorf(float);
        int calls, step = 10;
        static const float table[4] __attribute__((aligned(256))) = {1.5f, 2.5f, 64.5f, 4.5f};
        __attribute__((noinline)) float twice(float x) { return 2 * x; }
        float (*const functions[])(float) = {twice, floorf};
        float entry(int i) {
            calls += step;
            if ((unsigned long)*(const float *volatile[]){table} % 256) return -1;
            return twice(cbrtf(functions[i - 1](table[i]))) + calls;
        }"#;

    #[test]
    fn code_reaches_its_data_and_the_libraries() {
        for flags in [&["-O0"][..], &["-O2"], &["-fno-plt", "-ffunction-sections"]] {
            let object = compile_c(EVERY_KIND_OF_SYMBOL, flags);
            let (_loaded, address) = LoadedObject::load(&object, "entry").unwrap();
            // SAFETY: that is the type of `entry`, and `_loaded` outlives the calls.
            let entry: extern "C" fn(i32) -> f32 = unsafe { std::mem::transmute(address) };
            assert_eq!([entry(2), entry(2)], [18.0, 28.0], "{flags:?}");
        }
    }

    #[test]
    fn code_is_not_writable_and_data_is_not_executable() {
        let object = compile_c(EVERY_KIND_OF_SYMBOL, &[]);
        for (symbol, expected) in [("entry", "r-xp"), ("functions", "r--p"), ("step", "rw-p")] {
            let (_loaded, address) = LoadedObject::load(&object, symbol).unwrap();
            let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
            let access = maps.lines().find_map(|line| {
                let fields: Vec<_> = line.split([' ', '-']).collect();
                let bound = |i: usize| usize::from_str_radix(fields[i], 16).unwrap();
                let holds = (bound(0)..bound(1)).contains(&address.addr());
                holds.then(|| line.split(' ').nth(1))?
            });
            assert_eq!(access, Some(expected), "{symbol}");
        }
    }

    #[test]
    fn what_cannot_be_linked_is_refused() {
        let refusal = |object: &[u8], entry| LoadedObject::load(object, entry).err().unwrap();
        let object = compile_c("void absent(void); void f(void) { absent(); }", &[]);
        assert_eq!(
            refusal(&object, "f"),
            "it calls `absent`, which is not defined"
        );
        let object = compile_c("void f(void) {}", &[]);
        assert_eq!(refusal(&object, "g"), "it does not define `g`");
        assert!(refusal(&object[..100], "f").starts_with("the object is malformed: "));
        let object = compile_c("_Thread_local int x; int *f(void) { return &x; }", &[]);
        assert!(refusal(&object, "f").ends_with("is not supported"));
    }
}
