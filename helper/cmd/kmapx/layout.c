// SPDX-License-Identifier: GPL-2.0-or-later
/* "kmapx layout" draws where a module's sections lie, or how all modules interleave. */
#include <inttypes.h>

#include "commands.h"
#include "source.h"
#include "style.h"

#define BAR_WIDTH 48
#define MARK_CODE 'T'

struct bar {
	char cells[BAR_WIDTH + 1];
};

static struct bar empty_bar(void)
{
	struct bar bar = { 0 };

	memset(bar.cells, '.', BAR_WIDTH);
	return bar;
}

static size_t cell_at(uint64_t offset, uint64_t total)
{
	return (size_t)((double)offset / (double)total * BAR_WIDTH);
}

/* Marks @size bytes of the @total that the bar stands for. Even one byte gets a cell. */
static void paint(struct bar *bar, uint64_t offset, uint64_t size, uint64_t total, char mark)
{
	size_t first = cell_at(offset, total);
	size_t end = kmapx_max(cell_at(offset + size, total), first + 1);

	/* Code wins a cell that is shared. */
	for (size_t i = first; i < end && i < BAR_WIDTH; i++)
		if (bar->cells[i] != MARK_CODE)
			bar->cells[i] = mark;
}

static char region_mark(const struct kmapx_region *region)
{
	if (kmapx_region_is_code(region))
		return MARK_CODE;
	return region->kind == KMAPX_DATA ? 'd' : 'r';
}

/* Prints all of a row but the name at its end. A '~' follows a size that is only a bound. */
static void print_bar(const struct kmapx_snapshot *snap, const struct bar *bar, uint64_t start,
		      uint64_t size, bool is_exact)
{
	printf("  |%s| ", bar->cells);
	style_print_hex(start, snap->kernel.bits / 4);
	printf(" %#9" PRIx64 "%c ", size, is_exact ? ' ' : '~');
}

static void draw_region(const struct kmapx_snapshot *snap, const struct kmapx_region *region)
{
	const struct kmapx_section *section;

	style_print_owner(region->owner);
	putchar(' ');
	kmapx_name_print(stdout, kmapx_region_kind(region), KMAPX_ESCAPE_TERMINAL);
	printf(": 0x%" PRIx64 "%s bytes at 0x%" PRIx64 "\n", region->size,
	       snap->caps.has_exact_regions ? "" : "~", region->start);
	kmapx_owner_for_each_section(section, region->owner) {
		struct bar bar = empty_bar();

		if (!kmapx_region_holds(region, section->start))
			continue;
		paint(&bar, section->start - region->start, section->size, region->size, '#');
		print_bar(snap, &bar, section->start, section->size,
			  kmapx_basis_is_exact(section->basis));
		style_print_name(section->name);
		putchar('\n');
	}
}

/* Returns false, having said so, if there is no module called @name. */
static bool draw_module(const struct kmapx_snapshot *snap, const char *name)
{
	const struct kmapx_region *region;
	const struct kmapx_owner *owner;

	if (strcmp(name, "vmlinux") == 0)
		owner = kmapx_core(snap);
	else
		owner = kmapx_module_find(snap, name);
	if (!owner) {
		cli_warn("%s has no module called '%s'", snap->origin, name);
		return false;
	}
	kmapx_owner_for_each_region(region, owner)
		if (kmapx_region_is_placed(region))
			draw_region(snap, region);
	return true;
}

/* One module's row in the picture of them all. */
struct module_row {
	struct bar bar;
	/* The module's region with the lowest address, or NULL if it has none. */
	const struct kmapx_region *lowest;
	uint64_t size;
};

static bool is_module_memory(const struct kmapx_region *region)
{
	return kmapx_region_is_placed(region) && region->owner->type == KMAPX_OWNER_MODULE;
}

static void draw_all_modules(const struct kmapx_snapshot *snap)
{
	struct module_row *rows = xcalloc(snap->owners.count, sizeof(*rows));
	const struct kmapx_region *region;
	uint64_t offset = 0;
	uint64_t total = 0;

	kmapx_array_for_each(region, &snap->regions)
		if (is_module_memory(region))
			total += region->size;
	kmapx_array_for_each(region, &snap->regions) {
		struct module_row *row = &rows[region->owner->index];

		if (!is_module_memory(region))
			continue;
		if (!row->lowest)
			*row = (struct module_row){ .bar = empty_bar(), .lowest = region };
		paint(&row->bar, offset, region->size, total, region_mark(region));
		row->size += region->size;
		offset += region->size;
	}

	puts("Module memory in address order, holes left out: T code, r read-only, d data");
	kmapx_array_for_each(region, &snap->regions) {
		const struct module_row *row = &rows[region->owner->index];

		if (row->lowest != region)
			continue;
		print_bar(snap, &row->bar, region->start, row->size, snap->caps.has_exact_regions);
		style_print_owner(region->owner);
		putchar('\n');
	}
	free(rows);
}

static int run(int argc, char **argv)
{
	struct kmapx_request request = { .needs = KMAPX_TABLE_BIT(KMAPX_REGIONS) };
	struct kmapx_snapshot *snap;
	int status = EXIT_SUCCESS;

	if (argc)
		request.needs |= KMAPX_TABLE_BIT(KMAPX_SECTIONS);
	snap = source_load(request);
	if (!argc)
		draw_all_modules(snap);
	for (int i = 0; i < argc; i++)
		if (!draw_module(snap, argv[i]))
			status = EXIT_FAILURE;
	kmapx_snapshot_unref(snap);
	return status;
}

const struct cli_command command_layout = {
	.name = "layout",
	.operands = "[MODULE]...",
	.purpose = "Draw a module's sections, or how all modules interleave in memory.",
	.run = run,
};
