kmapx(5)

# NAME

kmapx - the tables of the kmapx kernel module

# DESCRIPTION

The module serves files of mode 0400 in _/sys/kernel/debug/kmapx_. Opening one
needs CAP_SYSLOG, and kptr_restrict below 2. Each open sees one instant.

A table is a title line, a line of column names, and rows:

```
# kmapx modules 1 generation=7204913 rows=1 arch=s390x ...
# name base text_start text_size core_size state load_id build_id
virtio_blk 0x000003ff7e98a000 0x000003ff7e98a6f8 0x3908 0x8000 live 1 3d44...
```

Fields are split by one space. Addresses and sizes are lower-case hex with *0x*,
and addresses have full width. *-* is "none"; 0 is an address.

A space, backslash or control byte in a name is written as a backslash and three
octal digits. So is the first byte of a name that is *-* or starts with *#*, and
of a module's name that is *vmlinux* or starts with *[*.

What is described here keeps working in later releases. They may add title keys,
tables, columns at the end of a row, and words for _kind_ and _basis_. So a reader
skips unknown keys, trailing columns and tables, and refuses a higher version. It
takes an unknown _basis_ as *gap*. An unknown _kind_ wins no lookup.

# THE TITLE

After the table's name comes the format version, which is 1, and then keys.

*generation*
	Grows whenever any row changes, and when kmapx is reloaded: within a boot it
	never repeats. It needs 64 bits. To ask whether anything changed, read the
	first line of _modules_. Generated code is not in these tables, and doesn't move it.

*rows*
	How many rows follow, so that a cut file shows.

*arch*, *release*, *endian*, *bits*, *page_size*
	The machine and kernel. A file that was saved without the module has *-* for
	what its source did not tell.

*boot_id*, *build_id*
	Which boot and which vmlinux; *-* if unknown.

*kallsyms_all*
	1 if the kernel lists variables.

*instance*
	Which load of kmapx this is, within the boot. Release 0.1.0 gives none.

*revision*
	Within an instance, a load's symbols stay the same for as long as this, its
	state and its regions do. It grows if rows that were given back under memory
	pressure come out differently. Releases before 0.3.0 give none.

*protected_kvm*
	On arm64, 1 if KVM's code must not be read.

*orc*
	On x86-64 with ORC, 12 bytes in hex: the kernel's numbers for the registers
	none, prev_sp, ax, dx, di, bp, sp, r10, r13, bp_indirect and sp_indirect (0
	for one that it lacks), and then for the type of a call frame.

*since_ns*, *since_mono_ns*
	When a module last came or went, on perf's default clock and on
	CLOCK_MONOTONIC.

*bounds_only*
	Only in a saved file: 1 if it was made from _/proc_ and _/sys_ or from a list,
	so that its regions are upper bounds.

*core_only*
	Only in a saved file: 1 if its regions are exact, but _modules_ may lack some
	that were loaded, as from a kernel image or from a dump without BTF.

*boot_date_ns*
	Only in a saved file: the time of day at which the boot began, since 1970,
	rounded down to a second. Setting the clock moves it.

*wall*
	Only in a saved history: _FROM_:_AHEAD_ for each of up to 64 steps of the time of
	day, with commas between. From that time on CLOCK_MONOTONIC, the time of day was
	that much ahead of it. Both are nanoseconds.

*utc_offset*
	Only in a saved file: _MIN_:_MAX_, how many seconds the machine's local time
	has been ahead of UTC since the boot. A copied folder doesn't tell it.

*sched_lead_ns*
	Only in _events_ and in a saved history: _MIN_:_MAX_, the least and the
	greatest that ftrace's clock *local* was seen to be ahead of perf's default
	clock. Either may be negative. The module compares the two when it is loaded, at
	each event, and at each open of _events_.

*trace_clocks*
	Only in a saved history: which of the clocks *local*, *global*, *mono* and
	*other* ftrace's buffers were on, with commas between. *global* also stands for
	*perf*, and an unknown name counts as *other*. The key is missing if tracefs was not
	mounted.

# FILES

## modules

