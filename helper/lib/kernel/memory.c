// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads code and unwind tables from /proc/kcore. */
#include "kernel/memory.h"
#include "kernel/kcore.h"
#include "model/machine.h"
#include "unwind/unwind.h"

/*
 * Generated code is left out: nothing tells when it is freed, and its memory may be data by now.
 * So is a module whose end is only a bound.
 */
static bool has_steady_code(const struct kmapx_region *region)
{
	const struct kmapx_owner *owner = region->owner;

	return kmapx_region_is_code(region) && region->size && region->kind != KMAPX_INIT_TEXT &&
	       (kmapx_owner_is_core(owner) ||
		(owner->type == KMAPX_OWNER_MODULE && !owner->snapshot->kernel.bounds_only));
}

/* Sets @code, to free() whatever it returns. */
static int read_region(const struct kmapx_kcore *kcore, const struct kmapx_region *region,
		       uint8_t **code, struct kmapx_error *error)
{
	*code = malloc(region->size);
	return *code ? kmapx_kcore_read_code(kcore, region->owner->snapshot, region, *code, error) :
		       kmapx_fail_memory(error);
}

static int read_code(struct kmapx_snapshot *draft, const struct kmapx_kcore *kcore,
		     struct kmapx_error *error)
{
	struct kmapx_region *region;
	int err = 0;

	draft->hides_hypervisor = kmapx_kcore_skips_hypervisor(kcore, draft);
	kmapx_array_for_each(region, &draft->regions)
		if (!err && has_steady_code(region))
			err = read_region(kcore, region, &region->code, error);
	for (size_t i = 0; err && i < draft->regions.count; i++) {
		free(draft->regions.at[i].code);
		draft->regions.at[i].code = NULL;
	}
	return err;
}

struct orc_place {
	uint64_t ips, entries;
	size_t count;
};

static struct orc_place find_core_orc(const struct kmapx_snapshot *snap)
{
	struct orc_place place = { kmapx_core_address(snap, "__start_orc_unwind_ip"),
				   kmapx_core_address(snap, "__start_orc_unwind"), 0 };
	uint64_t end = kmapx_core_address(snap, "__stop_orc_unwind_ip");

	if (place.ips && place.entries && end > place.ips)
		place.count = (end - place.ips) / KMAPX_ORC_IP_SIZE;
	return place;
}

/* The sections' sizes are bounds, so the table may seem to go on into padding. */
static struct orc_place find_module_orc(const struct kmapx_owner *module)
{
	const struct kmapx_section *ips = kmapx_owner_section(module, ".orc_unwind_ip");
	const struct kmapx_section *entries = kmapx_owner_section(module, ".orc_unwind");
	struct orc_place place = { 0 };

	if (ips && entries)
		place = (struct orc_place){ ips->start, entries->start,
					    ips->size / KMAPX_ORC_IP_SIZE };
	if (entries && place.count > entries->size / KMAPX_ORC_ENTRY_SIZE)
		place.count = entries->size / KMAPX_ORC_ENTRY_SIZE;
	return place;
}

/* A @layout that is unknown is learnt from this table. */
static int add_orc(struct kmapx_owner *owner, const struct kmapx_kcore *kcore,
		   struct orc_place place, struct kmapx_orc_layout *layout,
		   struct kmapx_error *error)
{
	size_t ips_size = place.count * KMAPX_ORC_IP_SIZE;
	uint8_t *copy = calloc(place.count ? place.count : 1,
			       KMAPX_ORC_IP_SIZE + KMAPX_ORC_ENTRY_SIZE);
	struct kmapx_orc_table table;
	int err;

	if (!copy)
		return kmapx_fail_memory(error);
	table = (struct kmapx_orc_table){ place.ips, copy, copy + ips_size, place.count };
	err = kmapx_kcore_read(kcore, place.ips, copy, ips_size, error);
	if (!err)
		err = kmapx_kcore_read(kcore, place.entries, copy + ips_size,
				       place.count * KMAPX_ORC_ENTRY_SIZE, error);
	if (!err && !kmapx_orc_layout_is_known(layout))
		err = kmapx_orc_detect(&table, layout, error);
	if (!err)
		err = kmapx_orc_add(&owner->unwind, &table, layout, error);
	free(copy);
	return err;
}

