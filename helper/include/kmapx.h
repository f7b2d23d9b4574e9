/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libkmapx tells what lies at a Linux kernel address, and where it ends. See libkmapx(3).
 *
 * A source is the running kernel, a saved file, a crash dump or a kernel image. A snapshot is what
 * a source held at one instant. It never changes, and every owner, region and string that it gives
 * out lives as long as it does. Any call may be made from any thread. The library never prints or
 * exits.
 *
 * Only struct kmapx_options will ever grow. Later releases add functions, causes and words.
 */
#ifndef KMAPX_H
#define KMAPX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct kmapx_source;
struct kmapx_snapshot;
/* Whose memory it is: the core's, one load of a module's, or generated code's. */
struct kmapx_owner;
/* One range of an owner's memory. */
struct kmapx_region;

/* Errors */

/* What went wrong, where a program might advise its user. Treat a new cause as _OTHER. */
enum kmapx_cause {
	KMAPX_CAUSE_OTHER,
	/* The kmapx module is not loaded. */
	KMAPX_CAUSE_NO_MODULE,
	/* The module is loaded, but debugfs is not mounted. */
	KMAPX_CAUSE_NO_DEBUGFS,
	/* The caller may not open the module's files, or look in debugfs. */
	KMAPX_CAUSE_NOT_ROOT,
	/* The caller lacks CAP_SYSLOG, which is needed to see addresses. */
	KMAPX_CAUSE_NO_CAP_SYSLOG,
	/* kernel.kptr_restrict hides addresses from everyone. */
	KMAPX_CAUSE_KPTR_RESTRICT,
	/* The kernel gave zeros for addresses, now or when the file was saved. */
	KMAPX_CAUSE_ZERO_ADDRESSES,
	/* The module cannot read this kernel's own symbols. */
	KMAPX_CAUSE_KERNEL_TOO_NEW,
	/* The module that is loaded is of another release than the library. */
	KMAPX_CAUSE_MODULE_TOO_OLD,
	/* Other processes hold too many of the module's files open. */
	KMAPX_CAUSE_MODULE_BUSY,
	/* The file was made from /proc and /sys, not from the module's tables. */
	KMAPX_CAUSE_SAVED_WITHOUT_MODULE,
	/* The source lacks a table that is needed. */
	KMAPX_CAUSE_MISSING_TABLE,
	/* The module's tables changed between the saving of one and the next. */
	KMAPX_CAUSE_MIXED_GENERATIONS,
	/* A bad line has a no-break space in it. */
	KMAPX_CAUSE_NO_BREAK_SPACE,
	/* The source doesn't say which machine it is from. */
	KMAPX_CAUSE_NO_ARCH,
	/* A vmlinux could not be fetched from debuginfod. */
	KMAPX_CAUSE_DEBUGINFOD,
	/* The source doesn't say when modules came and went. */
	KMAPX_CAUSE_NO_HISTORY,
};

/* A call that can fail returns a negative errno, and fills this in unless it is given NULL. */
struct kmapx_error {
	enum kmapx_cause cause;
	/* In English, with the file and line. It may quote any bytes from them. */
	char message[1024];
};

/* Sources */

enum kmapx_flag {
	/* Look for no vmlinux, .ko, BTF or BPF program, and take no tables from /proc/kcore. */
	KMAPX_NO_REFINE = 1 << 0,
	/* If no vmlinux is found, fetch one from the servers in $DEBUGINFOD_URLS. */
	KMAPX_DEBUGINFOD = 1 << 1,
	/* Neither use nor write the index in /run/kmapx. */
	KMAPX_NO_INDEX = 1 << 2,
	/* For a program that asks once: open nothing to hear of changes with. */
	KMAPX_NO_WATCH = 1 << 3,
	/* Read the running kernel's loads and unloads too, for questions about the past. */
	KMAPX_WITH_HISTORY = 1 << 4,
};

/* Set @size to sizeof(struct kmapx_options), and what is not wanted to zero. */
struct kmapx_options {
	size_t size;
	uint64_t flags;
	/* The machine, as "uname -m" names it, of a saved file that doesn't say. */
	const char *arch;
	/* Take the core's sizes from this file, which must have the kernel's build-id. */
	const char *vmlinux;
};

