kmapx_snapshot_at(3)

# NAME

kmapx_snapshot_at - ask what lay at an address at an earlier time

# SYNOPSIS

*#include <kmapx.h>*

int *kmapx_snapshot_at*(struct kmapx_snapshot \*snapshot, enum kmapx_clock clock, uint64_t ns, struct kmapx_snapshot \*\*then, struct kmapx_error \*error);

bool *kmapx_lookup_gone*(const struct kmapx_snapshot \*snapshot, uint64_t address, struct kmapx_symbol \*symbol, uint64_t \*log_ns);

# DESCRIPTION

Both need a history of loads and unloads. A file from *kmapx save* has one. The
running kernel's is read if the source was opened with *KMAPX_WITH_HISTORY*, and
goes back as far as the loaded kmapx module's does.

*kmapx_snapshot_at*() makes a new snapshot of the moment _ns_, to be given up with
*kmapx_snapshot_unref*(3). It has the core, and the modules that are known to have
been there, with any init code that had not yet been freed. Of a module that has
gone since, only the code has names. Generated code has no history, and is left
out. Time 0 is the boot: the core alone, with its init code. That needs no history.

*KMAPX_CLOCK_LOG*
	The clock of the kernel's log, and by default of perf and ftrace.

*KMAPX_CLOCK_MONOTONIC*
	That of *clock_gettime*(2).

*KMAPX_CLOCK_REALTIME*
	The time of day, since 1970.

*kmapx_lookup_gone*() is for an address where no owner has memory. It tells whether a
module used to. If so, _symbol_ is what *kmapx_lookup*(3) gave then, which has an
owner and may have no name. It is only a hint. Unless _log_ns_ is NULL, it gets the
time on *KMAPX_CLOCK_LOG* when that memory was freed. For a module that went while
kmapx was being reloaded, that is the last time when it was seen.

# RETURN VALUE

*kmapx_snapshot_at*() returns 0; or 1 if the history doesn't cover that time, so that
modules may have come or gone unseen. That is so before kmapx was loaded, before lost
events, and after the history was read or last confirmed by *kmapx_refresh*(3). It
returns *-ENODATA*
without a history, *-ERANGE* for a time of day that the history can't place, and
*-EINVAL* for an unknown clock.

# SEE ALSO

*libkmapx*(3), *kmapx_lookup*(3), *kmapx_open*(3)
