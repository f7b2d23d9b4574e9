/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What /proc/kcore, a dump and a kernel image share: ELF segments, and the text of VMCOREINFO. */
#ifndef KMAPX_TARGET_SEGMENTS_H
#define KMAPX_TARGET_SEGMENTS_H

#include <gelf.h>

#include "util/array.h"
#include "util/error.h"

struct kmapx_segments {
	GElf_Ehdr header;
	/* The PT_LOAD segments that have bytes in the file. free() its ->at. */
	KMAPX_ARRAY(GElf_Phdr) loads;
	/* The last PT_NOTE segment, or all zeros. */
	GElf_Phdr notes;
};

/* Fills in @segments, which are all zeros. Returns false on any failure. @elf may be NULL. */
bool kmapx_segments_read(struct kmapx_segments *segments, Elf *elf);
/* Like kmapx_segments_read(), for the file that @fd has open. */
bool kmapx_segments_read_fd(struct kmapx_segments *segments, int fd);
/* Returns the first segment that has the virtual @address, or NULL. */
const GElf_Phdr *kmapx_segment_at(const struct kmapx_segments *segments, uint64_t address);
/* Whether a file of @size bytes has all of the segments. */
bool kmapx_segments_fit(const struct kmapx_segments *segments, uint64_t size);
/* Returns uname's name for the file's machine, or NULL. */
const char *kmapx_segments_machine(const struct kmapx_segments *segments);

/* VMCOREINFO is lines of the form KEY=VALUE, and starts with this. */
#define KMAPX_VMCOREINFO_START "OSRELEASE="

/* Returns the value of @key, which ends with its line; or NULL. */
const char *kmapx_vmcoreinfo_find(const char *lines, const char *key);
/* Sets *@value to a copy of that value, to free(), if there is one. */
int kmapx_vmcoreinfo_copy(const char *lines, const char *key, char **value,
			  struct kmapx_error *error);
/* Parses @key's value, which may be NULL. Returns 0 for none. */
uint64_t kmapx_vmcoreinfo_parse(const char *key, const char *value);
/* Finds and parses the value of @key. Returns 0 for none. */
uint64_t kmapx_vmcoreinfo_number(const char *lines, const char *key);

#endif
