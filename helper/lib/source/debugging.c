// SPDX-License-Identifier: GPL-2.0-or-later
#include "source/debugging.h"
#include "source/btf.h"
#include "unwind/prologues.h"

static int read_bytes(struct kmapx_bytes *to, const struct kmapx_kcore *kcore, uint64_t address,
		      size_t size, struct kmapx_error *error)
{
	uint8_t *at = kmapx_bytes_extend(to, size);

	return at ? kmapx_kcore_read(kcore, address, at, size, error) : kmapx_fail_memory(error);
}

static int read_region(struct kmapx_bytes *to, const struct kmapx_kcore *kcore,
		       const struct kmapx_map *map, const struct kmapx_region *region,
		       struct kmapx_error *error)
{
	uint8_t *at = kmapx_bytes_extend(to, region->size);

	return at ? kmapx_kcore_read_code(kcore, map, region, at, error) : kmapx_fail_memory(error);
}

/*
 * Generated code is left out: nothing tells when it is freed, and its memory may be data by now.
 * So is a module whose end is only a bound.
 */
static bool has_steady_code(const struct kmapx_map *map, const struct kmapx_region *region)
{
	return kmapx_region_is_code(region) && region->kind != KMAPX_INIT_TEXT &&
	       (region->owner->class == KMAPX_OWNER_VMLINUX ||
		(region->owner->class == KMAPX_OWNER_MODULE && !map->kernel.bounds_only));
}

int kmapx_extras_read_code(struct kmapx_extras *extras, const struct kmapx_map *map,
			   const struct kmapx_kcore *kcore, struct kmapx_error *error)
{
	int err = 0;

	extras->code = calloc(map->regions.count + 1, sizeof(*extras->code));
	if (!extras->code)
		return kmapx_fail_memory(error);
	extras->nr_code = map->regions.count;
	for (size_t i = 0; !err && i < map->regions.count; i++) {
		const struct kmapx_region *region = &map->regions.at[i];

		if (has_steady_code(map, region))
			err = read_region(&extras->code[i], kcore, map, region, error);
	}
	for (size_t i = 0; err && i < extras->nr_code; i++)
		kmapx_bytes_deinit(&extras->code[i]);
	return err;
}

struct orc_place {
	uint64_t ips, entries;
	size_t count;
};

static bool find_core_orc(const struct kmapx_map *map, struct orc_place *place)
{
	const struct kmapx_symbol *ips = kmapx_map_core_symbol(map, "__start_orc_unwind_ip");
	const struct kmapx_symbol *end = kmapx_map_core_symbol(map, "__stop_orc_unwind_ip");
	const struct kmapx_symbol *entries = kmapx_map_core_symbol(map, "__start_orc_unwind");

	if (!ips || !end || !entries || end->address <= ips->address)
		return false;
	*place = (struct orc_place){ ips->address, entries->address,
				     (end->address - ips->address) / KMAPX_ORC_IP_SIZE };
	return true;
}

/* The sections' sizes are bounds, so the table may seem to go on into padding. */
static bool find_module_orc(const struct kmapx_map *map, const struct kmapx_owner *module,
			    struct orc_place *place)
{
	const struct kmapx_section *ips = kmapx_map_section(map, module, ".orc_unwind_ip");
	const struct kmapx_section *entries = kmapx_map_section(map, module, ".orc_unwind");

	if (!ips || !entries)
		return false;
	*place = (struct orc_place){ ips->start, entries->start, ips->size / KMAPX_ORC_IP_SIZE };
	if (place->count > entries->size / KMAPX_ORC_ENTRY_SIZE)
		place->count = entries->size / KMAPX_ORC_ENTRY_SIZE;
	return true;
}

int kmapx_extras_check_unwind(const struct kmapx_map *map, struct kmapx_error *error)
{
	if (!map->kernel.arch || strcmp(map->kernel.arch, "x86_64") != 0)
		return kmapx_fail(error, ENOTSUP, "they can be made only for x86-64");
	return 0;
}

/* With @detect, it first learns the layout from this table. */
static int add_orc(struct kmapx_orc *orc, const struct kmapx_kcore *kcore,
		   const struct orc_place *place, struct kmapx_orc_layout *layout, bool detect,
		   struct kmapx_error *error)
{
	struct kmapx_bytes ips = { 0 }, entries = { 0 };
	struct kmapx_orc_table table;
	int err = read_bytes(&ips, kcore, place->ips, place->count * KMAPX_ORC_IP_SIZE, error);

