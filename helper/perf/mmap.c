// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns a snapshot's tables into MMAP records, for "kmapx-perf mmap".
 *
 * perf learns where the kernel's code lies from one such record for the core and one for each
 * module: a start, a size, and the path of the file that has the symbols. perf's own records come
 * from /proc/modules, whose sizes include data, so they are too long and often overlap. These cover
 * just the text.
 *
 * The first half of this file works out the mappings. The second writes them, as a perf.data or as
 * text.
 */
#include <inttypes.h>
#include <limits.h>

#include "alloc/alloc.h"
#include "format/escape.h"
#include "model/machine.h"
#include "perf/mmap.h"
#include "sizes/debug_files.h"

/* The file's one event. Its attr has a size that every perf accepts. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER5
#define SAMPLE_TYPE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/*
 * perf takes one range for the core, which may have several text regions. Returns the last that
 * can be reached from @first without passing another owner's memory.
 */
static const struct kmapx_region *last_core_text(const struct kmapx_snapshot *snap,
						 const struct kmapx_region *first)
{
	const struct kmapx_region *end = snap->regions.at + snap->regions.count;
	const struct kmapx_region *last = first;

	for (const struct kmapx_region *region = first; region < end; region++) {
		if (region->kind == KMAPX_PERCPU_AREA)
			continue;
		if (region->owner != first->owner)
			break;
		if (region->kind == KMAPX_TEXT)
			last = region;
	}
	return last;
}

/*
 * The core's path is "[kernel.kallsyms]" and a symbol's name, and its pgoff is that symbol's
 * address. perf compares the address with the one in vmlinux, to find the KASLR slide.
 */
int kmapx_mapping_of_core(const struct kmapx_snapshot *snap, struct kmapx_mapping *mapping,
			  struct kmapx_error *error)
{
	const struct kmapx_owner *core = kmapx_core(snap);
	const struct kmapx_region *first = kmapx_owner_region(core, KMAPX_TEXT);
	const struct kmapx_entry *reference = kmapx_core_reference(snap);
	const struct kmapx_region *last;

	if (!first)
		return kmapx_fail(error, ENODATA, "%s: vmlinux has no text", snap->origin);
	last = last_core_text(snap, first);
	*mapping = (struct kmapx_mapping){
		.start = first->start,
		.size = last->start + last->size - first->start,
		.build_id = snap->kernel.build_id,
		.pgoff = reference ? reference->address : 0,
		.is_core = true,
	};
	mapping->path = xasprintf(PERF_KERNEL_NAME "%s",
				  reference ? kmapx_entry_name(core, reference) : "");
	return 0;
}

char *kmapx_mapping_path(const char *folder, const char *name, const char *suffix)
{
	char *escaped =
		xcheck_pointer(kmapx_name_escape(name, KMAPX_ESCAPE_TERMINAL | KMAPX_ESCAPE_SLASH));
	char *path = xasprintf("%s/%s%s", folder, escaped, suffix);

	free(escaped);
	return path;
}

/* Returns the path of @module's .ko, to free(). If none is found, perf still needs such a name. */
static char *module_path(struct kmapx_mappings *mappings, struct kmapx_ko_finder *finder,
			 const struct kmapx_owner *module)
{
	const char *release = module->snapshot->kernel.release;
	char *path = NULL;
	char *folder;

	xcheck(kmapx_ko_locate(finder, module, &mappings->inputs, &path));
	if (path)
		return path;

	folder = kmapx_mapping_path("/lib/modules", release ? release : "unknown", "");
	path = kmapx_mapping_path(folder, module->name, ".ko");
	free(folder);
	return path;
}

/*
 * perf takes a .ko's mapping to start at its .text section, whatever the pgoff says. Where that
 * section is unknown, the module's text region stands in. The size is 0 if there is neither.
 */
static struct kmapx_mapping module_range(const struct kmapx_owner *module)
{
	const struct kmapx_region *region = kmapx_owner_region(module, KMAPX_TEXT);
	struct kmapx_mapping mapping = {
		.start = module->text_start,
		.size = module->text_size,
		.build_id = module->build_id,
	};

	if (!module->has_text && region) {
		mapping.start = region->start;
		mapping.size = region->size;
	}
	return mapping;
}

/* Takes over the mapping's path. */
static int add_mapping(struct kmapx_mappings *mappings, struct kmapx_mapping mapping,
		       struct kmapx_error *error)
{
	xarray_push(&mappings->list, mapping);
	if (strlen(mapping.path) >= PATH_MAX)
		return kmapx_fail(error, ENAMETOOLONG,
				  "a module's name is too long for perf: %.80s...", mapping.path);
	return 0;
}

