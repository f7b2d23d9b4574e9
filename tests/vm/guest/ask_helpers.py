# SPDX-License-Identifier: GPL-2.0-or-later
"""drgn ask_helpers.py HUNG SLEEPER LISTENER: calls drgn's stock helpers, in the guest of drgn.sh.

Prints "KIND NAME ANSWER" for each, where NAME is the helper and KIND is one of these:

steady  The answer stays the same from now until the guest crashes.
moving  It doesn't, so only two readings of one dump can be compared.
script  NAME is no helper, but a few lines such as a user would write.
stack   NAME is a task of a dump.
failed  The helper has raised an exception.
"""
import contextlib
import io
import itertools
import stat
import sys
from collections.abc import Iterator

import drgn
from drgn import Object, cast, container_of
from drgn.helpers import common, linux

prog = drgn.get_default_prog()
HUNG, SLEEPER, LISTENER = map(int, sys.argv[1:])
# Elsewhere drgn follows frame records, which give no stack pointers, and skip a leaf's caller.
HAS_UNWIND_TABLES = prog.platform.arch == drgn.Architecture.X86_64


def show(value):
    """An object is shown with its type, and by its address if it is too large to have a value."""
    if isinstance(value, Object):
        if value.address_ is not None and drgn.sizeof(value) > 8:
            return f"({value.type_.type_name()})@{value.address_:#x}"
        return f"({value.type_.type_name()}){value.value_()}"
    if isinstance(value, (Iterator, list, tuple)):
        return "[" + " ".join(map(show, value)) + "]"
    return repr(value)


def answer(kind, name, question):
    try:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            text = show(question())
        print(kind, name, text, ascii(printed.getvalue()))
    except Exception as error:
        print("failed", name, ascii(error))


def ask(names, question=lambda helper: helper(), kind="steady"):
    """question gets each of the helpers in turn, and calls it."""
    for name in names.split():
        helper = getattr(linux, name, None) or getattr(common, name)
        answer(kind, name, lambda: question(helper))


def ask_moving(names, question=lambda helper: helper()):
    ask(names, question, "moving")


def first(count, iterable):
    return list(itertools.islice(iterable, count))


def sleeper():
    return linux.find_task(SLEEPER)


def held_file():
    return linux.fget(sleeper(), 7)


def socket_inode():
    return next(file.f_inode for _, file in linux.for_each_file(linux.find_task(LISTENER))
                if stat.S_ISSOCK(int(file.f_inode.i_mode)))


def sock():
    return linux.SOCKET_I(socket_inode()).sk


def code_address():
    return sleeper().mm.start_code


def code_page():
    return linux.follow_page(sleeper().mm, code_address())


def task_page():
    return linux.virt_to_page(sleeper())


def image_page():
    return linux.follow_page(prog["init_mm"].address_of_(), prog["init_task"].address_of_())


def loopback():
    return prog["init_net"].loopback_dev


def inner_cgroup():
    return linux.cgroup_get_from_path("/outer/inner")


def root_css():
    return prog["cgrp_dfl_root"].cgrp.self.address_of_()


def module_list():
    return prog["modules"].address_of_()


def stall_module():
    return linux.find_module("kxt_stall")


def kernfs_tree():
    return linux.kernfs_root(inner_cgroup().kn).kn.dir.children.address_of_()


def kernfs_child():
    return linux.rb_next(linux.rb_first(kernfs_tree()))


def pid_idr():
    return prog["init_pid_ns"].idr.address_of_()


def file_pages():
    return held_file().f_mapping.i_pages.address_of_()


def pid_tasks():
    return sleeper().thread_pid.tasks[0].address_of_()


def listening_buckets():
    table = prog["tcp_hashinfo"]
    return (table.lhash2[i].nulls_head.address_of_() for i in range(table.lhash2_mask + 1))


def frames(task):
    """Only a debug vmlinux knows of inlined calls."""
    return [frame for frame in prog.stack_trace(task) if not frame.is_inline]


def stack(task):
    if not HAS_UNWIND_TABLES:
        return [hex(frame.pc) for frame in frames(task)]
    return [f"{frame.pc:#x}:{frame.sp:#x}" for frame in frames(task)]


def hung_tasks():
    """What the kernel's own detector of hung tasks would print."""
    for task in linux.for_each_task():
        if linux.task_state_to_char(task) == "D" and task.mm:
            yield int(task.pid), [f"{frame.name}@{frame.pc:#x}" for frame in frames(task)]


def complete_types():
    """A module's file only declares the core's types."""
    parameter = prog["kxt_stall_sleep"].type_.parameters[1].type.type
    owner = parameter.member("mod").type.type
    return [(drgn.sizeof(type_), [member.name for member in type_.members])
            for type_ in (parameter, owner, prog.type("struct task_struct"))]


