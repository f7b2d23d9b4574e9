# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads what gdb doesn't tell a script: the headers of a kmapx-elf file, and those of a core."""
import os
import struct
from typing import BinaryIO, Dict, List, NamedTuple, Optional, Tuple

ET_EXEC = 2
PT_LOAD, PT_NOTE = 1, 4
SHT_NOBITS = 8
SHF_ALLOC = 2
# In the file header, these say that the real number is in the first section's header.
PN_XNUM = SHN_XINDEX = 0xffff

# The symbols that the guard goes by.
LANDMARKS = """_text _stext __init_end __per_cpu_start sysctl_bootid
    __hyp_idmap_text_start __hyp_text_end __hyp_rodata_start __hyp_rodata_end __hyp_data_start
    __hyp_data_end __hyp_bss_start __hyp_bss_end hyp_mem_base hyp_mem_size""".split()

# From the first address up to the second.
Range = Tuple[int, int]


class Section(NamedTuple):
    name_offset: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int


class Segment(NamedTuple):
    type: int
    offset: int
    address: int
    physical: int
    size: int


class Elf:
    """Anything that is wrong with the file raises ValueError."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.size = os.fstat(file.fileno()).st_size
        ident = self.read(0, 16)
        if ident[:4] != b"\x7fELF":
            raise ValueError("no ELF file")
        self.is_wide = ident[4] == 2
        self.order = ">" if ident[5] == 2 else "<"
        (self.type, _entry, self.segments_offset, self.sections_offset, self.nr_segments,
         self.nr_sections, self.names_index) = self.table("H6x3W8xH2x2H", 16, 1)[0]

    def read(self, offset: int, size: int) -> bytes:
        data = os.pread(self.file.fileno(), size, offset) if offset + size <= self.size else b""
        if len(data) != size:
            raise ValueError("cut short")
        return data

    def layout(self, fields: str) -> struct.Struct:
        """A "W" among the fields is a word of the file's size."""
        return struct.Struct(self.order + fields.replace("W", "Q" if self.is_wide else "I"))

    def table(self, fields: str, offset: int, count: int) -> List[Tuple[int, ...]]:
        layout = self.layout(fields)
        return list(layout.iter_unpack(self.read(offset, layout.size * count)))

    def first_sections(self, count: int) -> List[Section]:
        return [Section(*row[:8]) for row in self.table("2I4W2I2W", self.sections_offset, count)]

    def sections(self) -> List[Tuple[str, Section]]:
        first = self.first_sections(1)[0]
        sections = self.first_sections(self.nr_sections or first.size or 1)
        index = first.link if self.names_index == SHN_XINDEX else self.names_index
        if index >= len(sections):
            raise ValueError("no names of sections")
        names = self.contents(sections[index])
        return [(names[s.name_offset:names.find(b"\0", s.name_offset)].decode("latin-1"), s)
                for s in sections]

    def contents(self, section: Section) -> bytes:
        return self.read(section.offset, section.size)

    def segments(self) -> List[Segment]:
        count = self.first_sections(1)[0].info if self.nr_segments == PN_XNUM else self.nr_segments
        fields = "I4x4W16x" if self.is_wide else "I4W12x"
        return [Segment(*row) for row in self.table(fields, self.segments_offset, count)]

    def symbol(self, symbols: bytes, names: bytes, name: str) -> Optional[int]:
        """The address of the only symbol of that name. kmapx-elf writes a string for each."""
        string = b"\0" + name.encode() + b"\0"
        if names.count(string) != 1:
            return None
        entry = self.layout("I4xW8x" if self.is_wide else "IW8x")
        wanted = self.layout("I").pack(names.find(string) + 1)
        at = symbols.find(wanted)
        while at > 0 and at % entry.size:
            at = symbols.find(wanted, at + 1)
        if not 0 <= at <= len(symbols) - entry.size:
            return None
        return int(entry.unpack_from(symbols, at)[1])


def key_values(words: List[str]) -> Dict[str, str]:
    return {key: value for key, _, value in (word.partition("=") for word in words)}


