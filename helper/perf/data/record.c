// SPDX-License-Identifier: GPL-2.0-or-later
/* Encodes and prints the records that kmapx adds to a recording. */
#include <inttypes.h>
#include <sys/mman.h>

#include "format/escape.h"
#include "perf/data/format.h"
#include "perf/data/record.h"

/* The kernel's records belong to no process. */
#define KERNEL_PID UINT32_MAX

static size_t begin_record(struct kmapx_bytes *to, uint32_t type, uint16_t misc)
{
	size_t start = to->data.count;

	kmapx_bytes_number(to, type, 4);
	kmapx_bytes_number(to, misc, 2);
	kmapx_bytes_zeros(to, 2);
	return start;
}

static void end_record(struct kmapx_bytes *to, size_t start)
{
	kmapx_bytes_patch(to, start + offsetof(struct perf_event_header, size),
			  to->data.count - start, 2);
}

/* An id of 0 selects the file's first event. */
static void put_trailer(struct kmapx_bytes *to, const struct kmapx_trailer *trailer)
{
	const uint64_t after_time = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
				    PERF_SAMPLE_IDENTIFIER;

	if (trailer->sample_type & PERF_SAMPLE_TID) {
		kmapx_bytes_number(to, trailer->pid, 4);
		kmapx_bytes_number(to, trailer->tid, 4);
	}
	if (trailer->sample_type & PERF_SAMPLE_TIME)
		kmapx_bytes_number(to, trailer->time, 8);
	kmapx_bytes_zeros(to, 8 * (size_t)__builtin_popcountll(trailer->sample_type & after_time));
}

void kmapx_record_mmap(struct kmapx_bytes *to, const struct kmapx_mapping *mapping, bool mmap2,
		       const struct kmapx_trailer *trailer)
{
	const struct kmapx_build_id *id = &mapping->build_id;
	uint16_t misc = PERF_RECORD_MISC_KERNEL | (mmap2 && id->size ? PERF_MISC_MMAP_BUILD_ID : 0);
	size_t start = begin_record(to, mmap2 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP, misc);

	kmapx_bytes_number(to, KERNEL_PID, 4);
	kmapx_bytes_zeros(to, 4);
	kmapx_bytes_number(to, mapping->start, 8);
	kmapx_bytes_number(to, mapping->size, 8);
	kmapx_bytes_number(to, mapping->pgoff, 8);
	if (mmap2) {
		/* With no id, these 24 bytes are a device and an inode of 0. */
		kmapx_bytes_number(to, id->size, 1);
		kmapx_bytes_zeros(to, 3);
		kmapx_bytes_put(to, id->bytes, id->size);
		kmapx_bytes_zeros(to, sizeof(id->bytes) - id->size);
		kmapx_bytes_number(to, PROT_READ | PROT_EXEC, 4);
		kmapx_bytes_number(to, MAP_PRIVATE, 4);
	}
	kmapx_bytes_string(to, mapping->path, 8);
	put_trailer(to, trailer);
	end_record(to, start);
}

void kmapx_record_put_ksymbol(struct kmapx_bytes *to, const struct kmapx_ksymbol *ksymbol,
			      const struct kmapx_trailer *trailer)
{
	size_t start = begin_record(to, PERF_RECORD_KSYMBOL, 0);

	kmapx_bytes_number(to, ksymbol->start, 8);
	kmapx_bytes_number(to, ksymbol->size < UINT32_MAX ? ksymbol->size : UINT32_MAX, 4);
	kmapx_bytes_number(
		to, ksymbol->goes ? PERF_RECORD_KSYMBOL_TYPE_UNKNOWN : PERF_KSYMBOL_OUT_OF_LINE, 2);
	kmapx_bytes_number(to, ksymbol->goes ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0, 2);
	kmapx_bytes_string(to, ksymbol->name, 8);
	put_trailer(to, trailer);
	end_record(to, start);
}

void kmapx_record_deferred_chain(struct kmapx_bytes *to, uint64_t cookie, const uint8_t *chain,
				 size_t count, const struct kmapx_trailer *trailer)
{
	size_t start = begin_record(to, PERF_TYPE_DEFERRED_CHAIN, PERF_RECORD_MISC_USER);

	kmapx_bytes_number(to, cookie, 8);
	kmapx_bytes_number(to, count, 8);
	kmapx_bytes_put(to, chain, 8 * count);
	put_trailer(to, trailer);
	end_record(to, start);
}

/* An entry of the header's build-id table, if the mapping has an id. */
void kmapx_record_build_id(struct kmapx_bytes *to, const struct kmapx_mapping *mapping)
{
	const struct kmapx_build_id *id = &mapping->build_id;
	size_t start;

	if (!id->size)
		return;
	start = begin_record(to, 0, PERF_RECORD_MISC_KERNEL | PERF_MISC_BUILD_ID_SIZE);
	kmapx_bytes_number(to, KERNEL_PID, 4);
	kmapx_bytes_put(to, id->bytes, id->size);
	kmapx_bytes_zeros(to, sizeof(id->bytes) - id->size);
	kmapx_bytes_number(to, id->size, 1);
	kmapx_bytes_zeros(to, 3);
	kmapx_bytes_string(to, mapping->is_core ? PERF_KERNEL_NAME : mapping->path,
			   PERF_NAME_ALIGN);
	end_record(to, start);
}

/* The line that "perf report -D" prints for the same record. */
void kmapx_record_print(FILE *to, const struct kmapx_mapping *mapping, bool mmap2)
{
	fprintf(to, "PERF_RECORD_MMAP%s -1/0: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64,
		mmap2 ? "2" : "", mapping->start, mapping->size, mapping->pgoff);
	if (!mmap2)
		fputs("]: x ", to);
	else if (mapping->build_id.size)
		fprintf(to, " <%s>]: r-xp ", kmapx_build_id_format(&mapping->build_id).text);
	else
		fputs(" 00:00 0 0]: r-xp ", to);
	kmapx_name_print(to, mapping->path, KMAPX_ESCAPE_UNPRINTABLE);
	fputc('\n', to);
}
