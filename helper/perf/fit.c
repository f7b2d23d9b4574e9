// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Judges by a recording's samples whether the core was where a snapshot has it. This is for a
 * recording that doesn't say which build it is of, or where that was.
 *
 * A sample in no known code proves nothing, because a table need not have BPF programs,
 * trampolines, firmware or even modules. So only three things count against a snapshot:
 *
 * - Strays: samples beside the core's text, where no other code can be. KASLR has moved the core.
 * - Samples in the padding between the core's functions. It has moved by less, or is another build.
 * - Samples on many pages, and none in the core. It has moved too far for the first rule.
 *
 * Each address counts once, so that one hot loop decides nothing.
 */
#include "model/machine.h"
#include "perf/summary.h"

/* A guest's samples can pass for the host's, so one in this many may be a stray. */
#define STRAY_RATIO 50
/* A function's end may be misjudged, so one in this many may lie in padding. */
#define PADDING_RATIO 100
/* A loop outside the core keeps to a few pages. Any more code than that calls the core. */
#define PAGES_WITHOUT_CORE_MAX 8
#define PAGE_SHIFT_MIN 12
/* Modules that lie further than this from the core would not fill the space up to it. */
#define MODULES_REACH ((uint64_t)256 << 20)

/* x86-64 keeps the core at the start of its top 2 GiB, and the modules after that. */
#define X86_CORE_AREA 0xffffffff80000000
/* Without KASLR the text starts at CONFIG_PHYSICAL_START: 16 MiB in, or seldom a little more. */
#define X86_UNMOVED_TEXT_MAX 0xffffffff88000000
#define X86_MODULES_WITHOUT_KASLR 0xffffffffa0000000
#define X86_MODULES_WITH_KASLR 0xffffffffc0000000

struct fit {
	const struct kmapx_summary *summary;
	const struct kmapx_snapshot *snap;
	/* What the recording's own records map, besides the core. */
	struct kmapx_range_index mapped;
	/* No code but the core's lies in @reserved, and the core never lies outside @possible. */
	struct kmapx_range reserved, possible;

	/* How many of the sampled addresses lie in each sort of place. */
	size_t nr_in_functions, nr_in_padding, nr_strays;
	/* The pages that have the addresses of unknown code, up to one more than the limit. */
	uint64_t unknown_pages[PAGES_WITHOUT_CORE_MAX + 1];
	size_t nr_unknown_pages;
};

static bool range_holds(struct kmapx_range range, uint64_t address)
{
	return address >= range.first && address <= range.last;
}

/* Returns the range from the core's first code to its last, which is empty if it has none. */
static struct kmapx_range core_code(const struct kmapx_snapshot *snap)
{
	struct kmapx_range code = { .first = UINT64_MAX, .last = 0 };
	const struct kmapx_region *region;

	kmapx_owner_for_each_region(region, kmapx_core(snap)) {
		if (!kmapx_region_is_code(region) || !region->size)
			continue;
		code.first = kmapx_min(code.first, region->start);
		code.last = region->start + region->size - 1;
	}
	return code;
}

/* Whether the kernel shows that it was built with KASLR: its modules are moved, or else it is. */
static bool has_x86_kaslr_layout(const struct kmapx_snapshot *snap, struct kmapx_range code)
{
	const struct kmapx_region *region;

	kmapx_array_for_each(region, &snap->regions)
		if (!kmapx_owner_is_core(region->owner) &&
		    region->start >= X86_MODULES_WITHOUT_KASLR)
			return region->start >= X86_MODULES_WITH_KASLR;
	return code.first > X86_UNMOVED_TEXT_MAX;
}

static void find_x86_areas(struct fit *fit, struct kmapx_range code)
{
	fit->possible.first = X86_CORE_AREA;
	fit->possible.last = X86_MODULES_WITH_KASLR - 1;
	fit->reserved = fit->possible;
	if (!has_x86_kaslr_layout(fit->snap, code))
		fit->reserved.last = X86_MODULES_WITHOUT_KASLR - 1;
}

/* Whether the snapshot has modules with code, and all of that is far from the core's @code. */
static bool are_modules_far(const struct kmapx_snapshot *snap, struct kmapx_range code)
{
	const struct kmapx_range near = {
		.first = code.first - kmapx_min(MODULES_REACH, code.first),
		.last = code.last + kmapx_min(MODULES_REACH, UINT64_MAX - code.last),
	};
	const struct kmapx_region *region;
	bool has_modules = false;

	kmapx_array_for_each(region, &snap->regions) {
		if (region->owner->type != KMAPX_OWNER_MODULE || !kmapx_region_is_code(region))
			continue;
		if (range_holds(near, region->start))
			return false;
		has_modules = true;
	}
	return has_modules;
}

/*
 * The core's data follows its text, and is at least half as large. arm64 may put BPF programs just
 * after that. ARM, arm64 and others may put modules and generated code just before the text, so
 * that space is reserved only if the modules are seen to lie elsewhere.
 */