static int add_core(struct kmapx_mappings *mappings, const struct kmapx_snapshot *snap,
		    struct kmapx_error *error)
{
	struct kmapx_mapping mapping;
	int err = kmapx_mapping_of_core(snap, &mapping, error);

	/* A copy of /proc may lack kallsyms, and still list the modules. */
	if (err == -ENODATA && !snap->caps.has_exact_regions && snap->modules.count)
		return 0;
	if (err)
		return err;
	return add_mapping(mappings, mapping, error);
}

static int add_module(struct kmapx_mappings *mappings, struct kmapx_ko_finder *finder,
		      const struct kmapx_owner *module, struct kmapx_error *error)
{
	struct kmapx_mapping mapping = module_range(module);

	if (!mapping.size)
		return 0;
	if (!module->has_text && !module->snapshot->caps.has_exact_regions) {
		mappings->nr_without_text++;
		if (!module->has_base)
			return 0;
	}
	mapping.path = module_path(mappings, finder, module);
	return add_mapping(mappings, mapping, error);
}

static int compare_starts(const void *left, const void *right)
{
	const struct kmapx_mapping *a = left, *b = right;

	return KMAPX_COMPARE(a->start, b->start);
}

static int compare_core_first(const void *left, const void *right)
{
	const struct kmapx_mapping *a = left, *b = right;

	if (a->is_core != b->is_core)
		return KMAPX_COMPARE(b->is_core, a->is_core);
	return compare_starts(left, right);
}

/* The mappings must be in order of address. */
static int refuse_overlaps(const struct kmapx_mappings *mappings, const struct kmapx_snapshot *snap,
			   struct kmapx_error *error)
{
	for (size_t i = 1; i < mappings->list.count; i++) {
		const struct kmapx_mapping *lower = &mappings->list.at[i - 1];
		const struct kmapx_mapping *upper = &mappings->list.at[i];

		if (upper->start - lower->start < lower->size)
			return kmapx_fail(error, EINVAL,
					  "%s: the text of %s and %s overlaps at 0x%" PRIx64,
					  snap->origin, lower->path, upper->path, upper->start);
	}
	return 0;
}

int kmapx_mappings_init(struct kmapx_mappings *mappings, const struct kmapx_snapshot *snap,
			struct kmapx_error *error)
{
	struct kmapx_ko_finder *finder;
	int err;

	*mappings = (struct kmapx_mappings){ 0 };
	err = add_core(mappings, snap, error);
	if (err)
		return err;
	finder = xcheck_pointer(kmapx_ko_finder_create(snap));
	for (size_t i = 0; i < snap->modules.count; i++) {
		err = add_module(mappings, finder, snap->modules.at[i], error);
		if (err)
			break;
	}
	kmapx_ko_finder_destroy(finder);
	if (err)
		return err;

	kmapx_array_sort(&mappings->list, compare_starts);
	err = refuse_overlaps(mappings, snap, error);
	kmapx_array_sort(&mappings->list, compare_core_first);
	return err;
}

void kmapx_mappings_deinit(struct kmapx_mappings *mappings)
{
	struct kmapx_mapping *mapping;

	kmapx_array_for_each(mapping, &mappings->list)
		free(mapping->path);
	free(mappings->list.at);
	free(mappings->inputs.files.at);
}

/* Makes the section whose offset and size lie at @slot cover everything from @start on. */
static void end_section(struct kmapx_bytes *file, size_t slot, size_t start)
{
	kmapx_bytes_patch(file, slot, start, PERF_WORD);
	kmapx_bytes_patch(file, slot + PERF_WORD, file->data.count - start, PERF_WORD);
}

/* perf reads no file without an event, so this one has a cpu-clock with no ids. */
static void put_attr(struct kmapx_bytes *file, bool mmap2)
{
	const size_t start = file->data.count;
	uint64_t flags = perf_attr_flag(PERF_FLAG_MMAP, file->big_endian) |
			 perf_attr_flag(PERF_FLAG_SAMPLE_ID_ALL, file->big_endian);

	if (mmap2)
		flags |= perf_attr_flag(PERF_FLAG_MMAP2, file->big_endian);
	kmapx_bytes_number(file, PERF_TYPE_SOFTWARE, sizeof(uint32_t));
	kmapx_bytes_number(file, ATTR_SIZE, sizeof(uint32_t));
	kmapx_bytes_number(file, PERF_COUNT_SW_CPU_CLOCK, PERF_WORD);
	kmapx_bytes_number(file, 1, PERF_WORD); /* sample_period */
	kmapx_bytes_number(file, SAMPLE_TYPE, PERF_WORD);
	kmapx_bytes_zeros(file, PERF_WORD); /* read_format */
	kmapx_bytes_number(file, flags, PERF_WORD);
	kmapx_bytes_zeros(file, start + ATTR_SIZE - file->data.count);
	kmapx_bytes_zeros(file, PERF_SECTION_SIZE); /* the ids */
	end_section(file, PERF_HEADER_ATTRS, start);
}

