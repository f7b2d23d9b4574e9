// SPDX-License-Identifier: GPL-2.0-or-later
/* Pictures of where modules lie. */
#include <inttypes.h>

#include "commands.h"
#include "source.h"
#include "style.h"

#define BAR_WIDTH 48

struct bar {
	char cells[BAR_WIDTH + 1];
};

static struct bar empty_bar(void)
{
	struct bar bar = { 0 };

	memset(bar.cells, '.', BAR_WIDTH);
	return bar;
}

/* However small it is, it gets a cell. Code wins one that is shared. */
static void paint(struct bar *bar, uint64_t offset, uint64_t size, uint64_t total, char mark)
{
	size_t at = (size_t)((double)offset / (double)total * BAR_WIDTH);
	size_t end = (size_t)((double)(offset + size) / (double)total * BAR_WIDTH);

	for (bool first = true; at < BAR_WIDTH && (first || at < end); at++, first = false)
		if (bar->cells[at] != 'T')
			bar->cells[at] = mark;
}

static char mark_of(const struct kmapx_region *region)
{
	if (kmapx_region_is_code(region))
		return 'T';
	return region->kind == KMAPX_DATA ? 'd' : 'r';
}

static void print_row(const struct kmapx_snapshot *snap, const struct bar *bar, uint64_t start,
		      uint64_t size, const char *bound)
{
	printf("  |%s| ", bar->cells);
	style_print_hex(start, snap->kernel.bits / 4);
	printf(" %#9" PRIx64 "%s ", size, bound);
}

/* A module's regions or sections, in the snapshot's order, as chains of 1 + their index. */
struct chains {
	size_t *first, *next;
};

static struct chains chains_create(const struct kmapx_snapshot *snap, size_t nr_rows)
{
	return (struct chains){ cli_need(calloc(snap->owners.count, sizeof(size_t))),
				cli_need(calloc(nr_rows + 1, sizeof(size_t))) };
}

static void chains_prepend(struct chains *chains, const struct kmapx_owner *owner, size_t link)
{
	chains->next[link] = chains->first[owner->index];
	chains->first[owner->index] = link;
}

static void chains_destroy(struct chains *chains)
{
	free(chains->first);
	free(chains->next);
}

static void draw_region(const struct kmapx_snapshot *snap, const struct kmapx_region *region,
			const struct chains *sections)
{
	style_print_owner(region->owner);
	putchar(' ');
	kmapx_name_print(stdout, kmapx_region_kind(region), KMAPX_ESCAPE_TERMINAL);
	printf(": 0x%" PRIx64 "%s bytes at 0x%" PRIx64 "\n", region->size,
	       !snap->caps.has_exact_regions ? "~" : "", region->start);
	for (size_t link = sections->first[region->owner->index]; link;
	     link = sections->next[link]) {
		const struct kmapx_section *section = &snap->sections.at[link - 1];
		struct bar bar = empty_bar();

		if (section->start - region->start >= region->size)
			continue;
		paint(&bar, section->start - region->start, section->size, region->size, '#');
		print_row(snap, &bar, section->start, section->size,
			  kmapx_basis_is_exact(section->basis) ? " " : "~");
		style_print_name(section->name);
		putchar('\n');
	}
}

static int draw_modules(const struct kmapx_snapshot *snap, char **names)
{
	struct chains regions = chains_create(snap, snap->regions.count),
		      sections = chains_create(snap, snap->sections.count);
	int status = EXIT_SUCCESS;

	for (size_t link = snap->regions.count; link; link--)
		if (kmapx_region_is_placed(&snap->regions.at[link - 1]))
			chains_prepend(&regions, snap->regions.at[link - 1].owner, link);
	for (size_t link = snap->sections.count; link; link--)
		chains_prepend(&sections, snap->sections.at[link - 1].owner, link);
	for (; *names; names++) {
		const struct kmapx_owner *module = strcmp(*names, "vmlinux") == 0 ?
							   kmapx_core(snap) :
							   kmapx_module_find(snap, *names);

		if (!module) {
			cli_warn("%s has no module called '%s'", snap->origin, *names);
			status = EXIT_FAILURE;
			continue;
		}
		for (size_t link = regions.first[module->index]; link; link = regions.next[link])
			draw_region(snap, &snap->regions.at[link - 1], &sections);
	}
	chains_destroy(&regions);
	chains_destroy(&sections);
	return status;
}

static bool is_drawn_among_all(const struct kmapx_region *region)
{
	return kmapx_region_is_placed(region) && region->owner->type == KMAPX_OWNER_MODULE;
}

static int draw_all(const struct kmapx_snapshot *snap)
{
	struct {
		struct bar bar;
		const struct kmapx_region *first;
		uint64_t size;
	} *rows = cli_need(calloc(snap->owners.count, sizeof(*rows))), *row;
	const struct kmapx_region *region;
	uint64_t total = 0, offset = 0;

	kmapx_array_for_each(region, &snap->regions)
		total += is_drawn_among_all(region) ? region->size : 0;
	kmapx_array_for_each(region, &snap->regions) {
		if (!is_drawn_among_all(region))
			continue;
		row = &rows[region->owner->index];
		if (!row->first) {
			row->bar = empty_bar();
			row->first = region;
		}
		paint(&row->bar, offset, region->size, total, mark_of(region));
		row->size += region->size;
		offset += region->size;
	}
	puts("Module memory in address order, holes left out: T code, r read-only, d data");
	kmapx_array_for_each(region, &snap->regions) {
		row = &rows[region->owner->index];
		if (row->first != region)
			continue;
		print_row(snap, &row->bar, region->start, row->size,
			  !snap->caps.has_exact_regions ? "~" : " ");
		style_print_owner(region->owner);
		putchar('\n');
	}
	free(rows);
	return EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	unsigned int needs = KMAPX_TABLE_BIT(KMAPX_REGIONS) |
			     (argc ? KMAPX_TABLE_BIT(KMAPX_SECTIONS) : 0);
	struct kmapx_snapshot *snap = source_load((struct kmapx_request){ .needs = needs });
	int status = argc ? draw_modules(snap, argv) : draw_all(snap);

	kmapx_snapshot_unref(snap);
	return status;
}

const struct cli_command command_layout = {
	.name = "layout",
	.operands = "[MODULE]...",
	.purpose = "Draw a module's sections, or how all modules interleave in memory.",
	.run = run,
};