/*
 * Opens @path, or with NULL the running kernel, and reads its first snapshot. @path is a saved
 * file, a list such as kallsyms, a folder or an archive, a crash dump, a kernel image, or "-" for
 * standard input. "/proc/kcore" is the running kernel, read as if the kmapx module were not loaded.
 * @options may be NULL. Returns 0, or a negative errno: -EINVAL for a bad file or an unknown
 * option.
 */
int kmapx_open(const char *path, const struct kmapx_options *options, struct kmapx_source **source,
	       struct kmapx_error *error);
/* Snapshots outlive their source. No other thread may be using @source, which may be NULL. */
void kmapx_close(struct kmapx_source *source);
/* Returns a new reference to the last snapshot that was read, and never waits for a refresh. */
struct kmapx_snapshot *kmapx_latest(struct kmapx_source *source);

/* Staying fresh */

/* Whether the kernel may have changed since @snapshot, one of @source's. A file never does. */
bool kmapx_is_stale(struct kmapx_source *source, const struct kmapx_snapshot *snapshot);
/*
 * If *@snapshot is stale, or NULL, gives up that reference and stores a new one. With the module,
 * that shares the symbols of every owner that has not changed. Returns 1 if so, 0 if it was fresh,
 * or a negative errno. After an error *@snapshot is as it was, and stale.
 */
int kmapx_refresh(struct kmapx_source *source, struct kmapx_snapshot **snapshot,
		  struct kmapx_error *error);
/*
 * Returns a descriptor for epoll or poll, which becomes readable when it is time to call
 * kmapx_refresh(). Call that once before the first wait, too. Don't read or close the descriptor.
 * Returns -ENOTSUP for a file, and with KMAPX_NO_WATCH.
 */
int kmapx_fd(const struct kmapx_source *source);

/* Snapshots */

/* Takes another reference, and returns @snapshot. */
struct kmapx_snapshot *kmapx_snapshot_ref(struct kmapx_snapshot *snapshot);
/* Drops a reference, and frees the snapshot with the last. NULL is ignored. */
void kmapx_snapshot_unref(struct kmapx_snapshot *snapshot);

/* The kernel's "uname -m", "uname -r" and boot_id, or NULL where the source doesn't say. */
const char *kmapx_snapshot_arch(const struct kmapx_snapshot *snapshot);
const char *kmapx_snapshot_release(const struct kmapx_snapshot *snapshot);
const char *kmapx_snapshot_boot_id(const struct kmapx_snapshot *snapshot);
/*
 * Returns NULL if @snapshot has the kmapx module's tables, a dump's or an image's. Otherwise it
 * returns the reason, and the regions are upper bounds unless they were read from /proc/kcore.
 */
const struct kmapx_error *kmapx_snapshot_fallback(const struct kmapx_snapshot *snapshot);

/* Symbols */

struct kmapx_symbol {
	uint64_t address, size;
	/* Any bytes but NUL: escape them for a terminal. */
	const char *name;
	const struct kmapx_owner *owner;
	/* The words of kmapx(5), such as "func", and where @size comes from, such as "elf". */
	const char *kind, *basis;
	/* Private to the library. */
	const struct kmapx_entry *entry;
	/* kallsyms's letter. */
	char type;
	/* Whether @basis is one that is never wrong. */
	bool is_exact;
};

/*
 * Finds the symbol that holds @address. In a hole or in padding it returns false, and clears
 * @symbol but for its owner, which is NULL unless one has memory there.
 */
bool kmapx_lookup(const struct kmapx_snapshot *snapshot, uint64_t address,
		  struct kmapx_symbol *symbol);
/* Does kmapx_lookup() for @count addresses and symbols, faster. Returns how many have a name. */
size_t kmapx_lookup_batch(const struct kmapx_snapshot *snapshot, const uint64_t *addresses,
			  size_t count, struct kmapx_symbol *symbols);
/* Finds the last symbol at or before @address in its region: a hint, as it need not hold it. */
bool kmapx_lookup_before(const struct kmapx_snapshot *snapshot, uint64_t address,
			 struct kmapx_symbol *symbol);

/*
 * Steps @symbol through the symbols called @name, and those with a suffix after it, such as ".cold"
 * or ".isra.0". Start with @symbol all zeros. Returns false after the last.
 */