	if (!err)
		err = read_bytes(&entries, kcore, place->entries,
				 place->count * KMAPX_ORC_ENTRY_SIZE, error);
	table = (struct kmapx_orc_table){ place->ips, ips.data.at, entries.data.at, place->count };
	if (!err && detect)
		err = kmapx_orc_detect(&table, layout, error);
	if (!err)
		err = kmapx_orc_add(orc, &table, layout, error);
	kmapx_bytes_deinit(&ips);
	kmapx_bytes_deinit(&entries);
	return err;
}

/* Drops the rows from @first on that are for freed init code, or are padding. */
static int confine(struct kmapx_orc *orc, size_t first, const struct kmapx_region *text)
{
	const struct kmapx_orc_row end = { .address = text->start + text->size,
					   .type = KMAPX_ORC_UNDEFINED };
	size_t kept = first;

	for (size_t i = first; i < orc->rows.count; i++)
		if (orc->rows.at[i].address - text->start < text->size)
			orc->rows.at[kept++] = orc->rows.at[i];
	orc->rows.count = kept;
	return kmapx_array_push(&orc->rows, end);
}

static int read_orc(struct kmapx_extras *extras, const struct kmapx_map *map,
		    const struct kmapx_kcore *kcore, struct orc_place place,
		    struct kmapx_error *error)
{
	struct kmapx_orc_layout layout;
	int err = add_orc(&extras->orc, kcore, &place, &layout, true, error);

	for (size_t i = 0; !err && i < map->modules.count; i++) {
		const struct kmapx_region *text = kmapx_map_owner_region(map, map->modules.at[i],
									 KMAPX_TEXT);
		size_t first = extras->orc.rows.count;

		if (!text || !find_module_orc(map, map->modules.at[i], &place))
			continue;
		err = add_orc(&extras->orc, kcore, &place, &layout, false, error);
		if (!err && confine(&extras->orc, first, text))
			err = kmapx_fail_memory(error);
	}
	return err;
}

static int read_prologues(struct kmapx_extras *extras, const struct kmapx_map *map,
			  const struct kmapx_kcore *kcore, struct kmapx_error *error)
{
	const struct kmapx_region *region;
	struct kmapx_bytes code = { 0 };
	int err = 0;

	kmapx_array_for_each(region, &map->regions) {
		if (region->kind != KMAPX_TEXT || !has_steady_code(map, region))
			continue;
		code.data.count = 0;
		err = read_region(&code, kcore, map, region, error);
		if (err)
			break;
		err = kmapx_prologues_add(&extras->orc, map, region, code.data.at);
		if (err) {
			kmapx_error_set(
				error,
				err == -ENOMEM ?
					"out of memory" :
					"the kernel has no frame pointers, and shows no ORC table: that needs CONFIG_KALLSYMS_ALL");
			break;
		}
	}
	kmapx_bytes_deinit(&code);
	return err;
}

int kmapx_extras_read_unwind(struct kmapx_extras *extras, const struct kmapx_map *map,
			     const struct kmapx_kcore *kcore, struct kmapx_error *error)
{
	struct orc_place place;
	int err;

	extras->from_orc = find_core_orc(map, &place);
	err = extras->from_orc ? read_orc(extras, map, kcore, place, error) :
				 read_prologues(extras, map, kcore, error);
	if (err)
		extras->orc.rows.count = 0;
	kmapx_orc_sort(&extras->orc);
	return err;
}

/* Per-CPU offsets, and the markers among them, lie below everything that moves. */
int kmapx_extras_read_slide(struct kmapx_extras *extras, const struct kmapx_map *map,
			    const struct kmapx_kcore *kcore, struct kmapx_error *error)
{
	const struct kmapx_region *percpu = kmapx_map_owner_region(map, map->owners.at[0],
								   KMAPX_PERCPU);
	int err = kmapx_kcore_slide(kcore, &extras->slide, error);

	extras->slide_from = extras->slide;
	if (percpu && !percpu->start && percpu->size >= extras->slide_from)
		extras->slide_from = percpu->size + 1;
	return err;
}

void kmapx_extras_deinit(struct kmapx_extras *extras)
{
	for (size_t i = 0; i < extras->nr_code; i++)
		kmapx_bytes_deinit(&extras->code[i]);
	free(extras->code);
	free(extras->orc.rows.at);
	kmapx_extras_free_types(extras);
}
