# SPDX-License-Identifier: GPL-2.0-or-later
"""ask_dump.py VMCORE FILE...: what drgn finds in a dump, given only those files."""
import sys

import drgn
from drgn.helpers.linux.pid import for_each_task
from drgn.helpers.linux.printk import get_printk_records

prog = drgn.Program()
prog.set_core_dump(sys.argv[1])
prog.load_debug_info(sys.argv[2:])
crashed = prog.crashed_thread()
print("crashed", crashed.tid)
for task in for_each_task(prog):
    print("task", hex(task), task.pid.value_(), task.comm.string_().decode())
    for frame in prog.stack_trace(task):
        # The last frame may be user space's, or have no address at all.
        if not frame.is_inline and frame.registers().get("rip", 0) >> 63:
            print("frame", task.pid.value_(), hex(frame.pc))
            if task == crashed.object:
                print("name", frame.name)
for record in get_printk_records(prog):
    for line in record.text.decode().split("\n"):
        print("log", line)
release = prog["init_uts_ns"].name.release.string_().decode()
print("variable", prog["panic_on_oops"].value_(), release)
