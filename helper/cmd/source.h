/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a command's tables come from: the kernel or the file that the common options name
 * (source.c), or the file that "kmapx keep" has written for a boot (boot.c). These functions exit
 * on failure unless they say otherwise.
 */
#ifndef KMAPX_CMD_SOURCE_H
#define KMAPX_CMD_SOURCE_H

#include "crash/kept.h"
#include "debuginfo.h"

/* Returns @request with the common options added. */
struct kmapx_request source_request(struct kmapx_request request);
/* Parses the value of an --offset. NULL gives 0. */
uint64_t source_parse_offset(const char *text);
/* Returns what is lost by a snapshot without the module's tables. Lasts until the next call. */
const char *source_notice(const struct kmapx_snapshot *snap);

/* Loads one snapshot, for a command that needs more than the public interface offers. */
struct kmapx_snapshot *source_load(struct kmapx_request request);
/* Loads a snapshot with those @parts of its debug info. */
void source_load_debuginfo(struct kmapx_debuginfo *debug, struct kmapx_request request,
			   const struct kmapx_debug_request *parts);
/* Opens a public source, and sets *@snap. A command that asks only once passes KMAPX_NO_WATCH. */
struct kmapx_source *source_open(uint64_t flags, struct kmapx_snapshot **snap);
/* Replaces *@snap if it is stale, and returns whether it was. */
bool source_refresh(struct kmapx_source *source, struct kmapx_snapshot **snap);

/*
 * Returns a reference to @snap, or for the running kernel to a new snapshot with its whole history.
 * That costs more than most questions do, so it is left until one is about the past. A dump that
 * has no history gets one of its last moment, so that no earlier time passes for known.
 */
struct kmapx_snapshot *source_with_history(struct kmapx_snapshot *snap);
/* Returns NULL, and does not exit, if there are no types. */
struct kmapx_types *source_read_types(struct kmapx_snapshot *snap, struct kmapx_error *error);

/*
 * Returns the path of the kept file that the value of --boot names, or NULL for the running boot.
 * A NULL @folder is this machine's own.
 */
const char *boot_choose(const char *boot, const char *folder);
/*
 * If *@snap is the running kernel's and has a history, replaces it with one that has the older
 * history in this boot's kept file too. If that file can't be read, says so and returns the error.
 * A NULL @folder is this machine's own.
 */
int boot_continue_history(struct kmapx_snapshot **snap, const char *folder,
			  const struct kmapx_observations *observed);

/*
 * If *@snap is a dump's, adds the history and the types in this machine's kept file of that boot.
 */
void boot_add_kept_to_dump(struct kmapx_snapshot **snap);

/* A boot that has crashed: its dump, and the tables that go with that. */
struct crashed_boot {
	struct kmapx_target *dump;
	/* The dump's own tables, which then hold @dump; or NULL, and why. */
	struct kmapx_snapshot *own;
	struct kmapx_error no_own;
	/* The saved file that fits the dump; or NULL, and why. */
	struct kmapx_snapshot *saved;
	struct kmapx_error mismatch;
	/* The boot ids agree. Otherwise only the kernel and its address could be compared. */
	bool has_same_boot_id;
};

/* How much of a dump's own tables is wanted. */
enum crashed_tables {
	CRASHED_NO_TABLES,
	CRASHED_CORE_NAMES,
	CRASHED_ALL_TABLES,
};

/* Opens a dump, with its own @tables if they can be read. Exits if it can't be opened. */
void crashed_boot_open(struct crashed_boot *boot, const char *dump_path,
		       enum crashed_tables tables);
/* Tries the file that --from or --boot names, or else the kept ones. A mismatch is no failure. */
void crashed_boot_find_saved(struct crashed_boot *boot);
void crashed_boot_close(struct crashed_boot *boot);

#endif