static void put_string(struct kmapx_bytes *file, const char *text)
{
	if (!text)
		text = "unknown";
	kmapx_bytes_number(file, kmapx_align(strlen(text) + 1, PERF_NAME_ALIGN), sizeof(uint32_t));
	kmapx_bytes_string(file, text, PERF_NAME_ALIGN);
}

/* Appends a table with a section for each feature, and then the features. */
static void put_features(struct kmapx_bytes *file, const struct kmapx_mappings *mappings,
			 const struct kmapx_kernel *kernel)
{
	const struct {
		enum perf_feature number;
		const char *text;
	} features[] = {
		{ .number = PERF_FEATURE_BUILD_ID },
		/* perf tells a foreign file's word size by where the hostname's bit lands. */
		{ .number = PERF_FEATURE_HOSTNAME },
		{ .number = PERF_FEATURE_OSRELEASE, .text = kernel->release },
		{ .number = PERF_FEATURE_ARCH, .text = kernel->arch },
	};
	const size_t table = file->data.count;
	const struct kmapx_mapping *mapping;
	uint64_t bits = 0;

	kmapx_bytes_zeros(file, ARRAY_SIZE(features) * PERF_SECTION_SIZE);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		const size_t start = file->data.count;

		if (features[i].number == PERF_FEATURE_BUILD_ID) {
			kmapx_array_for_each(mapping, &mappings->list)
				kmapx_record_put_build_id(file, mapping);
		} else {
			put_string(file, features[i].text);
		}
		end_section(file, table + i * PERF_SECTION_SIZE, start);
		bits |= 1ULL << features[i].number;
	}
	kmapx_bytes_patch(file, PERF_HEADER_FEATURES, bits, kernel->bits / CHAR_BIT);
}

int kmapx_mappings_write(const struct kmapx_mappings *mappings, const struct kmapx_kernel *kernel,
			 bool mmap2, int fd, struct kmapx_error *error)
{
	KMAPX_CLEANUP(kmapx_bytes_deinit) struct kmapx_bytes file = { 0 };
	const struct kmapx_trailer trailer = { .sample_type = SAMPLE_TYPE };
	const struct kmapx_mapping *mapping;
	size_t data_offset;

	if (kmapx_machine_check_named(kernel, error))
		return -EINVAL;
	/* perf reads either byte order, so this machine's will do if the kernel's is unknown. */
	file.big_endian = kernel->big_endian;
	if (kernel->byte_order_basis == KMAPX_BYTE_ORDER_UNKNOWN)
		file.big_endian = BYTE_ORDER == BIG_ENDIAN;
	/* The header's sections and the features' bits are filled in as they are written. */
	kmapx_bytes_number(&file, PERF_MAGIC, PERF_WORD);
	kmapx_bytes_number(&file, PERF_HEADER_END, PERF_WORD);
	kmapx_bytes_number(&file, ATTR_SIZE + PERF_SECTION_SIZE, PERF_WORD);
	kmapx_bytes_zeros(&file, PERF_HEADER_END - PERF_HEADER_ATTRS);
	put_attr(&file, mmap2);

	data_offset = file.data.count;
	kmapx_array_for_each(mapping, &mappings->list)
		kmapx_record_put_mmap(&file, mapping, mmap2, &trailer);
	end_section(&file, PERF_HEADER_DATA, data_offset);

	put_features(&file, mappings, kernel);
	xcheck(file.failed);
	return kmapx_write_all(fd, file.data.at, file.data.count, error);
}

void kmapx_mappings_print(const struct kmapx_mappings *mappings, bool mmap2, FILE *to)
{
	const struct kmapx_mapping *mapping;

	kmapx_array_for_each(mapping, &mappings->list) {
		fprintf(to, "PERF_RECORD_%s -1/0: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64,
			mmap2 ? "MMAP2" : "MMAP", mapping->start, mapping->size, mapping->pgoff);
		if (!mmap2)
			fputs("]: x ", to);
		else if (mapping->build_id.size)
			fprintf(to, " <%s>]: r-xp ",
				kmapx_build_id_format(&mapping->build_id).text);
		else
			fputs(" 00:00 0 0]: r-xp ", to);
		kmapx_name_print(to, mapping->path, KMAPX_ESCAPE_UNPRINTABLE);
		fputc('\n', to);
	}
}
