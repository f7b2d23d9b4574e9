kmapx-perf(1)

# NAME

kmapx-perf - give perf exact kernel and module names

# SYNOPSIS

*kmapx-perf record* [_options_] [_perf record's options_] -- _command_++
*kmapx-perf inject* [_options_] *-i* _in_ *-o* _out_++
*kmapx-perf pack* [_options_]++
*kmapx-perf mmap* [_options_]

# DESCRIPTION

An exact recording tells perf of each load and unload at its time, and names
ELF files that are left in perf's build-id cache. Plain *perf report*,
*perf script* and *perf annotate* then read it.

# COMMANDS

## record

Runs *perf record*, follows the module's events, and leaves an exact recording
in _perf.data_, or where *-o* says. An earlier one is kept as _.old_. Signals and the
exit status are perf's, and SIGKILL reaches perf too. If the rewrite fails or is
interrupted, perf's own recording is kept as _OUTPUT.raw-XXXXXX_, and the last
line names it. Otherwise the last line says whether the recording is exact, which
it is not without the module, or if *--force* has overruled a check.

*--switch-output*, *--timestamp-filename*, *--threads*, *--kcore*, an output that is a
folder and a *--vmlinux* that doesn't fit are refused before the command runs. So are samples without times, and clocks other than the default
and *-k mono*, unless *--force* is given or the module is not loaded.

On x86, unless the kernel says that perf's default clock is the same on every
CPU, *record* adds *-k mono*. *--no-clockid* keeps the default, and so does an Intel PT
event.

## inject

Makes an exact copy of an existing recording. It refuses one from another
release, build or boot; without KASLR, another boot may go unnoticed. It also refuses
an AUX trace, a folder, version 1 of perf's format, samples without times (record with
*-T*), and clocks other than the default and *-k mono*.

With no history, as from a copy of _snapshot_ or without the module, it checks that the
modules which perf saw are still in place, and warns that it assumes none was replaced.

If the recording lacks the kernel's address, as under *kptr_restrict*, *inject*
says that it could not check the boot, and so does *kmapx check* of the copy. It
refuses a recording whose samples lie too often where the kernel has no code.

With *--vmlinux*, it adds source lines to a recording that is exact already. After
that, *perf report --vmlinux* works on it too. It doesn't on a recording that was
made exact without a vmlinux. After a reboot, or on another machine, also give
*--from* a file that *kmapx save* wrote in the recording's boot.

## pack

Writes a tar.gz with an exact recording and the files that it needs, for stock
perf on another machine. The README in it has the command.

*--code*
	Add the kernel's code and source lines, for *perf annotate*. That may be
	the whole debug vmlinux.

*--user*
	Add the programs and libraries that perf has cached.

## mmap

Writes a perf.data with only the MMAP records of the kernel and of each module,
to suit stock vmlinux and .ko files. A module's record runs from its .text to
the end of its code.

*--mmap2*
	Write MMAP2 records, with build-ids.

*--text*
	Print a line a record, as *perf report -D* does.

# OPTIONS

*mmap* takes none of *--buildid-dir*, *--force* and *--no-code*, and *record*
does not take *--from*.

*-i*, *--input* _FILE_
	For *inject* and *pack*, the recording to read: _perf.data_ by default, and
	*-* is standard input. It may be compressed.

*-o*, *--output* _FILE_
	Where to write; *-* is standard output. That is the default of *inject*
	and *mmap*, and _perf-pack.tar.gz_ is that of *pack*.

*--buildid-dir* _DIR_
	Use _DIR_ as perf's build-id cache, in place of the configured one. Without
	this, if that one can't be written to, the files go into _OUTPUT.debug_.
	*perf report* and *perf script* then work while that folder stays, and call the core
	*[vmlinux]*. For annotate, lock and kmem, give perf the folder as its *--buildid-dir*.
	A vmlinux then gives lines only if it is where perf looks.

*--force*
	Go on even if the history has losses or doesn't cover the recording, or if
	the samples don't fit the kernel. Some samples may then get a wrong name.

*--no-code*
	Copy no code from _/proc/kcore_ into the cache. What *kmapx-elf --code*
	leaves as zeros is never copied.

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
	Take the core's sizes and source lines from _FILE_, and look beside it for
	modules' debug files. One of another build-id is refused. Without this
	option, perf's own places and those of *kmapx*(1) are searched.

*--debuginfod*
	If no vmlinux is found, fetch one from the servers in *DEBUGINFOD_URLS*.
	That needs libdebuginfod.

*--no-refine*
	Look for no vmlinux, .ko, BTF or BPF program.
	Without the kmapx module, read _/proc_ and _/sys_, not _/proc/kcore_.

*-h*, *--help*
	Show the options.

*-V*, *--version*
	Show the version, and a line for each library that this build lacks.

# ENVIRONMENT

*PERF*
	The perf program to run.

*TMPDIR*
	Where a compressed recording, or one from or to a pipe, waits; _/var/tmp_
	by default.
	*record* keeps perf's own file beside its output, or else in the current
	folder or here.

# EXIT STATUS

0 if done, 1 on a failure, 2 for wrong usage,
such as an output that is one of the inputs. Unless it fails itself, *record*
ends as perf did. It fails if perf has written no output.

# EXAMPLES

```
kmapx-perf record -a -g -- modprobe xfs && perf report
kmapx-perf inject --from host.kmapx -i perf.data -o exact.data
kmapx-perf pack -o web.tar.gz
```

# SEE ALSO

*perf-record*(1), *kmapx*(1), *kmapx-elf*(1), *kmapx*(5)