/* Drops a module's rows that are for freed init code, or are padding. */
static int confine(const struct kmapx_region *text)
{
	const struct kmapx_unwind_row end = { .address = text->start + text->size,
					      .type = KMAPX_ORC_UNDEFINED };
	struct kmapx_unwind *unwind = &text->owner->unwind;
	size_t kept = 0;

	for (size_t i = 0; i < unwind->rows.count; i++)
		if (kmapx_region_holds(text, unwind->rows.at[i].address))
			unwind->rows.at[kept++] = unwind->rows.at[i];
	unwind->rows.count = kept;
	return kmapx_array_push(&unwind->rows, end);
}

static int read_orc(struct kmapx_snapshot *draft, const struct kmapx_kcore *kcore,
		    struct kmapx_error *error)
{
	struct kmapx_orc_layout layout = draft->kernel.orc;
	int err = add_orc(kmapx_core(draft), kcore, find_core_orc(draft), &layout, error);

	for (size_t i = 0; !err && i < draft->modules.count; i++) {
		const struct kmapx_region *text = kmapx_owner_region(draft->modules.at[i],
								     KMAPX_TEXT);
		struct orc_place place = find_module_orc(draft->modules.at[i]);

		if (!text || !place.count)
			continue;
		err = add_orc(text->owner, kcore, place, &layout, error);
		if (!err && confine(text))
			err = kmapx_fail_memory(error);
	}
	return err;
}

static int read_prologues(const struct kmapx_kcore *kcore, const struct kmapx_region *text,
			  struct kmapx_error *error)
{
	const struct kmapx_decoder *decoder = kmapx_decoder_for(&text->owner->snapshot->kernel);
	struct kmapx_unwind *unwind = &text->owner->unwind;
	uint8_t *copy = NULL;
	int err = text->code ? 0 : read_region(kcore, text, &copy, error);
	const uint8_t *code = copy ? copy : text->code;

	if (!err && (err = decoder ? kmapx_follow_functions(unwind, decoder, text, code) :
				     kmapx_prologues_add(unwind, text, code)))
		kmapx_error_set(
			error,
			err == -ENOMEM ?
				"out of memory" :
				"the kernel has no frame pointers, and shows no ORC table: that needs CONFIG_KALLSYMS_ALL");
	free(copy);
	return err;
}

static int read_unwind(struct kmapx_snapshot *draft, const struct kmapx_kcore *kcore,
		       struct kmapx_error *error)
{
	const struct kmapx_region *region;
	int err = 0;

	draft->unwinds_by_orc = find_core_orc(draft).count;
	if (draft->unwinds_by_orc)
		err = read_orc(draft, kcore, error);
	else
		kmapx_array_for_each(region, &draft->regions)
			if (!err && region->kind == KMAPX_TEXT && has_steady_code(region))
				err = read_prologues(kcore, region, error);
	for (size_t i = 0; err && i < draft->owners.count; i++)
		draft->owners.at[i]->unwind.rows.count = 0;
	return err;
}

static int read_slide(struct kmapx_snapshot *draft, const struct kmapx_kcore *kcore,
		      struct kmapx_error *error)
{
	return kmapx_kcore_slide(kcore, &draft->slide, error);
}

int kmapx_memory_read(struct kmapx_snapshot *draft, unsigned int features)
{
	static int (*const readers[])(struct kmapx_snapshot *, const struct kmapx_kcore *,
				      struct kmapx_error *) = {
		[KMAPX_SLIDE] = read_slide, [KMAPX_CODE] = read_code, [KMAPX_UNWIND] = read_unwind
	};
	struct kmapx_error why;
	struct kmapx_kcore kcore;
	int err = 0;

	if ((features & KMAPX_FEATURE_BIT(KMAPX_UNWIND)) &&
	    !kmapx_machine_is(&draft->kernel, EM_X86_64) && !kmapx_decoder_for(&draft->kernel)) {
		features &= ~KMAPX_FEATURE_BIT(KMAPX_UNWIND);
		err = kmapx_draft_lack(
			draft, KMAPX_UNWIND,
			kmapx_fail(&why, ENOTSUP,
				   "they can be made only for x86-64, arm64 and s390x"),
			&why);
	}
	if (err || features < KMAPX_FEATURE_BIT(KMAPX_MEMORY))
		return err;
	err = kmapx_kcore_open(&kcore, &why);
	if (err)
		return kmapx_draft_lack(draft, KMAPX_MEMORY, err, &why);
	for (enum kmapx_feature each = KMAPX_SLIDE; !err && each <= KMAPX_UNWIND; each++)
		if (features & KMAPX_FEATURE_BIT(each))
			err = kmapx_draft_lack(draft, each, readers[each](draft, &kcore, &why),
					       &why);
	kmapx_kcore_close(&kcore);
	return err;
}
