//! Links one relocatable object for an AMD GPU into a code object that ROCm loads.
//!
//! ROCm's loader copies the segments to one allocation, looks up each kernel's descriptor by name,
//! and applies the dynamic relocations. It finds those and the symbols by their sections. So one
//! segment will do, in which an address is an offset in the file.

use object::read::elf::{ElfFile64, ElfSection64, ElfSymbol64};
use object::write::elf::{
    FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, Writer,
};
use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, elf,
};

const ENDIAN: Endianness = Endianness::Little;
const PAGE: u64 = 4096;

// From LLVM's *User Guide for AMDGPU Backend*.
const ABS64: u32 = 3;
const REL32: u32 = 4;
const REL64: u32 = 5;
const REL32_LO: u32 = 10;
const REL32_HI: u32 = 11;
const RELATIVE64: u32 = 13;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;
type File<'a> = ElfFile64<'a, Endianness>;
type Symbol<'a> = ElfSymbol64<'a, 'a, Endianness>;

struct Section<'a> {
    input: ElfSection64<'a, 'a, Endianness>,
    index: SectionIndex,
    address: u64,
}

pub fn link(object: &[u8]) -> Outcome<Vec<u8>> {
    let (file, mut linked) = (File::parse(object)?, Vec::new());
    if let Some(symbol) = file
        .symbols()
        .find(|it| it.is_undefined() && it.is_global())
    {
        let name = symbol.name()?;
        let name = kiln_dialects::builtin::read_symbol(name).map_or(name, |(name, _)| name);
        return Err(format!("it has no `{name}`").into());
    }
    let mut writer = Writer::new(ENDIAN, true, &mut linked);
    writer.reserve_file_header();
    writer.reserve_program_headers(2);
    writer.reserve_null_section_index();
    let is_loaded = |input: &ElfSection64<Endianness>| {
        input.elf_section_header().sh_flags.get(ENDIAN).0 & elf::SHF_ALLOC.0 != 0
    };
    let sections = Vec::from_iter(file.sections().filter(is_loaded).map(|input| Section {
        index: writer.reserve_section_index(),
        address: writer.reserve(input.size(), input.align().max(1)),
        input,
    }));
    let mut pointers = Vec::new();
    let contents =
        (sections.iter()).map(|section| relocate(&file, &sections, section, &mut pointers));
    let contents = contents.collect::<Outcome<Vec<_>>>()?;
    let name = |section: &Section<'_>| Ok(section.input.name_bytes()?.to_vec());
    let names = sections.iter().map(name).collect::<Outcome<Vec<_>>>()?;
    let exported = Vec::from_iter(file.symbols().filter(Symbol::is_global));
    write(
        writer, &file, &sections, &names, &contents, &exported, &pointers,
    )?;
    Ok(linked)
}

fn place_of<'s, 'a>(
    sections: &'s [Section<'a>],
    symbol: &Symbol,
) -> Outcome<(&'s Section<'a>, u64)> {
    let is_home = |section: &&Section| Some(section.input.index()) == symbol.section_index();
    let section = sections
        .iter()
        .find(is_home)
        .ok_or("a symbol is in no section")?;
    Ok((section, section.address + symbol.address()))
}

/// The section's bytes. `pointers` gets what only the loader can fill in.
fn relocate(
    file: &File,
    sections: &[Section],
    section: &Section,
    pointers: &mut Vec<Rel>,
) -> Outcome<Vec<u8>> {
    let mut bytes = section.input.data()?.to_vec();
    bytes.resize(section.input.size() as usize, 0);
    for (offset, relocation) in section.input.relocations() {
        let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            return Err("a relocation has no symbol".into());
        };
        let (_, address) = place_of(sections, &file.symbol_by_index(symbol)?)?;
        let (target, place) = (
            address as i64 + relocation.addend(),
            section.address + offset,
        );
        let distance = (target - place as i64).to_le_bytes();
        let field = match r_type.0 {
            REL32 | REL32_LO => &distance[..4],
            REL32_HI => &distance[4..],
            REL64 => &distance,
            ABS64 => {
                pointers.push(Rel {
                    r_offset: place,
                    r_sym: 0,
                    r_type: elf::RelocationType(RELATIVE64),
                    r_addend: target,
                });
                continue;
            }
            other => return Err(format!("it has a relocation of type {other}").into()),
        };
        bytes[offset as usize..][..field.len()].copy_from_slice(field);
    }
    Ok(bytes)
}