name base text_start text_size core_size state load_id build_id

_base_
	The address in _/proc/modules_; *-* with no text region.

_text_start_, _text_size_
	From .text to the end of the text region; *-* with no .text.

_core_size_
	sysfs's coresize: a sum, not a range.

_state_
	*loading*, *live* or *unloading*. A module in its init has *-* for what isn't
	known yet.

_load_id_
	Unique to one load, among tables of one *boot_id* and *instance*; *-* in tables
	that were made without the module.

## regions

owner kind start size

Disjoint memory, sorted by address. _owner_ is a module or *vmlinux*; the commands
add *[bpf]*, *[\_\_builtin\_\_ftrace]* and *[\_\_builtin\_\_kprobes]*. _kind_ is *text*,
*rodata*, *ro_after_init*, *data*, *trampolines*, *thunks*, *init_text* or *percpu*.

Per-CPU values are as kallsyms prints them: an offset on one kernel, like an address
on another. They are exempt from disjointness, and never matched by address.

A saved file may add the column _made_mono_ns_: when generated code was made, on
CLOCK_MONOTONIC, or *-*.

## sections

owner name start size basis

The live sections. s390's GOT and PLT appear as *.got* and *.plt*.

## symbols

address size type name owner kind basis

Every symbol, aliases and duplicates included, sorted by address within an owner.
_type_ is kallsyms's letter, and _kind_ is one of these:

*func*, *object*, *percpu*
	From the ELF type or the enclosing region, never from the letter.

*stub*
	A PLT slot or stub, _target_@plt. On ppc64, the stub that traces a function is
	_function_@ftrace. An address stands in for a name that is not known.

*prefix*
	The \_\_pfx\_ or \_\_cfi\_ bytes before a function.

*marker*
	A label, or a linker's mark such as \_etext.

*freed*
	In discarded init memory: found by name, never by address.

## snapshot

Those four, of one generation. A copy is a file that *--from* reads.

## events, declarations.gz

Loads and unloads, and the types of the variables that the kernel's headers declare.
Both are of version 0: only commands of the same release should read them.

# BASIS

*elf*, *kernel*, *btf*
	Exact: recorded by the linker, by the kernel, or in its BTF.

*decl*
	Exact: that of the variable's declaration in the kernel's headers.

*code*, *data*
	Worked out from instructions, or from a variable's bytes and the tables that
	point to it: almost always exact.

*gap*
	The distance to the next symbol, capped at the region's end: an upper bound
	at best.

*none*
	No extent is known, and the size is 0.

# MODULE PARAMETERS

*procfs*=1
	Serve the files in _/proc/kmapx_ too.

*history_kb*=_N_
	Keep up to _N_ KiB of events; 8192 by default. Until one of the files is
	first opened, at most 96 KiB is kept.

# NOTES

Linux 5.10 cuts a module's symbol names at 127 bytes, and Debian's has no per-CPU
variables in its BTF. ppc64 never frees a module's init sections, so they stay in the
tables.

A module that was loading at the same moment as kmapx may have _0xADDRESS_@plt for its
slots into other modules. On arm64, the stubs of a module's init code are named only in
its *live* event, because sections are not read while a module loads.

The module relies on four things that are private to the kernel. If a new kernel changes
one of the first two, the module says so once in the kernel's log.

The instructions of a PLT slot or stub
	If they change, those slots have no names. s390x's are known with 22 bytes, and with
	20 as on RHEL 9.0 to 9.4.

How a module's section attributes are kept
	If that changes, modules have no sections, _text_start_, build-id or named slots.
	Regions and symbols stay exact.

The seq_file behind _/proc/kallsyms_, and its lines
	If the module can't read those, only _modules_ and _events_ open. The others fail
	with EOPNOTSUPP, and the commands work without the module.

The entries of a module's export table
	If they change, exported symbols get a lower-case _type_.

# SEE ALSO

*kmapx*(1), *kmapx-elf*(1), *kmapx-perf*(1)

What the commands write, and the other files that *--from* reads, are in
_formats.md_ among kmapx's documents.
