# SPDX-License-Identifier: GPL-2.0-or-later
"""The parts of /proc/kcore that gdb must keep out of."""
import re
from typing import List, Optional

import gdb

from kmapx_elf import Core, Range, SymbolFile

# No kernel image is this large.
IMAGE_SIZE_MAX = 1 << 30


def gone_modules(file: SymbolFile, kcore: Core) -> List[Range]:
    """kcore has zeros where a module was, or another module."""
    rows = map(str.split, (kcore.proc_file("modules") or "").splitlines())
    bases = {row[0]: row[5] for row in rows if len(row) > 5}
    gone = set()
    for name, base in file.modules.items():
        # /proc/modules has 0 for every base under kptr_restrict.
        has_moved = base != "-" and bases.get(name, base).strip("0x") and bases.get(name) != base
        if name not in bases or has_moved:
            gone.add(name)
    # A module's sections have names such as ".text.xfs".
    return [region for name, region in file.regions if name[1:].partition(".")[2] in gone]


def in_linear_map(file: SymbolFile, kcore: Core, physical: Range) -> List[Range]:
    """The kernel maps all memory a second time, and kcore has a segment for each piece."""
    ranges = []
    for load in kcore.loads:
        # The image's own segment has a physical address too.
        if 0 <= file.landmarks.get("_stext", 0) - load.address < load.size:
            continue
        start, end = max(physical[0], load.physical), min(physical[1], load.physical + load.size)
        ranges.append((load.address + start - load.physical, load.address + end - load.physical))
    return ranges


def physical_image(kcore: Core) -> Optional[Range]:
    found = re.search(r"(\w+)-\w+ : Kernel code\n.*?\w+-(\w+) : Kernel data",
                      kcore.proc_file("iomem") or "", re.DOTALL)
    return (int(found[1], 16), int(found[2], 16) + 1) if found else None


def hypervisor_data(file: SymbolFile, image: Optional[Range]) -> List[Range]:
    marks = file.landmarks
    if "__hyp_rodata_start" in marks or "__init_end" in marks:
        return [(marks.get(f"__hyp_{part}_start", 0), marks.get(f"__hyp_{part}_end", 0))
                for part in ("rodata", "data", "bss")]
    # Without CONFIG_KALLSYMS_ALL nothing says where it is, so all after the text is left alone.
    text_end = file.hypervisor_text()[1]
    size = image[1] - image[0] if image else IMAGE_SIZE_MAX
    return [(text_end, marks.get("_stext", text_end) + size)]


def hypervisor_pool(file: SymbolFile) -> Range:
    """The physical memory that the kernel has set aside for the hypervisor."""
    read = gdb.selected_inferior().read_memory
    try:
        base, size = (int.from_bytes(read(file.landmarks[name], 8),
                                     "big" if file.is_big_endian else "little")
                      for name in ("hyp_mem_base", "hyp_mem_size"))
    except (KeyError, gdb.error):
        return (0, 0)
    return (base, base + size)


def hypervisor(file: SymbolFile, kcore: Core) -> List[Range]:
    """One read of a page that protected KVM has taken stops the machine."""
    if not file.may_be_protected():
        return []
    image = physical_image(kcore)
    ranges = [file.hypervisor_text()] + hypervisor_data(file, image)
    if image:
        ranges += in_linear_map(file, kcore, image)
    # Only a file of this boot knows where the pool's two variables are.
    if file.title.get("boot_id") == kcore.boot_id():
        ranges += in_linear_map(file, kcore, hypervisor_pool(file))
    return ranges
