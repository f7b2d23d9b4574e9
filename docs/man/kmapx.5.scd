kmapx(5)

# NAME

kmapx - the tables of the kmapx kernel module

# DESCRIPTION

The module serves files of mode 0400 in _/sys/kernel/debug/kmapx_. Opening one
needs CAP_SYSLOG, and kptr_restrict below 2. Each open sees one instant.

A table is a title line, a line of column names, and rows. The title gives the
format version, which is 1, then *generation*, which changes whenever a row
does, the number of *rows*, and the kernel and boot. Its *instance* changes when
kmapx is reloaded; a *load_id* means something only within one instance.

Fields are split by one space. Addresses and sizes are hex with *0x*, and *-*
is "none". An awkward byte in a name is a backslash and three octal digits.

# FILES

_modules_
	name base text_start text_size core_size state load_id build_id

_regions_
	owner kind start size

_sections_
	owner name start size basis

_symbols_
	address size type name owner kind basis

_snapshot_
	Those four, of one generation. A copy is what *--from* reads.

_events_
	Loads and unloads, for the commands of the same release only.

_declarations.gz_
	The types of the variables that the kernel's headers declare, likewise.

# BASIS

*elf*, *kernel*, *btf*
	Exact: recorded by the linker, by the kernel, or in its BTF.

*decl*
	Exact: declared in the kernel's headers.

*code*, *data*
	Worked out from instructions, or from a variable's bytes: almost always exact.

*gap*
	The distance to the next symbol: an upper bound at best.

*none*
	No extent is known, and the size is 0.

# MODULE PARAMETERS

*procfs*=1
	Serve the files in _/proc/kmapx_ too.

*history_kb*=_N_
	Keep up to _N_ KiB of events; 8192 by default. Until one of the files is
	first opened, at most 96 KiB is kept.

# SEE ALSO

*kmapx*(1), *kmapx-elf*(1), *kmapx-perf*(1)

The whole format, the archive of *kmapx save --full*, and the other files that
*--from* reads, are in _formats.md_
among kmapx's documents.