class SymbolFile:
    """A file of kmapx-elf. Any other raises ValueError."""

    def __init__(self, path: str) -> None:
        self.path = path
        with open(path, "rb") as file:
            elf = Elf(file)
            self.read(elf, elf.sections() if elf.type == ET_EXEC else [])

    def read(self, elf: Elf, sections: List[Tuple[str, Section]]) -> None:
        by_name = dict(sections)
        if not {".note.kmapx", ".kmapx.modules", ".symtab", ".strtab"} <= by_name.keys():
            raise ValueError("not kmapx's")
        self.is_big_endian = elf.order == ">"
        # The title is the name of a note, which follows three words.
        note = elf.contents(by_name[".note.kmapx"])[12:].rstrip(b"\0")
        self.title = key_values(note.decode("latin-1").split())
        rows = elf.contents(by_name[".kmapx.modules"]).decode("latin-1").splitlines()
        # Each module's base, as text.
        self.modules = {row[0]: row[1] for row in map(str.split, rows)
                        if len(row) > 1 and row[0] != "#"}
        symbols, names = elf.contents(by_name[".symtab"]), elf.contents(by_name[".strtab"])
        found = ((name, elf.symbol(symbols, names, name)) for name in LANDMARKS)
        self.landmarks = {name: address for name, address in found if address is not None}

        placed = [(name, section) for name, section in sections if section.flags & SHF_ALLOC]
        # Each region of the kernel's memory, by its section's name.
        self.regions = [(name, (s.address, s.address + s.size)) for name, s in placed]
        # Where the file has only zeros to show for the kernel's memory.
        self.blanks = [(s.address, s.address + s.size) for _, s in placed if s.type == SHT_NOBITS]
        for name, section in placed:
            if name == ".text" and section.type != SHT_NOBITS:
                self.find_unread_code(elf, section)

    def hypervisor_text(self) -> Range:
        """arm64's, by the rule of common/holes.h: without an edge, it runs to the text's end."""
        texts = [region for name, region in self.regions if name == ".text"] or [(0, 0)]
        return (self.landmarks.get("__hyp_idmap_text_start", texts[0][0]),
                self.landmarks.get("__hyp_text_end", texts[-1][1]))

    def may_be_protected(self) -> bool:
        return self.title.get("arch") == "aarch64" and self.title.get("protected_kvm") != "0"

    def find_unread_code(self, elf: Elf, text: Section) -> None:
        """kmapx-elf --code reads neither the image's header nor a protected hypervisor."""
        if self.may_be_protected():
            self.blanks.append(self.hypervisor_text())
        for name in "_text", "_stext":
            size = self.landmarks.get(name, 0) - text.address
            if 0 < size <= text.size and not any(elf.read(text.offset, size)):
                self.blanks.append((text.address, text.address + size))


class Core:
    """An ELF dump, or /proc/kcore."""

    def __init__(self, path: str) -> None:
        self.path = path
        with open(path, "rb") as file:
            elf = Elf(file)
            segments = elf.segments()
            notes = b"".join(elf.read(s.offset, s.size) for s in segments if s.type == PT_NOTE)
        # A dump may have been cut short.
        self.loads = [s._replace(size=max(0, min(s.size, elf.size - s.offset)))
                      for s in segments if s.type == PT_LOAD]
        # VMCOREINFO is lines of text, and this is its first.
        _, first, rest = notes.partition(b"OSRELEASE=")
        self.info = key_values((first + rest).partition(b"\0")[0].decode("latin-1").splitlines())

    def proc_file(self, name: str) -> Optional[str]:
        """That file of /proc, if this is the running kernel's memory."""
        path = os.path.realpath(self.path)
        if os.path.basename(path) != "kcore":
            return None
        try:
            with open(os.path.join(os.path.dirname(path), name), encoding="latin-1") as file:
                return file.read()
        except OSError:
            return None

    def boot_id(self) -> Optional[str]:
        """Only the running kernel tells it so."""
        text = self.proc_file("sys/kernel/random/boot_id")
        return text and text.strip()
