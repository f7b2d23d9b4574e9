# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs in drgn. Writes each stock helper's answer to a file of its own in the folder argv[1]."""
import os
import sys
import traceback

import drgn
from drgn.helpers import linux

prog = drgn.get_default_prog()
folder, sleeper, in_module = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])


def text(value):
    return (value if isinstance(value, bytes) else value.string_()).decode()


def first_page():
    """The frame that holds the sleeper's first instruction, and the bytes in it."""
    memory = linux.find_task(sleeper).mm
    page = linux.follow_page(memory, memory.start_code)
    return [int(linux.page_to_pfn(page)), prog.read(linux.page_to_virt(page), 16).hex()]


QUESTIONS = {
    "tasks": lambda: (int(task.pid) for task in linux.for_each_task()),
    "find_task": lambda: [text(linux.find_task(sleeper).comm)],
    "stack": lambda: (frame.name for frame in prog.stack_trace(sleeper)),
    "dmesg": lambda: [text(linux.get_dmesg())],
    "modules": lambda: (text(module.name) for module in linux.for_each_module()),
    "cpus": lambda: linux.for_each_online_cpu(),
    "per_cpu": lambda: (f"{int(rq.cpu)} {text(rq.idle.comm)}" for rq in (
        linux.per_cpu(prog["runqueues"], cpu) for cpu in linux.for_each_online_cpu())),
    "sysctls": lambda: [int(prog["sysctl_overcommit_memory"]),
                        text(prog["init_uts_ns"].name.release)],
    "mounts": lambda: (text(linux.mount_dst(mount)) for mount in linux.for_each_mount()),
    "slabs": lambda: (text(cache.name) for cache in linux.for_each_slab_cache()),
    "disks": lambda: (text(linux.disk_name(disk)) for disk in linux.for_each_disk()),
    "netdevs": lambda: (text(linux.netdev_get_by_index(net, 1).name)
                        for net in linux.for_each_net()),
    "files": lambda: (f"{fd} {text(linux.d_path(file.f_path))}"
                      for fd, file in linux.for_each_file(linux.find_task(sleeper))),
    "pages": first_page,
    "cmdline": lambda: map(text, linux.cmdline(linux.find_task(sleeper))),
    "bpf": lambda: (text(program.aux.name) for program in linux.bpf_prog_for_each()),
    "module_stack": lambda: (frame.name for frame in prog.stack_trace(in_module)),
    "module_variable": lambda: [int(prog["nf_conntrack_max"])],
    "module_type": lambda: [prog.type("struct nf_conntrack_helper").members[0].name],
    "module_symbol": lambda: [prog.symbol(prog.symbol("nf_conntrack_in").address + 1).name],
}

os.mkdir(folder)
for name, question in QUESTIONS.items():
    with open(f"{folder}/{name}", "w") as answer:
        try:
            for line in question():
                print(line, file=answer)
        except Exception:
            # Unchained, so that each "Traceback" line starts with its question's name.
            print(name, traceback.format_exc(limit=-2, chain=False), file=sys.stderr)
