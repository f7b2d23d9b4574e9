// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes mappings as the smallest perf.data that perf will read. */
#include <string.h>

#include "model/machine.h"
#include "perf/data/format.h"
#include "perf/mmap_file.h"

/* Old enough for every perf to accept. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER5
#define SAMPLE_TYPE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* perf tells a foreign file's word size by where the hostname's bit lands. */
static const enum perf_feature features[] = {
	PERF_FEATURE_BUILD_ID,
	PERF_FEATURE_HOSTNAME,
	PERF_FEATURE_OSRELEASE,
	PERF_FEATURE_ARCH,
};

/* Points the section at @slot to everything from @start on. */
static void close_section(struct kmapx_bytes *file, size_t slot, size_t start)
{
	kmapx_bytes_patch(file, slot, start, 8);
	kmapx_bytes_patch(file, slot + 8, file->data.count - start, 8);
}

static void put_attr(struct kmapx_bytes *file, bool mmap2)
{
	uint64_t flags = perf_attr_flag(PERF_FLAG_MMAP, file->big_endian) |
			 perf_attr_flag(PERF_FLAG_SAMPLE_ID_ALL, file->big_endian);
	size_t start = file->data.count;

	if (mmap2)
		flags |= perf_attr_flag(PERF_FLAG_MMAP2, file->big_endian);
	kmapx_bytes_number(file, PERF_TYPE_SOFTWARE, 4);
	kmapx_bytes_number(file, ATTR_SIZE, 4);
	kmapx_bytes_number(file, PERF_COUNT_SW_CPU_CLOCK, 8);
	kmapx_bytes_number(file, 1, 8); /* the period */
	kmapx_bytes_zeros(file, ATTR_SIZE - PERF_ATTR_SAMPLE_TYPE + PERF_SECTION_SIZE);
	kmapx_bytes_patch(file, start + PERF_ATTR_SAMPLE_TYPE, SAMPLE_TYPE, 8);
	kmapx_bytes_patch(file, start + PERF_ATTR_FLAGS, flags, 8);
	close_section(file, PERF_HEADER_ATTRS, start);
}

static void put_string(struct kmapx_bytes *file, const char *text)
{
	if (!text)
		text = "unknown";
	kmapx_bytes_number(file, kmapx_align(strlen(text) + 1, PERF_NAME_ALIGN), 4);
	kmapx_bytes_string(file, text, PERF_NAME_ALIGN);
}

static void put_features(struct kmapx_bytes *file, const struct kmapx_kernel *kernel,
			 const struct kmapx_mappings *mappings)
{
	const char *strings[] = {
		[PERF_FEATURE_OSRELEASE] = kernel->release, [PERF_FEATURE_ARCH] = kernel->arch
	};
	const struct kmapx_mapping *mapping;
	size_t table = file->data.count;
	uint64_t bits = 0;

	kmapx_bytes_zeros(file, ARRAY_SIZE(features) * PERF_SECTION_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		size_t start = file->data.count;

		if (features[i] == PERF_FEATURE_BUILD_ID) {
			kmapx_array_for_each(mapping, &mappings->list)
				kmapx_record_build_id(file, mapping);
		} else {
			put_string(file, strings[features[i]]);
		}
		close_section(file, table + i * PERF_SECTION_SIZE, start);
		bits |= 1ULL << features[i];
	}
	kmapx_bytes_patch(file, PERF_HEADER_FEATURES, bits, kernel->bits / 8);
}

int kmapx_mmap_file_write(const struct kmapx_kernel *kernel, const struct kmapx_mappings *mappings,
			  bool mmap2, int fd, struct kmapx_error *error)
{
	static const struct kmapx_trailer trailer = { .sample_type = SAMPLE_TYPE };
	struct kmapx_bytes file = { .big_endian = kernel->big_endian };
	const struct kmapx_mapping *mapping;
	size_t data;
	int err = kmapx_machine_check_named(kernel, error);

	if (err)
		return err;
	kmapx_bytes_number(&file, PERF_MAGIC, 8);
	kmapx_bytes_number(&file, PERF_HEADER_END, 8);
	kmapx_bytes_number(&file, ATTR_SIZE + PERF_SECTION_SIZE, 8);
	kmapx_bytes_zeros(&file, PERF_HEADER_END - PERF_HEADER_ATTRS);
	put_attr(&file, mmap2);
	data = file.data.count;
	kmapx_array_for_each(mapping, &mappings->list)
		kmapx_record_mmap(&file, mapping, mmap2, &trailer);
	close_section(&file, PERF_HEADER_DATA, data);
	put_features(&file, kernel, mappings);

	err = file.failed ? kmapx_fail_memory(error) :
			    kmapx_write_all(fd, file.data.at, file.data.count, error);
	kmapx_bytes_deinit(&file);
	return err;
}
