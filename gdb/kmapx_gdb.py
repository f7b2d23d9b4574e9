# SPDX-License-Identifier: GPL-2.0-or-later
"""gdb commands for a kernel whose symbols and types come from kmapx-elf."""
from typing import Callable, Iterator

import gdb

# The top two bits of a log descriptor's state word, once its text has been written.
LOG_COMMITTED, LOG_FINALIZED = 1, 2


def variable(name: str) -> gdb.Value:
    symbol = gdb.lookup_global_symbol(name) or gdb.lookup_static_symbol(name)
    if symbol is not None:
        return symbol.value()
    try:
        gdb.parse_and_eval(f"&{name}")
    except gdb.error:
        raise gdb.GdbError(f"the kernel doesn't list {name}: that needs CONFIG_KALLSYMS_ALL")
    raise gdb.GdbError(f"{name} has no type: that needs the kernel's BTF, or its debug vmlinux "
                       "as kmapx's --vmlinux")


def read(address: gdb.Value, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(int(address), size))


def printable(text: bytes) -> str:
    """Anyone can choose a task's name, so what a terminal would act on is shown as an escape."""
    return "".join(chr(byte) if 32 <= byte < 127 or byte == 9 else f"\\x{byte:02x}"
                   for byte in text)


def array_text(array: gdb.Value) -> str:
    return printable(read(array.address, array.type.sizeof).partition(b"\0")[0])


def entries(head: gdb.Value, struct: str, member: str) -> Iterator[gdb.Value]:
    """Pointers to the structures that the list at head links through that member."""
    pointer = gdb.lookup_type(f"struct {struct}").pointer()
    offset = int(gdb.Value(0).cast(pointer)[member].address)
    seen = set()
    node = head["next"]
    while node != head.address:
        if int(node) in seen:
            raise gdb.GdbError(f"the list of {struct} is broken, or changed while it was read")
        seen.add(int(node))
        yield gdb.Value(int(node) - offset).cast(pointer)
        node = node["next"]


def tasks() -> Iterator[str]:
    """List every thread: its struct task_struct, its id and its name."""
    for process in entries(variable("init_task")["tasks"], "task_struct", "tasks"):
        for task in entries(process["signal"]["thread_head"], "task_struct", "thread_node"):
            yield f"{int(task):#x} {int(task['pid']):7} {array_text(task['comm'])}"


def modules() -> Iterator[str]:
    """List every module: its struct module and its name."""
    for module in entries(variable("modules"), "module", "list"):
        yield f"{int(module):#x} {array_text(module['name'])}"


def log_text(ring: gdb.Value, place: gdb.Value, length: int) -> bytes:
    """A record is a word with its id, then text. One that would pass the ring's end is at 0."""
    size = 1 << int(ring["size_bits"])
    begin, end = int(place["begin"]), int(place["next"])
    # An odd position stands for no text.
    if begin & 1 or not length:
        return b""
    # Positions count on through each lap of the ring, and overflow once, early on.
    start = 0 if begin % size + (end - begin) % (2 * size) > size else begin % size
    return read(ring["data"] + start + place["begin"].type.sizeof, length)


def log() -> Iterator[str]:
    """Print the kernel's log."""
    ring = variable("prb")["desc_ring"]
    count = 1 << int(ring["count_bits"])
    id_bits = 8 * ring["head_id"].type.sizeof - 2
    oldest, newest = int(ring["tail_id"]["counter"]), int(ring["head_id"]["counter"])
    for number in range(oldest, oldest + (newest - oldest) % count + 1):
        descriptor, info = ring["descs"][number % count], ring["infos"][number % count]
        if int(descriptor["state_var"]["counter"]) >> id_bits & 3 in (LOG_COMMITTED, LOG_FINALIZED):
            seconds, microseconds = divmod(int(info["ts_nsec"]) // 1000, 1000000)
            message = log_text(variable("prb")["text_data_ring"], descriptor["text_blk_lpos"],
                               int(info["text_len"]))
            for line in message.split(b"\n"):
                yield f"[{seconds:5}.{microseconds:06}] {printable(line)}"


class Listing(gdb.Command):
    """Prints the lines of a function, and takes that function's text for its help."""

    def __init__(self, name: str, lines: Callable[[], Iterator[str]]) -> None:
        self.__doc__ = lines.__doc__
        self.lines = lines
        super().__init__(name, gdb.COMMAND_DATA)

    def invoke(self, argument: str, from_tty: bool) -> None:
        for line in self.lines():
            gdb.write(line + "\n")


class PerCpu(gdb.Function):
    """$kmapx_per_cpu(VARIABLE, CPU) is that CPU's copy of a per-CPU variable."""

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        if len(arguments) != 2 or arguments[0].address is None:
            raise gdb.GdbError("$kmapx_per_cpu takes a per-CPU variable and a CPU's number")
        address, cpu = arguments[0].address, int(arguments[1])
        offsets = variable("__per_cpu_offset")
        mask = variable("__cpu_possible_mask")["bits"]
        word, bit = divmod(cpu, 8 * mask[0].type.sizeof)
        if not 0 <= word <= mask.type.range()[1] or not int(mask[word]) >> bit & 1:
            raise gdb.GdbError(f"there is no CPU {cpu}")
        return (address.cast(offsets[cpu].type) + offsets[cpu]).cast(address.type).dereference()


Listing("kmapx-tasks", tasks)
Listing("kmapx-modules", modules)
Listing("kmapx-log", log)
PerCpu("kmapx_per_cpu")