# Tasks and CPUs.
ask("find_task find_pid", lambda f: f(SLEEPER))
ask("pid_task", lambda f: f(sleeper().thread_pid, prog["PIDTYPE_PID"]))
ask("for_each_task", lambda f: [task for task in f() if task.mm and task.pid <= LISTENER])
ask("for_each_pid", lambda f: first(2, f()))
ask("task_state_to_char", lambda f: [f(linux.find_task(pid)) for pid in (HUNG, SLEEPER)])
ask("task_cpu task_thread_info cmdline environ print_files", lambda f: f(sleeper()))
ask("idle_task", lambda f: [f(0), f(1)])
ask_moving("cpu_curr", lambda f: [f(0), f(1)])
ask_moving("loadavg")
ask("to_kthread kthread_data", lambda f: f(linux.find_task(3)))
ask("cpu_possible_mask cpu_present_mask", lambda f: f().bits[0])
ask("for_each_possible_cpu for_each_present_cpu")
# On arm64, the crash takes the other CPU offline.
ask_moving("cpu_online_mask", lambda f: f().bits[0])
ask_moving("for_each_online_cpu")
ask("for_each_cpu cpumask_to_cpulist", lambda f: f(linux.cpu_possible_mask()))
ask("for_each_set_bit for_each_clear_bit", lambda f: f(linux.cpu_possible_mask().bits, 8))
ask("test_bit", lambda f: [f(bit, linux.cpu_possible_mask().bits) for bit in (1, 2)])
ask("per_cpu", lambda f: [f(prog["runqueues"], cpu) for cpu in (0, 1)])
ask("per_cpu_ptr", lambda f: f(loopback().pcpu_refcnt, 1))
ask_moving("percpu_counter_sum", lambda f: f(prog["vm_committed_as"].address_of_()))
ask("for_each_node for_each_online_node")
ask("for_each_node_state", lambda f: f(prog["N_MEMORY"]))
ask("for_each_node_mask", lambda f: f(prog["node_states"][prog["N_CPU"]]))
ask("node_state", lambda f: [f(node, prog["N_ONLINE"]) for node in (0, 1)])
ask("find_user", lambda f: f(0))
ask("for_each_user kaslr_offset pgtable_l5_enabled")

# The log.
ask("get_printk_records", lambda f: [tuple(record) for record in f()[:100]])
ask("get_dmesg", lambda f: f().partition(b"the guest is ready")[:2])
ask_moving("print_dmesg")

# Files, mounts and disks.
ask("fget", lambda f: f(sleeper(), 7))
ask("for_each_file", lambda f: f(sleeper()))
ask("d_path", lambda f: f(held_file().f_path))
ask("dentry_path", lambda f: f(held_file().f_path.dentry))
ask("inode_path inode_paths", lambda f: f(held_file().f_inode))
ask("path_lookup", lambda f: f("/kmapx/kxt_stall.ko").dentry)
ask("for_each_mount print_mounts for_each_disk for_each_partition print_disks print_partitions")
ask("mount_src mount_dst mount_fstype", lambda f: map(f, linux.for_each_mount()))
ask("disk_devt disk_name", lambda f: map(f, linux.for_each_disk()))
ask("part_devt part_name bdev_partno", lambda f: map(f, linux.for_each_partition()))

# Control groups and kernfs.
ask("cgroup_get_from_path", lambda f: f("/outer/inner"))
ask("cgroup_name cgroup_parent cgroup_path", lambda f: f(inner_cgroup()))
ask("css_for_each_child css_for_each_descendant_pre", lambda f: f(root_css()))
ask("css_next_child", lambda f: f(drgn.NULL(prog, root_css().type_), root_css()))
ask("css_next_descendant_pre", lambda f: f(root_css(), root_css()))
ask("kernfs_name kernfs_parent kernfs_path kernfs_root", lambda f: f(inner_cgroup().kn))
ask("kernfs_walk", lambda f: f(prog["sysfs_root_kn"], "module/kxt_stall/parameters"))

# Memory.
ask("follow_page follow_pfn follow_phys vma_find", lambda f: f(sleeper().mm, code_address()))
ask("access_process_vm", lambda f: f(sleeper(), code_address(), 32))
ask("access_remote_vm", lambda f: f(sleeper().mm, code_address(), 32))
ask("for_each_vma", lambda f: f(sleeper().mm))
ask("page_to_pfn page_to_phys page_to_virt page_size compound_head compound_nr compound_order "
    "PageCompound PageHead PageTail PageSlab PageUptodate PageReserved",
    lambda f: [f(code_page()), f(task_page())])
# Most pages' flags change as they are used, but the kernel's own image stays reserved.
ask("decode_page_flags", lambda f: f(image_page()))
ask("virt_to_page virt_to_pfn virt_to_phys", lambda f: f(sleeper()))
ask("pfn_to_page pfn_to_virt PFN_PHYS", lambda f: f(linux.virt_to_pfn(sleeper())))
ask("phys_to_page phys_to_virt PHYS_PFN", lambda f: f(linux.virt_to_phys(sleeper())))
ask("vmalloc_to_page vmalloc_to_pfn find_vmap_area", lambda f: f(sleeper().stack))
ask_moving("for_each_vmap_area")
ask("for_each_page", lambda f: first(3, f()))
ask("totalram_pages for_each_slab_cache get_slab_cache_aliases print_slab_caches")
ask("find_slab_cache", lambda f: f("task_struct"))
ask("find_containing_slab_cache identify_address", lambda f: f(sleeper()))
ask("slab_object_info", lambda f: f(sleeper()).address)
ask("slab_cache_is_merged", lambda f: map(f, linux.for_each_slab_cache()))
ask("slab_cache_for_each_allocated_object",
    lambda f: f(linux.find_slab_cache("net_namespace"), "struct net"))

