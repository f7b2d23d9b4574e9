/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A return address can lie in no function: just past one whose last instruction is a call, or in
 * the init code that started the idle task, which has been freed. Such a function gets one more
 * byte in its file, or a place there at all, once a call chain has been seen to need that.
 */
#ifndef KMAPX_PERF_CALLERS_H
#define KMAPX_PERF_CALLERS_H

#include "model/snapshot.h"
#include "util/elf_file.h"

/* It holds a file's callers, as eight little-endian bytes each. */
#define KMAPX_CALLERS_SECTION ".kmapx.callers"

/* Those functions, by their distance from the start of the file's region. There are few. */
struct kmapx_callers {
	KMAPX_ARRAY(uint64_t) offsets;
};

bool kmapx_callers_has(const struct kmapx_callers *callers, uint64_t offset);
/* These return 0 or -ENOMEM. The second takes a return address, and adds its function if it lies in
 * none. */
int kmapx_callers_add(struct kmapx_callers *callers, uint64_t offset);
int kmapx_callers_note(struct kmapx_callers *callers, const struct kmapx_region *region,
		       uint64_t address);
int kmapx_callers_read(struct kmapx_callers *callers, const struct kmapx_elf_file *file);

#endif
