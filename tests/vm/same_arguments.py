# SPDX-License-Identifier: GPL-2.0-or-later
"""For gdb: stops a guest at many functions, and prints their arguments by two files.

Inferior 1 has kmapx-elf's file, and inferior 2 the debug vmlinux. They take turns on QEMU's stub,
while the guest stands still. Each line is "KIND|FUNCTION|ARGUMENT|OURS|THEIRS", with "?" for a
value that is optimized out.
"""
import os
import re
from typing import Dict, Iterator, Optional, Set

import gdb

# Each in a way that users set a breakpoint. Some have arguments on the stack, or structs.
STARTS = [
    "break vfs_read", "break *vfs_write", "hbreak do_sys_openat2", "break do_mmap",
    "break seq_printf", "break vfs_mkdir", "break notify_change", "break timestamp_truncate",
    "break vfs_rename", "break vfs_unlink", "break kernel_clone", "break handle_mm_fault",
    "break do_exit", "break begin_new_exec", "break vm_area_dup", "break unmap_vmas",
]
# From each of those, the guest goes on to this many functions that they call.
CALLEES_PER_START = 9
STEPS_PER_STOP = 2
# How many interrupts must come at a function's first instruction, and within how many.
NR_INTERRUPTS = 2
INTERRUPTS_MAX = 400
# That takes x86's entry code past the saving and clearing of the registers.
STEPS_PER_INTERRUPT = 60

Arguments = Dict[str, str]


def run(command: str) -> str:
    return gdb.execute(command, to_string=True) or ""


def switch_to(inferior: int) -> None:
    if gdb.selected_thread():
        run("disconnect")
    run(f"inferior {inferior}")
    run("target remote " + os.environ["STUB_SOCKET"])


def run_to(command: str) -> None:
    run(command)
    run("continue")
    run("delete")


def text_of(value: gdb.Value) -> str:
    if value.is_optimized_out:
        return "?"
    return value.format_string(format="x").replace("\n", " ")


def function_block(frame: gdb.Frame) -> Optional[gdb.Block]:
    """The debug vmlinux may have an inlined function start where its caller does."""
    try:
        block = frame.block()
    except RuntimeError:
        return None
    while block.superblock and not block.superblock.is_static:
        block = block.superblock
    return block if block.function else None


def arguments_of(frame: gdb.Frame) -> Arguments:
    block = function_block(frame)
    symbols = [symbol for symbol in block or [] if symbol.is_argument]
    return {symbol.name: text_of(symbol.value(frame)) for symbol in symbols}


def is_at_entry(frame: gdb.Frame) -> bool:
    block = function_block(frame)
    return block is not None and block.start == frame.pc()


def frames() -> Iterator[gdb.Frame]:
    frame: Optional[gdb.Frame] = gdb.newest_frame()
    while frame:
        yield frame
        frame = frame.older()


def true_arguments(ours: Arguments) -> Arguments:
    """Returns the debug vmlinux's values for those that we have.

    GCC gives some arguments one place for the whole function, which holds only after its prologue.
    So where a value differs and has no list of places, the debug vmlinux has none to compare.
    """
    switch_to(2)
    frame = next(frame for frame in frames() if frame.type() != gdb.INLINE_FRAME)
    frame.select()
    theirs = {name: value for name, value in arguments_of(frame).items()
              if value == ours.get(name) or "multi-location" in run("info address " + name)}
    switch_to(1)
    return theirs


def report(kind: str, function: Optional[str], ours: Arguments, theirs: Arguments) -> None:
    for name, value in ours.items():
        print(kind, function, name, value, theirs.get(name, "?"), sep="|")


def report_entry(kind: str) -> None:
    frame = gdb.newest_frame()
    function, ours = frame.name(), arguments_of(frame)
    for outer in list(frames())[1:]:
        if not is_at_entry(outer):
            report("outer", outer.name(), arguments_of(outer), {})
    report(kind, function, ours, true_arguments(ours))


def callees() -> Set[int]:
    """Returns the functions with arguments that the current one names in its code."""
    found = set()
    for address in re.findall(r"(0x[0-9a-f]+) <\w+>$", run("disassemble"), re.MULTILINE):
        block = gdb.block_for_pc(int(address, 16))
        if block and block.function and any(symbol.is_argument for symbol in block):
            found.add(block.start)
    return found


def visit_callees(seen: Set[int]) -> None:
    """Stops at functions that the current one leads to, or until it is called again."""
    start = gdb.newest_frame().pc()
    waiting = callees()
    for _ in range(CALLEES_PER_START):
        for address in waiting - seen:
            run(f"break *{address}")
        run_to(f"break *{start}")
        if gdb.newest_frame().pc() == start:
            return
        seen.add(gdb.newest_frame().pc())
        waiting |= callees()
        report_entry("entry")
        for _ in range(STEPS_PER_STOP):
            run("stepi")
            frame = gdb.newest_frame()
            if not is_at_entry(frame):
                report("stepped", frame.name(), arguments_of(frame), {})


def interrupted_frame() -> Optional[gdb.Frame]:
    """Returns the frame that an interrupt has stopped at its first instruction, if there is one."""
    for frame in frames():
        older = frame.older()
        if frame.type() == gdb.SIGTRAMP_FRAME and older and is_at_entry(older):
            return older
    return None


def catch_interrupt() -> bool:
    """Holds what shows during an interrupt to the arguments that the function then goes on with."""
    run_to("break " + os.environ["TIMER_HANDLER"])
    frame = interrupted_frame()
    if not frame or not arguments_of(frame):
        # The guest must get on, or the next interrupt would come at the same place.
        run_to("break handle_mm_fault")
        return False

    function, pc, sp = frame.name(), frame.pc(), int(frame.read_register("sp"))
    views = []
    for _ in range(STEPS_PER_INTERRUPT):
        frame = interrupted_frame()
        if frame and frame.pc() == pc:
            views.append(arguments_of(frame))
        run("stepi")
    run_to(f"break *{pc} if (unsigned long)$sp == {sp % 2**64}")
    theirs = true_arguments(arguments_of(gdb.newest_frame()))
    for ours in views:
        report("interrupted", function, ours, theirs)
    return any(set(ours.values()) != {"?"} for ours in views) and bool(theirs)


def show_as_typed(function: str) -> None:
    run_to("break " + function)
    print(run("frame") + run("info args"), end="")


def main() -> None:
    seen: Set[int] = set()

    run("set suppress-cli-notifications on")
    switch_to(1)
    for start in STARTS:
        run_to(start)
        report_entry("start")
        visit_callees(seen)

    nr_caught = 0
    for _ in range(INTERRUPTS_MAX):
        nr_caught += catch_interrupt()
        if nr_caught == NR_INTERRUPTS:
            break

    show_as_typed("nf_conntrack_set_hashsize")
    print(run("print kp->name"), end="")


try:
    main()
finally:
    switch_to(1)
    run("delete")
    run("set {int}&edge_ms = 1")
    run("detach")
