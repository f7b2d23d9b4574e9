// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the records that say where code lies. */
#include "perf/data/walk.h"

static const char *name_at(const struct kmapx_record *record, size_t offset)
{
	if (offset >= record->size || !memchr(record->bytes + offset, '\0', record->size - offset))
		return NULL;
	return (const char *)record->bytes + offset;
}

static void take_build_id(struct kmapx_build_id *id, const uint8_t *bytes, uint8_t size)
{
	id->size = size < KMAPX_BUILD_ID_MAX ? size : KMAPX_BUILD_ID_MAX;
	memcpy(id->bytes, bytes, id->size);
}

bool kmapx_record_mapping(const struct kmapx_recording *recording,
			  const struct kmapx_record *record, struct kmapx_mapping *mapping)
{
	const uint8_t *bytes = record->bytes;
	const char *name = NULL;

	if (record->type == PERF_RECORD_MMAP)
		name = name_at(record, PERF_MMAP_NAME);
	else if (record->type == PERF_RECORD_MMAP2)
		name = name_at(record, PERF_MMAP2_NAME);
	else if (record->type == PERF_USER_BUILD_ID)
		name = name_at(record, PERF_BUILD_ID_NAME);
	if (!name)
		return false;

	*mapping = (struct kmapx_mapping){ .path = (char *)name,
					   .is_core = kmapx_starts_with(name, PERF_KERNEL_NAME) };
	if (record->type == PERF_USER_BUILD_ID) {
		bytes += PERF_BUILD_ID_BYTES;
		take_build_id(&mapping->build_id, bytes,
			      record->misc & PERF_MISC_BUILD_ID_SIZE ? bytes[KMAPX_BUILD_ID_MAX] :
								       KMAPX_BUILD_ID_MAX);
		/* Where perf found a vmlinux, the entry has that file's name. */
		mapping->is_core |= kmapx_record_is_kernel(record) && name[0] == '/' &&
				    !strstr(strrchr(name, '/'), ".ko");
		return true;
	}
	mapping->start = kmapx_recording_load(recording, bytes + PERF_MMAP_START, 8);
	mapping->size = kmapx_recording_load(recording, bytes + PERF_MMAP_START + 8, 8);
	mapping->pgoff = kmapx_recording_load(recording, bytes + PERF_MMAP_START + 16, 8);
	if (record->type == PERF_RECORD_MMAP2 && (record->misc & PERF_MISC_MMAP_BUILD_ID))
		take_build_id(&mapping->build_id, bytes + PERF_MMAP2_BUILD_ID + 4,
			      bytes[PERF_MMAP2_BUILD_ID]);
	return true;
}

bool kmapx_record_is_feature(const struct kmapx_recording *recording,
			     const struct kmapx_record *record, enum perf_feature feature)
{
	return record->type == PERF_USER_FEATURE && record->size >= PERF_FEATURE_DATA &&
	       kmapx_recording_load(recording, record->bytes + PERF_RECORD_BODY, 8) == feature;
}

bool kmapx_record_ksymbol(const struct kmapx_recording *recording,
			  const struct kmapx_record *record, struct kmapx_ksymbol *ksymbol)
{
	if (record->type != PERF_RECORD_KSYMBOL || !name_at(record, PERF_KSYMBOL_NAME))
		return false;
	*ksymbol = (struct kmapx_ksymbol){
		.start = kmapx_recording_load(recording, record->bytes + PERF_RECORD_BODY, 8),
		.size = kmapx_recording_load(recording, record->bytes + PERF_KSYMBOL_SIZE, 4),
		.time = record->time,
		.name = name_at(record, PERF_KSYMBOL_NAME),
		.goes = kmapx_recording_load(recording, record->bytes + PERF_KSYMBOL_FLAGS, 2) &
			PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER,
	};
	return true;
}

/* Other names are x86's entry trampolines, or are ignored by perf. */
bool kmapx_record_kernel_mapping(const struct kmapx_recording *recording,
				 const struct kmapx_record *record, struct kmapx_mapping *mapping)
{
	return kmapx_record_is_kernel(record) && kmapx_record_mapping(recording, record, mapping) &&
	       (mapping->path[0] == '/' || mapping->path[0] == '[');
}
