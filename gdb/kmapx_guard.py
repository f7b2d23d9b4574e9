# SPDX-License-Identifier: GPL-2.0-or-later
"""Keeps gdb truthful while it has a file of kmapx-elf, and does nothing while it has none.

gdb shows a section that has no bytes as zeros, also where a dump lacks the memory. So each range
that it would get wrong, or must not touch, is made write-only with its "mem" command. A file of
another boot than the target's is refused.
"""
import os
import re
import runpy
from typing import Dict, Iterable, List, NamedTuple, Optional, Set, Union

import gdb

import kmapx_live
from kmapx_elf import Core, Range, SymbolFile

ADDRESS_END = 1 << 64

# Each is read when gdb reads it, since the file may be replaced later.
symbol_files: Dict[gdb.Objfile, SymbolFile] = {}
# Those that are known to be of the target's boot.
confirmed: List[SymbolFile] = []
# The regions that this script has given gdb.
forbidden: List[Range] = []
# The numbers of the inferiors that have a target. Asking gdb would make it talk to a remote one.
connected: Set[int] = set()
has_commands = False


class Target(NamedTuple):
    """What gdb is looking at. One that is connected and has no core is remote, or a process."""

    is_connected: bool
    core: Optional[Core]
    executable: Optional[SymbolFile]


def run(command: str) -> str:
    """The output is decoded as Python decodes a path, whatever gdb takes the locale to be."""
    try:
        return os.fsdecode((gdb.execute(command, to_string=True) or "").encode())
    except UnicodeDecodeError as error:
        return os.fsdecode(error.object)


def file_name(owner: Union[gdb.Objfile, gdb.Progspace]) -> Optional[str]:
    try:
        return owner.filename
    except UnicodeDecodeError as error:
        return os.fsdecode(error.object)


def open_ours(path: Optional[str]) -> Optional[SymbolFile]:
    try:
        return SymbolFile(path) if path and os.path.isfile(path) else None
    except (OSError, ValueError):
        return None


def find_target() -> Target:
    """gdb tells the names of the core and the executable only in this command."""
    is_connected = gdb.selected_inferior().num in connected
    paths = dict(re.findall(r"^Local (core dump|exec) file:\s*`(.*)',\s+file type",
                            run("info target"), re.MULTILINE))
    try:
        core = Core(paths["core dump"]) if is_connected and "core dump" in paths else None
    except (OSError, ValueError):
        # Nothing says which memory it has, so none is trusted.
        core, is_connected = None, False
    return Target(is_connected, core, open_ours(paths.get("exec")))


def merged(ranges: Iterable[Range]) -> List[Range]:
    result: List[Range] = []
    for start, end in sorted(r for r in ranges if r[0] < r[1]):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def outside(ranges: Iterable[Range]) -> List[Range]:
    """All addresses that are in none of them."""
    edges = [0] + [edge for each in merged(ranges) for edge in each] + [ADDRESS_END]
    return list(zip(edges[::2], edges[1::2]))


def without(ranges: List[Range], others: List[Range]) -> List[Range]:
    return outside(outside(ranges) + others)


def write_only_regions() -> Dict[Range, str]:
    """The number of each such region that gdb has."""
    rows = re.findall(r"^(\d+)\s+[yn]\s+(0x\w+) (0x\w+) wo", run("info mem"), re.MULTILINE)
    return {(int(start, 16), int(end, 16) % ADDRESS_END): number for number, start, end in rows}


def is_in_force() -> bool:
    """gdb drops a region that overlaps another, such as one of the user's."""
    return set(forbidden) <= set(write_only_regions())


def forbid(ranges: Iterable[Range]) -> None:
    """Replaces this script's regions, and leaves the user's own."""
    wanted = [(start, end % ADDRESS_END) for start, end in merged(ranges)]
    if wanted == forbidden:
        return
    ours = set(forbidden)
    for region, number in write_only_regions().items():
        if region in ours:
            run(f"delete mem {number}")
    forbidden[:] = wanted
    # Otherwise the first region would make all memory outside it inaccessible.
    run("set mem inaccessible-by-default off")
    for low, high in wanted:
        run(f"mem {low:#x} {high:#x} wo")


def per_cpu_template(file: SymbolFile) -> List[Range]:
    """Per-CPU variables have their symbols in freed memory, unless those are offsets from 0."""
    start, end = file.landmarks.get("__per_cpu_start", 0), file.landmarks.get("__init_end", 0)
    return [(start, end)] if 0 < start < end else []


def false_memory(file: SymbolFile, target: Target) -> List[Range]:
    if not target.is_connected:
        return file.blanks
    # gdb never falls back from a running target on the file.
    if not target.core:
        return per_cpu_template(file)
    dumped = [(load.address, load.address + load.size) for load in target.core.loads]
    ranges = without(file.blanks, dumped) + per_cpu_template(file)
    if target.core.boot_id():
        ranges += kmapx_live.hypervisor(file, target.core)
        ranges += kmapx_live.gone_modules(file, target.core)
    return ranges


def boot_id_in_memory(file: SymbolFile) -> Optional[str]:
    try:
        address = file.landmarks["sysctl_bootid"]
        return bytes(gdb.selected_inferior().read_memory(address, 16)).hex()
    except (KeyError, gdb.error):
        return None


def runs_in_kernel() -> bool:
    """Only where the kernel has the upper half of the addresses. On s390x this never tells."""
    try:
        return int(gdb.newest_frame().pc()) >= ADDRESS_END // 2
    except gdb.error:
        return False