# The network and BPF.
ask("for_each_net bpf_prog_for_each bpf_map_for_each bpf_link_for_each bpf_btf_for_each")
ask("netdev_get_by_index", lambda f: f(1))
ask("netdev_get_by_name", lambda f: f("lo"))
ask("netdev_for_each_tx_queue netdev_priv", lambda f: f(loopback()))
ask("qdisc_lookup", lambda f: f(loopback(), 0))
ask("SOCKET_I", lambda f: f(socket_inode()))
ask("SOCK_INODE", lambda f: f(sock().sk_socket))
ask("sk_fullsock sk_tcpstate", lambda f: f(sock()))
ask("sock_cgroup_ptr", lambda f: f(sock().sk_cgrp_data.address_of_()))
ask("sk_nulls_for_each", lambda f: [sk for head in listening_buckets() for sk in f(head)])
ask("hlist_nulls_empty", lambda f: sum(map(f, listening_buckets())))

# Modules.
ask("for_each_module")
ask("find_module", lambda f: f("kxt_stall"))
ask("module_address_regions module_percpu_region", lambda f: map(f, linux.for_each_module()))
ask("address_to_module", lambda f: f(prog.symbol("kxt_stall_sleep").address))

# Lists, trees and the like.
ask("list_empty list_is_singular list_count_nodes list_for_each list_for_each_reverse "
    "validate_list_for_each", lambda f: f(module_list()))
ask("list_for_each_entry list_for_each_entry_reverse validate_list_for_each_entry",
    lambda f: f("struct super_block", prog["super_blocks"].address_of_(), "s_list"))
ask("list_first_entry list_first_entry_or_null list_last_entry",
    lambda f: f(module_list(), "struct module", "list"))
ask("list_next_entry list_prev_entry", lambda f: f(stall_module(), "list"))
ask("hlist_empty hlist_for_each", lambda f: f(pid_tasks()))
ask("hlist_for_each_entry", lambda f: f("struct task_struct", pid_tasks(), "pid_links[0]"))
ask("rb_first rb_last RB_EMPTY_ROOT rbtree_inorder_for_each", lambda f: f(kernfs_tree()))
ask("rb_next rb_prev rb_parent RB_EMPTY_NODE", lambda f: f(kernfs_child()))
ask("rbtree_inorder_for_each_entry", lambda f: f("struct kernfs_node", kernfs_tree(), "rb"))
ask("rb_find", lambda f: f("struct kernfs_node", kernfs_tree(), "rb",
                           int(container_of(kernfs_child(), "struct kernfs_node", "rb").hash),
                           lambda key, node: key - int(node.hash)))
ask("idr_find", lambda f: f(pid_idr(), SLEEPER))
ask("idr_for_each", lambda f: f(prog["prog_idr"].address_of_()))
ask("idr_for_each_entry", lambda f: f(prog["btf_idr"].address_of_(), "struct btf"))
ask("xa_for_each radix_tree_for_each", lambda f: f(file_pages()))
ask("xa_load radix_tree_lookup", lambda f: f(file_pages(), 0))
ask("mt_for_each", lambda f: f(sleeper().mm.mm_mt.address_of_()))
ask("mtree_load", lambda f: f(sleeper().mm.mm_mt.address_of_(), code_address()))
ask("waitqueue_active waitqueue_for_each_entry waitqueue_for_each_task",
    lambda f: f(sock().sk_wq.wait.address_of_()))
ask("decode_enum_type_flags", lambda f: f(0x29, prog.type("enum pageflags")))
ask("member_at_offset", lambda f: f(prog.type("struct task_struct"), 100))

answer("script", "hung_tasks", hung_tasks)
answer("script", "complete_types", complete_types)
answer("script", "sleeper_stack", lambda: stack(sleeper()))
if HAS_UNWIND_TABLES:
    answer("script", "user_registers", lambda: frames(sleeper())[-1].registers())
if not prog.flags & drgn.ProgramFlags.IS_LIVE:
    for each in [*linux.for_each_task(), linux.idle_task(0), linux.idle_task(1)]:
        if HAS_UNWIND_TABLES or not each.on_cpu:
            answer("stack", hex(each), lambda: stack(each))
answer("script", "init_code", lambda: prog.symbol(prog.symbol("start_kernel").address + 1).name)
answer("script", "socket_port", lambda: cast("struct inet_sock *", sock()).inet_sport)
print("served", *(module.name for module in prog.modules() if module.debug_file_path))
