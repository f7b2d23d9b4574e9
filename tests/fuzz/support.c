// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/mman.h>
#include <unistd.h>

#include "dwarf/frames.h"
#include "elf/kernel.h"
#include "frame.h"
#include "fuzz.h"
#include "perf/mmapfile.h"
#include "places.h"
#include "table/events.h"
#include "table/table.h"

static int emptied(int *fd)
{
	if (!*fd)
		*fd = memfd_create("fuzz", 0);
	if (ftruncate(*fd, 0) || lseek(*fd, 0, SEEK_SET))
		abort();
	return *fd;
}

const char *fuzz_file(const uint8_t *data, size_t size)
{
	static char path[32];
	static int fd;
	struct kmapx_error error;

	if (kmapx_write_all(emptied(&fd), data, size, &error))
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

int fuzz_output(void)
{
	static int fd;

	return emptied(&fd);
}

static void look_up_everything(const struct kmapx_map *map)
{
	const struct kmapx_symbol *symbol;
	struct kmapx_places places;
	struct kmapx_names names;
	struct kmapx_frame frame;

	if (kmapx_places_init(&places, map) || kmapx_names_init(&names, map))
		abort();
	kmapx_array_for_each(symbol, &map->symbols) {
		const struct kmapx_symbol *found =
			kmapx_places_find(&places, symbol->address).symbol;

		if ((found && !kmapx_symbol_holds(found, symbol->address)) ||
		    !kmapx_names_next(&names, symbol->name, NULL))
			abort();
		if (kmapx_frame_parse(symbol->name, &frame))
			kmapx_frame_next(&frame, &names, NULL);
	}
	kmapx_names_deinit(&names);
	kmapx_places_deinit(&places);
}

/* What is saved must open again. */
static void save_and_load(const struct kmapx_map *map)
{
	struct kmapx_error error;
	struct kmapx_map *copy;
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	for (int table = 0; table < KMAPX_NR_TABLES; table++)
		if (map->tables & KMAPX_TABLE_BIT(table))
			kmapx_table_write(stream, map, (enum kmapx_table)table);
	if (map->history)
		kmapx_history_write(stream, map);
	fclose(stream);
	if (kmapx_source_load(&(struct kmapx_source){ .from = fuzz_file((uint8_t *)text, size),
						      .no_refine = true },
			      &copy, &error) == 0) {
		kmapx_map_destroy(copy);
	} else if (!strstr(error.message, KMAPX_HIDDEN)) {
		fprintf(stderr, "%s\n", error.message);
		abort();
	}
	free(text);
}

void fuzz_source(const char *path)
{
	struct kmapx_extras extras = { 0 };
	struct kmapx_mappings mappings;
	struct kmapx_error error;
	struct kmapx_map *map;

	if (kmapx_source_load(&(struct kmapx_source){ .from = path, .no_refine = true }, &map,
			      &error))
		return;
	look_up_everything(map);
	kmapx_kernel_elf_write(map, &extras, fuzz_output(), &error);
	if (kmapx_mappings_init(&mappings, map, &error) == 0)
		kmapx_mmap_file_write(&map->kernel, &mappings, true, fuzz_output(), &error);
	kmapx_mappings_deinit(&mappings);
	save_and_load(map);
	kmapx_map_destroy(map);
}

void fuzz_frames(struct kmapx_extras *extras)
{
	static const struct kmapx_kernel kernel = { .bits = 64 };
	struct kmapx_image image;

	kmapx_orc_sort(&extras->orc);
	kmapx_image_init(&image, &kernel, ET_EXEC);
	kmapx_frames_add(&image, extras);
	kmapx_image_deinit(&image);
	free(extras->orc.rows.at);
}
