kmapx(1)

# NAME

kmapx - show what lies at a kernel address, and where it ends

# SYNOPSIS

*kmapx* _command_ [_options_] [_arguments_]

# DESCRIPTION

*kmapx* reads the tables of the kmapx kernel module, from debugfs or from
_/proc/kmapx_. Without the module it makes them from _/proc/kcore_, but sees no
loads or unloads. If that is closed or the kernel has no BTF, it works from _/proc_
and _/sys_, and says on standard error what precision is lost. Kernel addresses
need root.

A crash dump or a kernel image needs no module, and may be of another machine.
_formats.md_ among kmapx's documents says which are read.

Every size has a basis, which *kmapx*(5) explains. A size that is not exact is
labelled, and an address in a hole or in padding is *unknown*.

# COMMANDS

## lookup [ADDRESS | [MODULE:]NAME | GLOB]...

Prints a line for each answer:

```
0xADDRESS name+0xOFFSET/0xSIZE owner [inexact=BASIS] [kind=KIND] [aliases=A,B] [member=PATH] [at FILE:LINE]
0xADDRESS unknown [(hint)]
```

An argument is an address if it starts with *0x*, else a frame such as
*f+0x1c/0x90 [mod]*, else a name if one matches, else hex, else decimal. A frame's
size is the kernel's or the one that *lookup* prints. A name finds
every symbol that has it, and then clones such as *f.isra.0* and *f.cold*. With
no argument, questions are read from standard input, and each is answered from
the kernel as it is when the line comes. Takes *--json*, *--offset*,
*--demangle* and *--color*.

If a module has left an address, the hint has the function that was there, the
module, and the time of the kernel's log when it went.

*--at* _TIME_
	Answer as of that moment: seconds as in the kernel's log, such as *12.5*, or a
	date such as *2026-03-01 14:30:00*, *Mar 01 14:30:00* or *@1772375400*. A module
	counts only if the history shows that it was there, and standard error says when
	that history has a hole. *0* is the boot, with the core's init code.

*--json-lines*
	Print each answer as one JSON object on a line, at once. Every question gets
	at least one, and its last has a *remaining* of 0.

*--lines*
	Also give the source line of code, and the calls that were inlined there:
	*at include/linux/fs.h:2100 in call_read_iter, inlined at fs/read_write.c:450*.
	This needs the debug file of the core or the module. A function's very end
	is taken for a return address, and gets the line of the call before it.
	Paths start at the top of the kernel's source. Code that the compiler gave no
	line has only its file, and data, generated code and stubs have neither. See
	*DEBUG FILES*.

*--members*
	Also name the member of a variable that is at an address, such as
	*init_task.comm[3]*, where the variable's type is known.

## decode [FILE]... | VMCORE

Copies its input, and adds a note in parentheses after each kernel address, and
after each frame such as *f+0x1c/0x90 [mod]* or *f+28*. Instructions and user
space's frames get none. Takes *--demangle* and *--color*.

An address is decimal, or hex of eight digits or more. With its frame beside it, the
two get one note. A frame's size is the distance to the next symbol. It chooses
among duplicate names, and a frame whose size fits none gets no note. An offset with
no *0x* is decimal, unless the address beside it shows otherwise. A trace's
*[<*_address_*>]* between two functions gets both, first the one that ends there.

Given a crash dump, it prints that dump's log, with notes from the dump's own
tables unless *--from* or *--boot* names others.

A line is named after what was there when it was written, init code included.
Where its time is vague or can't be read, the note lists each module that may
have had the address, joined by *or*.

The text may be of another boot than the table, as its dates or journalctl's
boot id may show. A *Kernel Offset:* line, or an address beside its frame, gives
the core's offset, and a module gets notes once a frame has placed it. With the
System.map or the image of a kernel that has KASLR, a bare address gets no note until the
offset is known. A text whose release, build-id or frames contradict the table
gets none. Standard error says which of these applies, or which boot the names
are for. With an image, a module's frames are checked and sized by its file in
_lib/modules/RELEASE_, in the image's own tree or on this machine.

A file is read ahead and may be compressed; a pipe is answered as it comes. Each
file is a text of its own, but the parts of a dump in pstore are one, in either
order. A text that gets no notes is no failure. _methods.md_ among kmapx's
documents has the rules.

*--offset* _HEX_
	The core lay this much higher than the table has it. It may be negative.
	With a System.map or an image, it is the number after *Kernel Offset:*. Unless it is 0,
	the table's addresses for modules are not used, here or by *lookup*.

*--lines*
	Add the source line to each note, as *lookup* does, also in a module that has
	gone. The frames of a call trace are return addresses, and get the line of their
	call; the place of a fault gets its own.

*--replace*
	Put the name in place of a bare address, not after it.

## modules, regions, sections, symbols [NAME | GLOB]...

Print a table of *kmapx*(5), or its rows with these names. A region goes by
its owner's name. Each name or owner that is not there gets a message.

*-J*, *--json*
	Print JSON. Addresses are strings, and sizes are numbers.

