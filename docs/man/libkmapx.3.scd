libkmapx(3)

# NAME

libkmapx - tell what lies at a kernel address, and where it ends

# SYNOPSIS

*#include <kmapx.h>*

Build with *pkg-config --cflags --libs libkmapx*.

# DESCRIPTION

A _source_ is the running kernel, a saved file, a crash dump or a kernel image: see
*kmapx_open*(3). A _snapshot_ is what a source held at one instant. *kmapx_lookup*(3) searches one,
*kmapx_module_at*(3) walks it, and *kmapx_refresh*(3) replaces it when the
kernel has changed. *kmapx_snapshot_at*(3) goes back in time.

The running kernel is read from the tables of *kmapx*(5). Without that module it
is read from _/proc/kcore_, and has no history. If that is closed or the kernel has
no BTF, it is read from _/proc_ and _/sys_, and ranges are upper bounds. Each needs
root.

# LIFETIMES

A snapshot never changes, and is freed with its last reference, which may outlive
its source. Every owner, region and string that it gives out lives as long as it
does. A name may hold any byte but NUL, so escape it for a terminal.

# THREADS

Any function may be called from any thread, and a snapshot is searched without a
lock. Only *kmapx_close*() needs the other threads to be done with its source. A
child of *fork*(2) may use the snapshots that it inherits, and may close the
sources. To follow the running kernel it must open a source of its own.

The library never prints or exits. It starts no thread, and handles no signal. It leaves
libbpf's printer alone, since that is a setting of the whole process. So libbpf may print
about BTF that it can't parse, unless the program calls *libbpf_set_print*().

# COMPATIBILITY

A program that was linked against _libkmapx.so.1_ works with every later release.
Only *struct kmapx_options* will grow. Expect new causes of errors, and new words
for kinds and bases.

# FILES

_/run/kmapx_
	An index of the running kernel's symbols, with no addresses in it. It may
	be deleted at any time.

# SEE ALSO

*kmapx*(1), *kmapx*(5), and _library.md_ among kmapx's documents