static void find_other_areas(struct fit *fit, struct kmapx_range code)
{
	const uint64_t image_end = kmapx_core_address(fit->snap, "_end");
	const uint64_t margin = (code.last - code.first) / 2 + 1;

	fit->possible = (struct kmapx_range){ .first = 0, .last = UINT64_MAX };
	fit->reserved = code;
	if (image_end > code.last)
		fit->reserved.last = image_end - 1;
	else
		fit->reserved.last += kmapx_min(margin, UINT64_MAX - code.last);
	if (are_modules_far(fit->snap, code))
		fit->reserved.first -= kmapx_min(margin, code.first);
}

/* Whether anything but the core has @address, or has had it. */
static bool has_other_owner(const struct fit *fit, uint64_t address)
{
	const struct kmapx_region *region = kmapx_region_find(fit->snap, address);

	if (region)
		return !kmapx_owner_is_core(region->owner);
	if (fit->snap->loads && kmapx_loads_find_next(fit->snap->loads, 0, address))
		return true;
	return kmapx_ranges_overlap(&fit->mapped, address, 1);
}

static void count_unknown_page(struct fit *fit, uint64_t page)
{
	for (size_t i = 0; i < fit->nr_unknown_pages; i++)
		if (fit->unknown_pages[i] == page)
			return;
	if (fit->nr_unknown_pages < ARRAY_SIZE(fit->unknown_pages))
		fit->unknown_pages[fit->nr_unknown_pages++] = page;
}

static void count_in_core_code(struct fit *fit, uint64_t address)
{
	struct kmapx_symbol symbol;

	if (kmapx_lookup(fit->snap, address, &symbol))
		fit->nr_in_functions++;
	else
		fit->nr_in_padding++;
}

static void count_address(struct fit *fit, uint64_t address)
{
	const struct kmapx_region *region = kmapx_owner_region_at(kmapx_core(fit->snap), address);

	if (region && kmapx_region_is_code(region))
		count_in_core_code(fit, address);
	else if (has_other_owner(fit, address))
		return;
	else if (region || range_holds(fit->reserved, address))
		fit->nr_strays++;
	else if (range_holds(fit->possible, address))
		count_unknown_page(fit, address >> PAGE_SHIFT_MIN);
}

/* Whether the samples that are not in the core could as well be a core that lies elsewhere. */
static bool has_lost_core(const struct fit *fit)
{
	/* A module's tracepoints are all in that module. Only a history has one that has gone. */
	const bool may_trace_module = fit->summary->has_tracepoints && !fit->snap->loads;

	if (fit->nr_in_functions || kmapx_summary_has_core_address(fit->summary, fit->snap))
		return false;
	return fit->nr_strays ||
	       (fit->nr_unknown_pages > PAGES_WITHOUT_CORE_MAX && !may_trace_module);
}

static int judge(const struct fit *fit, struct kmapx_error *error)
{
	const size_t nr_in_text = fit->nr_in_functions + fit->nr_in_padding;
	const size_t nr_near_core = nr_in_text + fit->nr_strays;

	if (fit->nr_strays > 1 + nr_near_core / STRAY_RATIO)
		return kmapx_fail(error, ESTALE,
				  "%zu of %zu sampled addresses lie outside the core's code",
				  fit->nr_strays, nr_near_core);
	if (fit->nr_in_padding > 1 + nr_in_text / PADDING_RATIO)
		return kmapx_fail(error, ESTALE,
				  "%zu of %zu sampled addresses lie between the core's functions",
				  fit->nr_in_padding, nr_in_text);
	if (has_lost_core(fit))
		return kmapx_fail(error, ESTALE, "no sample lies in the core's code");
	return 0;
}

/* Whether the recording itself names @snap's core, and puts it in the same place. */
static bool has_same_core(const struct kmapx_summary *summary, const struct kmapx_snapshot *snap)
{
	const struct kmapx_build_id *id = &snap->kernel.build_id;

	return id->size && kmapx_build_id_equal(id, &summary->core.build_id) &&
	       kmapx_summary_has_core_address(summary, snap);
}

int kmapx_summary_check_samples(const struct kmapx_summary *summary,
				const struct kmapx_snapshot *snap, struct kmapx_error *error)
{
	const struct kmapx_range code = core_code(snap);
	/* An excerpt of a list doesn't tell where the core's code starts and ends. */
	const bool is_excerpt = !kmapx_core_entry(snap, "_stext");
	struct fit fit = { .summary = summary, .snap = snap };

	if (is_excerpt || code.first > code.last || has_same_core(summary, snap))
		return 0;
	if (kmapx_machine_of(&snap->kernel)->isa == KMAPX_ISA_X86_64 && code.first >= X86_CORE_AREA)
		find_x86_areas(&fit, code);
	else
		find_other_areas(&fit, code);
	xcheck(kmapx_range_index_init(&fit.mapped, summary->mapped.list.at,
				      summary->mapped.list.count));
	for (size_t i = 0; i < KMAPX_SAMPLED_MAX; i++)
		if (summary->sampled[i])
			count_address(&fit, summary->sampled[i]);
	kmapx_range_index_deinit(&fit.mapped);

	if (!judge(&fit, error))
		return 0;
	kmapx_error_prefix(error, "%s doesn't fit %s, and seems to be of another boot or build",
			   summary->recording->path, snap->origin);
	return -ESTALE;
}