*-r*, *--raw*
	Print the format that *--from* reads. With *--output*, print just the
	fields, split by one space.

*--kallsyms*
	Print symbols as _/proc/kallsyms_ does.

*-o*, *--output* _LIST_
	Print these columns. Any _LIST_ is split by commas, and its option can be
	repeated.

*-n*, *--noheadings*
	Print only the rows.

*-m*, *--module* _LIST_
	Keep the rows of these owners. Globs work, and *vmlinux* is the core.

*-k*, *--kind* _LIST_
	Keep the regions or symbols of these kinds.

*-b*, *--basis* _LIST_
	Keep the sections or symbols with these bases.

*--offset* _HEX_
	Move a kernel image or a System.map this much higher than it was linked.

*-C*, *--demangle*
	Show Rust names as their source has them. *lookup* then takes names and
	frames so too.

*--color* _WHEN_
	*auto*, *always* or *never*. With *auto*, colour needs a terminal and no
	*NO_COLOR* in the environment.

## layout [MODULE]...

Draws the sections in each region of a module. With no argument, draws how all
modules interleave in memory. *~* marks a size that is an upper bound.

## breakpoint [MODULE:]NAME[.MEMBER | [INDEX]]...

Prints the event with which *perf record -e* watches a variable, or a part of one
whose type is known. It refuses a length or alignment that the machine can't watch.
On arm64 the event needs *perf record -a*, and 32-bit ARM can't watch the kernel at all.

*-l*, *--length* _N_
	Watch _N_ bytes. This is needed where the variable's size is a gap, and it has
	no type.

*--cpu* _N_
	Watch that CPU's copy of a per-CPU variable, which needs this option. It reads
	_/proc/kcore_, and so doesn't work with *--from*.

*--offset* _N_
	Start _N_ bytes into the variable or member.

*--access* _HOW_
	Watch *w* (writes, the default), *r* or *rw*.

## save [FILE]

Writes the refined tables and the history of loads and unloads as one file,
for *--from* on any machine. With a kernel image, takes *--offset* as *symbols* does.

*-o*, *--output* _FILE_
	The same as naming _FILE_. The default is standard output.

*--full*
	Write a tar.zst that also has the types and unwind tables, so that
	*kmapx-elf*(1) can do *--types*, *--unwind* and *--drgn* from it. What the
	kernel lacks is left out with a message.

*--code*
	The same, and with the code of the core and the modules.

## keep [FOLDER]

Writes what *save --full* would to a file for this boot in _FOLDER_, or else in
_/var/lib/kmapx_. It writes again when a module comes or goes, when the clock is
stepped, when the file is removed, and when it is stopped. The new file replaces the
old only once it is on the disk. It runs until SIGTERM or SIGINT.

*systemctl enable --now kmapx* runs it at each boot, but not in kdump's capture
kernel. If it can't write at its start, systemd starts it again every 10 seconds.

The file has the last 150,000 rows of the history, which goes on when kmapx is
reloaded. What came and went during a reload is not known, and a module with the
same address and build-id before and after is taken to have stayed.

It says on standard error whatever keeps the file from being current, and tries
again. It writes less than 1 GB a day, so the file lags while modules keep coming
and going. Old files go before a write, oldest first, and those of boots that crashed
last. A boot counts as crashed if *keep* was not stopped. Other files in the folder
stay: its own have six digits, a dash and a boot's id, and are the first with that id.

*--boots* _N_
	Keep the files of _N_ boots; 10 by default.

*--max-size* _MIB_
	Remove old files while the total is above this; 100 by default. This
	boot's always stays.

## watch

Prints each load, end of init (*live*) and unload as it happens, and *lost*
with a count for events that the module could not keep. The time is on perf's
default clock. With *--from*, prints the saved history. *--json* gives one
object a line, with CLOCK_MONOTONIC too.

*--history*
	Start with the events that the module has kept.

*--generated*
	Also print *code* when a BPF program, a trampoline or a page for kprobes
	comes, and *free* when it goes. These have no history, and need the right to
	open perf events on every CPU.

*-c*, *--count* _N_
	Stop after _N_ events.

## check [FILE]...

Prints findings that start *ok*, *note* or *problem*. With no argument, it
checks the module, debugfs, kptr_restrict, lockdown and signing, and compares
the tables with kallsyms and sysfs. It says why dkms installed a placeholder, and
which key to enrol. It also says what this kernel gives: how sizes are known, and
whether there are types, code and backtraces. With *--from*, it checks that the
file can be read, and that it is whole if it has a count of its rows.

For a file from *kmapx-elf*(1), it says whether that is of this boot and its
modules are still loaded, which it can't tell once kmapx has been reloaded.
For a perf.data, it counts the samples that are in no map, and lists the module maps
that have samples where they overlap, are oversized or are stale. The last two need a
table that lists modules. For an exact one, it says whether the build-id cache has its
files, and how to use a vmlinux with it. Takes *--json*.

