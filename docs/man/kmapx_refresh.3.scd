kmapx_refresh(3)

# NAME

kmapx_refresh - keep a snapshot true while the kernel changes

# SYNOPSIS

*#include <kmapx.h>*

int *kmapx_refresh*(struct kmapx_source \*source, struct kmapx_snapshot \*\*snapshot, struct kmapx_error \*error);

bool *kmapx_is_stale*(struct kmapx_source \*source, const struct kmapx_snapshot \*snapshot);

int *kmapx_fd*(const struct kmapx_source \*source);

# DESCRIPTION

*kmapx_is_stale*() tells whether a module, a BPF program, a trampoline or a page
for kprobes may have come or gone since _snapshot_, which must be one of
_source_'s. It reads no symbols. A file's is never stale. Where perf events
are refused, and with *KMAPX_NO_WATCH*, generated code is looked for only once a
second, and can be that much out of date.

If the snapshot that _snapshot_ points to is stale or NULL, *kmapx_refresh*() gives
up that reference and stores a new one. With the kmapx module, the new snapshot
shares the symbols of the core, and of each module that has not changed. Without
it, a change of modules has every module read again, and the core too where
_/proc/kcore_ doesn't serve. Threads may refresh at once,
each through a pointer of its own. It goes on working when the kmapx module is
unloaded or loaded again. With *KMAPX_WITH_HISTORY*, a snapshot that is fresh stays,
and *kmapx_snapshot_at*(3) then counts the time up to this call as covered. Setting
the time of day makes a refresh read that history again.

*kmapx_fd*() returns a descriptor for *epoll*(7) or *poll*(2), which becomes readable
when it is time to call *kmapx_refresh*(). Call that once before the first wait,
too. Don't read or close the descriptor. It wakes only when a module's init has
ended, so to name init code, refresh before looking up.

# NOTES

A module that comes is seen before its init runs. One that goes, generated code, and a
load or unload of kmapx itself are seen at once. Without the kmapx module, changes are
asked of _/proc/modules_ and sysfs.

Generated code is heard of through a perf event on each CPU, with 20 KiB of locked memory
or two pages. A source has three descriptors, on any number of CPUs. Where uevents can't
be had, the descriptor wakes once a second. In another user's network namespace they
never come, and it does not wake for modules.

Only _/proc/kallsyms_ lists the trampolines and kprobes' pages that were there before
*kmapx_open*(3). That slow read is spared if tracefs is mounted and shows that none is in
use. When an unused one is used again, the snapshot becomes stale, for a trampoline within
a second, but the descriptor doesn't wake.

# RETURN VALUE

*kmapx_refresh*() returns 1 if it has replaced the snapshot, 0 if that was fresh,
or a negative errno, with _error_ as for *kmapx_open*(3). The snapshot is then as
it was, and stale. *-EAGAIN* means that modules kept changing while _/proc_ was
read, and that another try may do. *-ECHILD* means that the source was inherited
through *fork*(2).

*kmapx_fd*() returns *-ENOTSUP* for a saved file, a dump or an image, and with *KMAPX_NO_WATCH*.

# SEE ALSO

*libkmapx*(3), *kmapx_open*(3)