bool kmapx_find_next(const struct kmapx_snapshot *snapshot, const char *name,
		     struct kmapx_symbol *symbol);
/*
 * Steps @alias through the other symbols that start where @symbol does, and hold @address too.
 * Start with @alias all zeros. Returns false after the last.
 */
bool kmapx_alias_next(const struct kmapx_symbol *symbol, uint64_t address,
		      struct kmapx_symbol *alias);

/* The past. These need a history: a file from "kmapx save", or KMAPX_WITH_HISTORY. */

enum kmapx_clock {
	/* The clock of the kernel's log, and by default of perf and ftrace. */
	KMAPX_CLOCK_LOG,
	KMAPX_CLOCK_MONOTONIC,
	/* The time of day, since 1970. */
	KMAPX_CLOCK_REALTIME,
};

/*
 * Stores a new snapshot in *@then: the core and the modules that were there at @ns on @clock, with
 * the init code that had not yet been freed. Time 0 is the boot. Returns 0, or a negative errno.
 *
 * Returns 1, and stores a snapshot all the same, if modules may have come or gone unseen: before
 * the history begins, after it was last read or refreshed, while kmapx was being reloaded, and at
 * any time before events were lost.
 */
int kmapx_snapshot_at(struct kmapx_snapshot *snapshot, enum kmapx_clock clock, uint64_t ns,
		      struct kmapx_snapshot **then, struct kmapx_error *error);
/*
 * For an address where no owner has memory: whether a module used to. If so, @symbol is what
 * kmapx_lookup() gave then, which is now only a hint, and *@log_ns is when that memory was freed.
 */
bool kmapx_lookup_gone(const struct kmapx_snapshot *snapshot, uint64_t address,
		       struct kmapx_symbol *symbol, uint64_t *log_ns);

/* Walking. @index counts from 0, and past the end the result is NULL or false. */

/* Symbols are in order of owner, and within an owner in order of address. */
bool kmapx_symbol_at(const struct kmapx_snapshot *snapshot, size_t index,
		     struct kmapx_symbol *symbol);
const struct kmapx_owner *kmapx_module_at(const struct kmapx_snapshot *snapshot, size_t index);
/* Regions are in order of address. */
const struct kmapx_region *kmapx_region_at(const struct kmapx_snapshot *snapshot, size_t index);

/* Owners */

enum kmapx_owner_type {
	KMAPX_OWNER_CORE,
	KMAPX_OWNER_MODULE,
	/* BPF programs, trampolines or kprobes' pages. */
	KMAPX_OWNER_GENERATED,
};

enum kmapx_owner_type kmapx_owner_type(const struct kmapx_owner *owner);
/* Returns "vmlinux", a module's name, or one such as "[bpf]". */
const char *kmapx_owner_name(const struct kmapx_owner *owner);
/* Sets *@bytes to the core's or a module's build-id. Returns its length, or 0 if it is unknown. */
size_t kmapx_owner_build_id(const struct kmapx_owner *owner, const uint8_t **bytes);

/* A number for which the modules table has "-", or that is asked of an owner that is no module. */
#define KMAPX_UNKNOWN UINT64_MAX

/* Returns "loading", "live" or "unloading"; NULL for another owner. */
const char *kmapx_module_state(const struct kmapx_owner *module);
/* The numbers in the modules table of kmapx(5), or KMAPX_UNKNOWN. */
uint64_t kmapx_module_base(const struct kmapx_owner *module);
uint64_t kmapx_module_text_start(const struct kmapx_owner *module);
uint64_t kmapx_module_text_size(const struct kmapx_owner *module);
uint64_t kmapx_module_core_size(const struct kmapx_owner *module);
uint64_t kmapx_module_load_id(const struct kmapx_owner *module);

/* Regions */

const struct kmapx_owner *kmapx_region_owner(const struct kmapx_region *region);
/* Returns a word of kmapx(5), such as "text". The start of a "percpu" region is no address. */
const char *kmapx_region_kind(const struct kmapx_region *region);
uint64_t kmapx_region_start(const struct kmapx_region *region);
uint64_t kmapx_region_size(const struct kmapx_region *region);

#ifdef __cplusplus
}
#endif

#endif