def find_misfit(file: SymbolFile, core: Optional[Core]) -> Optional[str]:
    """Why the file is not of the target's boot, if there is evidence of that."""
    info = core.info if core else {}
    text = file.landmarks.get("_stext")
    for what, ours, theirs in (
            ("the release", file.title.get("release"), info.get("OSRELEASE")),
            ("_stext", text and f"{text:x}", info.get("SYMBOL(_stext)"))):
        if ours and theirs and ours != theirs:
            return f"{what} is {ours!r} in the file, and {theirs!r} in the target"
    boot_id = file.title.get("boot_id", "").replace("-", "")
    if not boot_id:
        return None
    # A wrong file's address must not be read on the running kernel, which has a safer way.
    target_id = (core and core.boot_id()) or boot_id_in_memory(file)
    if not target_id and not core and "sysctl_bootid" in file.landmarks and runs_in_kernel():
        return "the target has no memory where the file has the kernel"
    if not target_id:
        return None
    if target_id.replace("-", "") != boot_id:
        return f"its boot id, {boot_id!r}, is not the target's"
    confirmed.append(file)
    return None


def drop_symbols(objfile: gdb.Objfile, file: SymbolFile, target: Target) -> None:
    del symbol_files[objfile]
    if target.executable:
        run("exec-file")
    if file_name(objfile) == file_name(objfile.progspace):
        run("symbol-file")
    elif file.regions:
        run(f"remove-symbol-file -a {file.regions[0][1][0]:#x}")


def refuse_misfits(target: Target, is_loading: bool) -> bool:
    """Drops what came first: gdb can't survive losing what it is in the middle of opening."""
    has_refused = False
    for objfile, file in list(symbol_files.items()):
        misfit = None if file in confirmed else find_misfit(file, target.core)
        if not misfit:
            continue
        has_refused = True
        dropped = "The target has been closed" if is_loading else "The file has been unloaded"
        gdb.write(f"kmapx: {file.path!a} is of another boot: {misfit}.\n"
                  f"{dropped}. Make the file again with kmapx-elf.\n", gdb.STDERR)
        if is_loading:
            run("core-file" if target.core else "disconnect")
            break
        drop_symbols(objfile, file, target)
    return has_refused


def guard(target: Target) -> None:
    files = list(symbol_files.values()) + ([target.executable] if target.executable else [])
    forbid(each for file in files for each in false_memory(file, target))


def refresh(is_connecting: bool = False, is_loading: bool = False) -> None:
    for objfile in [objfile for objfile in symbol_files if not objfile.is_valid()]:
        del symbol_files[objfile]
    # Without any symbols, gdb may still have a file of ours as its executable.
    if gdb.objfiles() and not symbol_files and not forbidden:
        return
    target = find_target()
    guard(target)
    # A remote target can't be asked anything before its first stop.
    if not target.core and (is_connecting or not target.is_connected):
        return
    if refuse_misfits(target, is_loading):
        target = find_target()
    # Again, since some ranges are known only from memory that the first pass has opened up.
    guard(target)


def add_objfile(objfile: gdb.Objfile) -> bool:
    global has_commands
    file = open_ours(file_name(objfile))
    if not file:
        return False
    symbol_files[objfile] = file
    if not has_commands:
        has_commands = True
        runpy.run_path(os.path.join(os.path.dirname(__file__), "kmapx_gdb.py"))
    return True


def on_new_objfile(event: "gdb.events.NewObjFileEvent") -> None:
    if add_objfile(event.new_objfile) or forbidden:
        refresh(is_loading=True)


def on_new_thread(event: "gdb.events.NewThreadEvent") -> None:
    """The first thread is the only sign that a core or a remote target is being opened."""
    number = event.inferior_thread.inferior.num
    if number not in connected:
        connected.add(number)
        confirmed.clear()
        refresh(is_connecting=True)


def on_stop(event: object) -> None:
    """A remote kernel's memory may be out of reach at one stop, and show its boot at the next."""
    if any(file not in confirmed for file in symbol_files.values()):
        refresh()


def on_exit(event: "gdb.events.ExitedEvent") -> None:
    connected.discard(event.inferior.num)
    refresh()


def on_other_change(event: object = None) -> None:
    if not gdb.objfiles():
        refresh()


def executable_from_command_line() -> Optional[SymbolFile]:
    """Before gdb 14, no event tells of a file that is given only as the executable."""
    with open("/proc/self/cmdline", "rb") as file:
        found = re.search(rb"\0--?(?:e|exec)[=\0]([^\0]*)", file.read())
    return open_ours(os.fsdecode(found[1])) if found else None


def start() -> None:
    gdb.events.new_objfile.connect(on_new_objfile)
    gdb.events.new_thread.connect(on_new_thread)
    gdb.events.stop.connect(on_stop)
    gdb.events.exited.connect(on_exit)
    gdb.events.before_prompt.connect(on_other_change)
    if hasattr(gdb.events, "executable_changed"):
        gdb.events.executable_changed.connect(on_other_change)
    elif os.path.exists("/proc/self/cmdline"):
        guard(Target(False, None, executable_from_command_line()))
    # The script may also be sourced by hand, after the file and the target.
    connected.update(inferior.num for inferior in gdb.inferiors() if inferior.pid)
    if [objfile for objfile in gdb.objfiles() if add_objfile(objfile)]:
        refresh()