For a crash dump, it says what the dump gives by itself, and which parts are
missing. It also says whether the file of *--from* or *--boot* has the same release,
build-id, kernel address, boot id and modules. With neither, it looks for a kept file that fits, and
finding none is no problem.

## gdb [VMCORE] [-- GDB-OPTION...]

Opens *gdb*(1) on the running kernel, or on a crash dump, with the file of
*kmapx-elf*(1) and with kmapx's hook. The dump may also be given as *--from*. Beside
a _VMCORE_, *--from* or *--boot* names a saved file to take the tables from. The words
after *--* go to gdb, which runs their commands once the kernel is open. The exit
status is gdb's. The file is only in memory, and nothing is left behind.

It runs the first of *gdb* and *gdb-multiarch* that has Python and knows the machine.
A dump is opened through *gdbserver*, and so has its tasks as threads.

## gdbserver VMCORE

Shows a crash dump to gdb, which runs it:
*target remote | kmapx gdbserver* _VMCORE_. Each CPU is a thread, and the one that
crashed is chosen. On x86-64, arm64 and s390x each other task follows as a thread,
with the registers that were saved when it last left a CPU. Memory is read through the kernel's page tables, and what the
dump lacks is an error. It needs no saved file, and refuses one from *--from* or
*--boot* that doesn't fit. _crash.md_ among kmapx's documents has an example.

Tasks need BTF, and the idle task of a busy CPU is left out. A task has no registers
if it has exited, or runs on a CPU that the dump can't match to it. A damaged list of
tasks is read from both ends, with a warning. A CPU is marked *crashed* only if the
dump tells which, as that of a hang doesn't. In QEMU's dumps and in s390x's kdump, a
CPU's task is unknown without BTF and CONFIG_KALLSYMS_ALL.

# OPTIONS FOR EVERY COMMAND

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
	Take the core's sizes, its variables' types and its source lines from _FILE_,
	and modules' lines from the files beside it. One of another build-id is
	refused. For a list with no build-id, such as a System.map, _FILE_ must have
	each of its symbols in the same place. Without this option, the usual debug
	paths and _/boot_ are searched.

*--debuginfod*
	If no vmlinux is found, fetch one from the servers in *DEBUGINFOD_URLS*.
	With *--lines*, fetch modules' debug files too. That needs libdebuginfod.

*--no-refine*
	Look for no vmlinux, .ko, BTF or BPF program.
	Without the kmapx module, read _/proc_ and _/sys_, not _/proc/kcore_.

*-h*, *--help*
	Show the options.

*-V*, *--version*
	Show the version, and a line for each library that this build lacks.

# DEBUG FILES

A file is used only if it has the build-id of the core or the module. If none is
found for *--lines*, the notes stay as they are, and one message says so.

For the core's sizes and types, the commands try *--vmlinux*, a reduced copy in
_/usr/lib/debug/kmapx_, _/usr/lib/debug_, _/boot/vmlinux-RELEASE_ and
_/lib/modules/RELEASE/build_. Last come SUSE's _/boot/vmlinux-RELEASE_ and
_/usr/lib/modules/RELEASE/vmlinux_ with _.gz_ or _.xz_, which each command must unpack
again; *--no-refine* saves that time. For source lines they also try perf's build-id
cache and _./vmlinux_.

A module's file is looked for under _/usr/lib/debug_, in perf's cache, in the build tree
or unpacked package that has the vmlinux, and under _/lib/modules_. Modules get lines
only from a source that has their build-ids, which a list of symbols doesn't. Nor can a
list tell apart two builds whose sources differ only in comments.

What *--debuginfod* fetches of a reduced copy is cached under an id of its own, where
gdb doesn't find it.

# FILES

_/usr/lib/debug/kmapx/BUILD-ID.debug_
	What *kmapx-elf --reduce* made of this kernel's debug vmlinux, if anything.

_/var/lib/kmapx/NUMBER-BOOT_ID.tar.zst_
	What *keep* has written. The running boot's also gives *lookup*, *decode* and
	*save* the history that the module no longer has. That of a dump's boot gives
	the dump its history and its variables' types.

_/run/kmapx_
	An index of the running kernel's symbols, with no addresses in it. It may
	be deleted at any time.

# EXIT STATUS

0 if done; 1 on a failure, if something asked for was not found, or if *check*
found a problem; 2 for wrong usage, such as an output that is one of the inputs.

# EXAMPLES

```
kmapx lookup xfs:xfs_read_agf 0xffffffffc0512345
dmesg | kmapx decode
journalctl -k -b -1 | kmapx decode --boot -1
kmapx decode vmcore
kmapx decode --from /boot/vmlinuz-6.1.0-40-amd64 console.log
kmapx decode --lines --from System.map --vmlinux vmlinux oops.txt
kmapx symbols -m xfs -k func -o name,size
perf record -a -e "$(kmapx breakpoint vm_swappiness)" -- sleep 1
kmapx save host.kmapx
```

# SEE ALSO

*kmapx-elf*(1), *kmapx-perf*(1), *libkmapx*(3), *kmapx*(5)
