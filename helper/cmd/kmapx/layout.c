// SPDX-License-Identifier: GPL-2.0-or-later
/* Pictures of where modules lie. */
#include <inttypes.h>

#include "commands.h"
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

static bool is_drawn(const struct kmapx_region *region)
{
	return region->kind != KMAPX_PERCPU && region->size;
}

static void print_row(const struct kmapx_map *map, const struct bar *bar, uint64_t start,
		      uint64_t size, const char *bound)
{
	printf("  |%s| ", bar->cells);
	style_print_hex(start, map->kernel.bits / 4);
	printf(" %#9" PRIx64 "%s ", size, bound);
}

static void draw_module(const struct kmapx_map *map, const struct kmapx_owner *module)
{
	const struct kmapx_section *section;
	const struct kmapx_region *region;

	kmapx_array_for_each(region, &map->regions) {
		if (region->owner != module || !is_drawn(region))
			continue;
		style_print_owner(module);
		putchar(' ');
		kmapx_name_print(stdout, kmapx_map_word_text(map, region->kind),
				 KMAPX_ESCAPE_TERMINAL);
		printf(": 0x%" PRIx64 "%s bytes at 0x%" PRIx64 "\n", region->size,
		       map->kernel.bounds_only ? "~" : "", region->start);
		kmapx_array_for_each(section, &map->sections) {
			struct bar bar = empty_bar();

			if (section->owner != module ||
			    section->start - region->start >= region->size)
				continue;
			paint(&bar, section->start - region->start, section->size, region->size,
			      '#');
			print_row(map, &bar, section->start, section->size,
				  kmapx_basis_is_exact(section->basis) ? " " : "~");
			style_print_name(section->name);
			putchar('\n');
		}
	}
}

static void draw_among_all(const struct kmapx_map *map, const struct kmapx_owner *module,
			   uint64_t total)
{
	const struct kmapx_region *region, *first = NULL;
	struct bar bar = empty_bar();
	uint64_t offset = 0, own = 0;

	kmapx_array_for_each(region, &map->regions) {
		if (!is_drawn(region) || region->owner->class != KMAPX_OWNER_MODULE)
			continue;
		if (region->owner == module) {
			paint(&bar, offset, region->size, total, mark_of(region));
			first = first ? first : region;
			own += region->size;
		}
		offset += region->size;
	}
	if (!first)
		return;
	print_row(map, &bar, first->start, own, map->kernel.bounds_only ? "~" : " ");
	style_print_owner(module);
	putchar('\n');
}

static void draw_all(const struct kmapx_map *map)
{
	bool *drawn = cli_need(calloc(map->owners.count, sizeof(*drawn)));
	const struct kmapx_region *region;
	uint64_t total = 0;

	kmapx_array_for_each(region, &map->regions)
		if (is_drawn(region) && region->owner->class == KMAPX_OWNER_MODULE)
			total += region->size;
	puts("Module memory in address order, holes left out: T code, r read-only, d data");
	kmapx_array_for_each(region, &map->regions) {
		if (is_drawn(region) && !drawn[region->owner->index])
			draw_among_all(map, region->owner, total);
		drawn[region->owner->index] |= is_drawn(region);
	}
	free(drawn);
}

static int run(int argc, char **argv)
{
	struct kmapx_map *map = cli_load(KMAPX_TABLE_BIT(KMAPX_REGIONS) |
					 (argc ? KMAPX_TABLE_BIT(KMAPX_SECTIONS) : 0));
	int status = EXIT_SUCCESS;

	for (int i = 0; i < argc; i++) {
		const struct kmapx_owner *module = strcmp(argv[i], "vmlinux") == 0 ?
							   map->owners.at[0] :
							   kmapx_map_module(map, argv[i]);

		if (module) {
			draw_module(map, module);
		} else {
			cli_warn("%s has no module called '%s'", map->origin, argv[i]);
			status = EXIT_FAILURE;
		}
	}
	if (!argc)
		draw_all(map);
	kmapx_map_destroy(map);
	return status;
}

const struct cli_command command_layout = {
	.name = "layout",
	.operands = "[MODULE]...",
	.purpose = "Draw a module's sections, or how all modules interleave in memory.",
	.run = run,
};
