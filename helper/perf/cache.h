/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * kmapx's files in perf's build-id cache (cache.c), and a tarball of those that one recording needs
 * (pack.c).
 *
 * CACHE/.build-id/xx/rest is a link to a folder for that id. A derived id's folder has:
 *
 *	debug	the symbols, and any DWARF
 *	elf	the same with the code; or without any, a link to "debug"
 *	names	only if "debug" has DWARF: the same without it
 *
 * The folder of the kernel's real id has the real vmlinux as "elf", and our symbols as "names".
 */
#ifndef KMAPX_PERF_CACHE_H
#define KMAPX_PERF_CACHE_H

#include "perf/summary.h"
#include "perf/symfile.h"
#include "util/file.h"

/* Returns $PERF, or else "perf". */
const char *kmapx_perf_program(void);

/* Returns the folder that perf will look in. The path is empty if $HOME is, or is too long. */
struct kmapx_path kmapx_cache_find(void);
/* Makes the folders that our files go in. Fails if files can't be added to them. */
int kmapx_cache_prepare(const char *cache, struct kmapx_error *error);
/* Removes those folders, and @cache, as far as they are empty. */
void kmapx_cache_remove_if_empty(const char *cache);

/* Returns "CACHE/.build-id/xx/rest", with "/NAME" unless @name is NULL. */
struct kmapx_path kmapx_cache_path(const char *cache, const struct kmapx_build_id *id,
				   const char *name);
/* Returns what "CACHE/.build-id/xx/rest" links to, for a derived @id. */
struct kmapx_path kmapx_cache_link_target(const struct kmapx_build_id *id);
bool kmapx_cache_has(const char *cache, const struct kmapx_build_id *id, const char *name);
/* Whether @id's "elf" is a file of its own. */
bool kmapx_cache_has_code(const char *cache, const struct kmapx_build_id *id);

/* Writes "elf" if @file has code, and otherwise the other two. Replaces what is there. */
int kmapx_cache_put(const char *cache, const struct kmapx_symfile *file, struct kmapx_error *error);
/* Writes @file, which has the kernel's real id, as "names"; and with @copy, @vmlinux as "elf". */
int kmapx_cache_put_vmlinux(const char *cache, const char *vmlinux, bool copy,
			    const struct kmapx_symfile *file, struct kmapx_error *error);
/* Makes @path, which is in an id's folder, a link to that folder's "debug". */
int kmapx_cache_link_to_debug(const char *path, struct kmapx_error *error);

struct kmapx_pack {
	/* The one folder that the tarball unpacks to. */
	const char *folder;
	const char *cache;
	/* An exact recording, and its summary. */
	int fd;
	const struct kmapx_summary *summary;
	/* Add the kernel's code and source lines; add the programs and libraries in the cache. */
	bool with_code, with_user;
};

/* Writes a tar.gz of the recording, and of the part of the cache that it needs. */
int kmapx_pack_write(const struct kmapx_pack *pack, int fd, struct kmapx_error *error);

#endif
