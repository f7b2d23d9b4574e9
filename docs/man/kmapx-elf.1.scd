kmapx-elf(1)

# NAME

kmapx-elf - write one ELF file for a kernel and its modules

# SYNOPSIS

*kmapx-elf* [_options_] > _vmlinux.syms_

*kmapx-elf* *--drgn* *-o* _FOLDER_/

*kmapx-elf* *--reduce* _VMLINUX_ *-o* _FILE_

# DESCRIPTION

The file has every sized symbol at its run-time address, and the kernel's
build-id. It fits one boot: *kmapx check* says whether it still does. It gets
mode 0600, because addresses defeat KASLR, and is never written to a terminal.

With no option it also has unwind tables and types, and one line says which of them
the source lacks. *--symbols-only*, *--code*, *--unwind*, *--types*, *--full* and
*--drgn* choose instead what goes in beside the symbols.

Code, unwind tables and types come from the running kernel, a crash dump, a kernel
image or a file of *kmapx save --full*, and types also from a debug vmlinux. An
image gives the core alone, with its init code, at link-time addresses. What is lacking is left out
with a message, but *--code* and *--drgn* fail without what they need.

The file has none of the kernel's data. kmapx installs a hook for gdb, which makes
memory that the target lacks an error, refuses a file of another boot, and adds
commands such as *kmapx-tasks*. _debugging.md_ among kmapx's documents has more.

# OPTIONS

*-o*, *--output* _FILE_
	Write to _FILE_, which appears whole or not at all.

*--symbols-only*
	Add nothing to the symbols. This is the smallest file, and the quickest to write.

*--code*
	Add the live code of the core and the modules. Data is never added.
	What comes before *\_stext* on arm64 and riscv64 is left as zeros. So is
	arm64's hypervisor code, unless the kmapx module says that KVM is not
	protected.

*--unwind*
	Add .debug_frame. On x86-64 it is made from the ORC tables, or from the code
	of a kernel with frame pointers. On arm64 and s390x it is made from the code.

*--types*
	Add DWARF types and prototypes, made from BTF, and the core's BTF as .BTF.
	Variables get their types from a debug vmlinux, or else from the kernel's
	headers, by way of the kmapx module, and from BTF. Most of the core's others get
	a likely type, from a table that kmapx ships.

*--full*
	Add all three, as far as the kernel has them.

*--drgn*
	Write the core at link-time addresses, with types and x86-64's unwind tables. With
	*--module*, write that one module instead, as a further file for drgn's *-s*.
	A module's file fits one load, and needs the core's too.
	kmapx installs a plugin with which drgn needs no such files.

	If *-o* names a folder, or ends in a slash, write _vmlinux.drgn_ and a
	_NAME.ko.drgn_ for every module, or for those of *--module*. The folder must be
	new or empty. A new one gets mode 0700. Bytes of _NAME_ other than letters,
	digits and *\_* are written as *%*_XX_.

	drgn applies the KASLR offset itself, so it takes no types or variables from a
	boot's file that was written without this option.

*--tar*
	With *--drgn*, write the files of that folder as one tar archive. This needs
	libarchive.

*--crash*
	Write what *crash*(8) takes in place of a debug vmlinux: *crash* _FILE_ _vmcore_.
	That is the core at link-time addresses, with types, and it fits every dump of
	that build. It can be made from a dump or an image. The kernel needs BTF and CONFIG_KALLSYMS_ALL. The file has zeros in place
	of code and data, so it is of no use to other tools.

*--reduce* _VMLINUX_
	Write only a debug vmlinux's build-id, symbols and variables' types. This needs
	no running kernel. Installed as _/usr/lib/debug/kmapx/BUILD-ID.debug_, or served
	by debuginfod, the result stands in for the vmlinux in kmapx. It is not for gdb.

*-m*, *--module* _LIST_
	Include only these modules beside the core. The list is split by commas,
	and the option can be repeated.

*--no-modules*
	Include only the core.

*--offset* _HEX_
	Move a kernel image or a System.map this much higher than it was linked:
	by the number after *Kernel Offset:*.

*--from* _PATH_
	Read a file from *kmapx save*, a list such as kallsyms or System.map, or a folder
	or tarball with copies of _proc_ and _sys_, and nothing of the running
	kernel. _PATH_ may also be a crash dump, a kernel image such as a vmlinuz or a
	vmlinux, or a file of *kmapx-elf*. Any but a dump may be compressed, or be *-* for
	standard input. _/proc/kcore_ is the running kernel, read as if the kmapx module
	were not loaded. See *kmapx*(5).

*--boot* _BOOT_
	Read the file that *kmapx keep* has left for a boot: *-1* for the one before
	this, *1* for the first, an id, or _ID_±_N_. They are counted as *journalctl*(1)
	does, or where that can't tell, by the files' numbers. *0* is the running kernel.
	With *--from* _FOLDER_, that folder's files are counted, and *0* is the last.

*--arch* _MACHINE_
	Name the machine, as *uname -m* does, of a saved file or folder that
	doesn't say. Little-endian MIPS is *mipsel* or *mips64el*.

*--vmlinux* _FILE_
	Take the core's sizes, and its variables' types, from _FILE_. One of another
	build-id is refused.
	Without this option, the usual debug paths and _/boot_ are searched.

*--debuginfod*
	If no vmlinux is found, fetch one from the servers in *DEBUGINFOD_URLS*.
	That needs libdebuginfod.

*--no-refine*
	Look for no vmlinux, .ko, BTF or BPF program. The file then has types only if
	an option asks for them.
	Without the kmapx module, read _/proc_ and _/sys_, not _/proc/kcore_.

*-h*, *--help*
	Show the options.

*-V*, *--version*
	Show the version, and a line for each library that this build lacks.

# EXIT STATUS

0 if done, 1 on a failure, 2 for wrong usage,
such as an output that is one of the inputs.

# EXAMPLES

```
kmapx-elf > vmlinux.syms && gdb vmlinux.syms /proc/kcore
kmapx-elf --from s390.kmapx > s390.syms
kmapx-elf --from vmcore > crash.syms
kmapx-elf --from vmcore --drgn -o crash.drgn/
kmapx-elf --from vmlinuz --offset 0x1e00000 > guest.syms
```

# SEE ALSO

*kmapx*(1), *kmapx-perf*(1), *kmapx*(5)