/// The writer has room for the headers and for `sections`.
fn write<'a>(
    mut writer: Writer<'a>,
    file: &File,
    sections: &[Section],
    names: &'a [Vec<u8>],
    contents: &[Vec<u8>],
    exported: &[Symbol<'a>],
    pointers: &[Rel],
) -> Outcome<()> {
    let names = Vec::from_iter(names.iter().map(|name| writer.add_section_name(name)));
    let relocations_name = writer.add_section_name(b".rela.dyn");
    // The loader reads one table, and ROCm's compiler library the other.
    let mut symbols = Vec::new();
    for symbol in exported {
        let ((section, address), name) = (place_of(sections, symbol)?, symbol.name_bytes()?);
        writer.reserve_symbol_index(Some(section.index));
        writer.reserve_dynamic_symbol_index();
        let names = (writer.add_string(name), writer.add_dynamic_string(name));
        symbols.push((names, section.index, address, symbol.elf_symbol()));
    }
    // A module may have no kernels.
    writer.require_strtab();
    writer.require_dynstr();
    let dynsym = writer.reserve_dynsym_section_index();
    writer.reserve_dynstr_section_index();
    writer.reserve_section_index();
    writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    let (dynsym_address, dynstr_address) = (writer.reserve_dynsym(), writer.reserve_dynstr()?);
    let relocations = writer.reserve_relocations(pointers.len(), true);
    let end = writer.reserved_len();
    writer.reserve_symtab();
    writer.reserve_strtab()?;
    writer.reserve_shstrtab()?;
    writer.reserve_section_headers();

    let header = file.elf_header();
    writer.write_file_header(&FileHeader {
        os_abi: header.e_ident.os_abi,
        abi_version: header.e_ident.abi_version,
        e_type: elf::ET_DYN,
        e_machine: elf::EM_AMDGPU,
        e_entry: 0,
        e_flags: header.e_flags.get(ENDIAN),
    })?;
    let kind = |section: &Section| section.input.elf_section_header().sh_type.get(ENDIAN);
    let note = sections
        .iter()
        .find(|section| kind(section) == elf::SHT_NOTE);
    let note = note.ok_or("it has no metadata")?;
    writer.write_align_program_headers();
    for (p_type, p_flags, start, size, p_align) in [
        (
            elf::PT_LOAD,
            elf::PF_R | elf::PF_W | elf::PF_X,
            0,
            end,
            PAGE,
        ),
        (
            elf::PT_NOTE,
            elf::PF_R,
            note.address,
            note.input.size(),
            note.input.align(),
        ),
    ] {
        writer.write_program_header(&ProgramHeader {
            p_type,
            p_flags,
            p_offset: start,
            p_vaddr: start,
            p_paddr: start,
            p_filesz: size,
            p_memsz: size,
            p_align,
        });
    }
    for (section, bytes) in sections.iter().zip(contents) {
        writer.pad_until(section.address);
        writer.write(bytes);
    }
    let entry = |st_name, section: SectionIndex, st_value, input: &elf::Sym64<Endianness>| Sym {
        section: Some(section.0),
        st_name,
        st_info: input.st_info,
        st_other: input.st_other,
        st_shndx: elf::SHN_UNDEF,
        st_value,
        st_size: input.st_size.get(ENDIAN),
    };
    writer.write_null_dynamic_symbol();
    for &((_, name), section, address, input) in &symbols {
        let name = writer.dynamic_string_offset(Some(name));
        writer.write_dynamic_symbol(&entry(name, section, address, input));
    }
    writer.write_dynstr();
    writer.write_align_relocation();
    for pointer in pointers {
        writer.write_relocation(true, pointer);
    }
    writer.write_null_symbol();
    for &((name, _), section, address, input) in &symbols {
        let name = writer.string_offset(Some(name));
        writer.write_symbol(&entry(name, section, address, input));
    }
    writer.write_strtab();
    writer.write_shstrtab();

    writer.write_null_section_header();
    for (section, name) in sections.iter().zip(names) {
        let input = section.input.elf_section_header();
        writer.write_section_header(&SectionHeader {
            sh_name: writer.section_name_offset(Some(name)),
            sh_type: match kind(section) {
                elf::SHT_NOBITS => elf::SHT_PROGBITS,
                other => other,
            },
            sh_flags: input.sh_flags.get(ENDIAN),
            sh_addr: section.address,
            sh_offset: section.address,
            sh_size: section.input.size(),
            sh_link: 0,
            sh_info: 0,
            sh_addralign: section.input.align(),
            sh_entsize: input.sh_entsize.get(ENDIAN),
        });
    }
    writer.write_dynsym_section_header(dynsym_address, 1);
    writer.write_dynstr_section_header(dynstr_address);
    let entry_size = size_of::<elf::Rela64<Endianness>>() as u64;
    writer.write_section_header(&SectionHeader {
        sh_name: writer.section_name_offset(Some(relocations_name)),
        sh_type: elf::SHT_RELA,
        sh_flags: elf::SHF_ALLOC,
        sh_addr: relocations,
        sh_offset: relocations,
        sh_size: pointers.len() as u64 * entry_size,
        sh_link: dynsym.0,
        sh_info: 0,
        sh_addralign: 8,
        sh_entsize: entry_size,
    });
    writer.write_symtab_section_header(1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(())
}
