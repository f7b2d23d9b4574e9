kmapx_open(3)

# NAME

kmapx_open - open the running kernel, a saved file, a dump or an image

# SYNOPSIS

*#include <kmapx.h>*

int *kmapx_open*(const char \*path, const struct kmapx_options \*options, struct kmapx_source \*\*source, struct kmapx_error \*error);

void *kmapx_close*(struct kmapx_source \*source);

struct kmapx_snapshot \**kmapx_latest*(struct kmapx_source \*source);

struct kmapx_snapshot \**kmapx_snapshot_ref*(struct kmapx_snapshot \*snapshot);

void *kmapx_snapshot_unref*(struct kmapx_snapshot \*snapshot);

const char \**kmapx_snapshot_arch*(const struct kmapx_snapshot \*snapshot);

const char \**kmapx_snapshot_release*(const struct kmapx_snapshot \*snapshot);

const char \**kmapx_snapshot_boot_id*(const struct kmapx_snapshot \*snapshot);

const struct kmapx_error \**kmapx_snapshot_fallback*(const struct kmapx_snapshot \*snapshot);

# DESCRIPTION

*kmapx_open*() opens the running kernel if _path_ is NULL, and otherwise anything
that *--from* of *kmapx*(1) takes. It reads the first snapshot, and sets _source_.
A dump gets nothing from the kept file of its boot, as it does in the commands.
*kmapx_close*() frees a source, and ignores NULL.

*kmapx_latest*() returns a new reference to the last snapshot that was read, and
never waits for a refresh. *kmapx_snapshot_ref*() takes another, and returns its
argument. *kmapx_snapshot_unref*() gives one up, and ignores NULL.

A snapshot's machine, release and boot id are NULL if its source doesn't say.
*kmapx_snapshot_fallback*() returns NULL if it has the module's tables, or those of a
dump or an image. Otherwise it returns why the module's are missing. The regions are
then upper bounds, unless they were read from _/proc/kcore_.

# OPTIONS

_options_ may be NULL. Otherwise set its _size_ to its *sizeof*, and what is not
wanted to zero.

_arch_
	The machine, as *uname -m* names it, of a saved file that doesn't say.

_vmlinux_
	A file to take the core's sizes from. It must have the kernel's build-id.

_flags_ is any of:

*KMAPX_NO_REFINE*
	Look for no vmlinux, .ko, BTF or BPF program.
	Without the kmapx module, read _/proc_ and _/sys_, not _/proc/kcore_.

*KMAPX_DEBUGINFOD*
	If no vmlinux is found, fetch one from the servers in *DEBUGINFOD_URLS*.

*KMAPX_NO_INDEX*
	Neither use nor write _/run/kmapx_.

*KMAPX_NO_WATCH*
	Open nothing to hear of changes with. A refresh still sees modules at once,
	but generated code may be a second old.

*KMAPX_WITH_HISTORY*
	Read the running kernel's loads and unloads too, for *kmapx_snapshot_at*(3).

# RETURN VALUE

*kmapx_open*() returns 0, or a negative errno: *-EINVAL* for a bad file or an
unknown option. It then fills in _error_, unless that is NULL. Its _message_ names
the file, the line and the cause, and may quote any bytes. Its _cause_ is one of
the *KMAPX_CAUSE* constants in the header, for a program that gives advice.

# SEE ALSO

*libkmapx*(3), *kmapx_lookup*(3), *kmapx_refresh*(3)
