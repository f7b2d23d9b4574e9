// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs every reader and writer of the model on a fuzzer's input. */
#include <sys/mman.h>
#include <unistd.h>

#include "alloc/alloc.h"
#include "elf/kernel.h"
#include "format/table.h"
#include "fuzz.h"
#include "log/view.h"
#include "model/builder.h"
#include "model/loads.h"
#include "perf/mmap.h"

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

static void look_up_everything(const struct kmapx_snapshot *snap)
{
	struct kmapx_symbol symbol, found;
	struct kmapx_oops_frame frame;
	struct kmapx_view view;

	kmapx_view_init(&view, KMAPX_VIEW_SNAPSHOT, snap);
	for (size_t i = 0; kmapx_symbol_at(snap, i, &symbol); i++) {
		if ((kmapx_lookup(snap, symbol.address, &found) &&
		     !kmapx_entry_holds(found.entry, symbol.address)) ||
		    !kmapx_find_next(snap, symbol.name, &(struct kmapx_symbol){ 0 }))
			abort();
		kmapx_lookup_before(snap, symbol.address + symbol.size, &found);
		if (kmapx_oops_frame_parse(symbol.name, &frame)) {
			struct kmapx_search search = kmapx_oops_frame_search(&frame, &view);

			kmapx_oops_frame_next(&frame, &search, &found);
		}
	}
	kmapx_view_deinit(&view);
}

/* Just before and at each event. */
static void look_back(struct kmapx_snapshot *snap)
{
	struct kmapx_snapshot *then;
	struct kmapx_symbol symbol;

	for (size_t i = 0; snap->history && i < 2 * snap->history->events.count; i++) {
		if (kmapx_snapshot_at(snap, KMAPX_CLOCK_LOG,
				      snap->history->events.at[i / 2].time.local_ns - i % 2, &then,
				      NULL) < 0)
			continue;
		look_up_everything(then);
		if (snap->loads->regions.count)
			kmapx_lookup_gone(then, snap->loads->regions.at->region->start, &symbol,
					  NULL);
		kmapx_snapshot_unref(then);
	}
}

static struct kmapx_error load_error;

struct kmapx_snapshot *fuzz_load(const char *path)
{
	const struct kmapx_request request = { .path = path, .options.flags = KMAPX_NO_REFINE };
	struct kmapx_snapshot *snap;

	return path && kmapx_snapshot_open(&request, &snap, &load_error) == 0 ? snap : NULL;
}

/* What is saved must open again. */
static void save_and_load(const struct kmapx_snapshot *snap)
{
	struct kmapx_snapshot *copy;
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	kmapx_snapshot_write(stream, snap);
	fclose(stream);
	copy = fuzz_load(fuzz_file((uint8_t *)text, size));
	if (!copy && !strstr(load_error.message, KMAPX_HIDDEN)) {
		fprintf(stderr, "%s\n", load_error.message);
		abort();
	}
	kmapx_snapshot_unref(copy);
	free(text);
}

static void write_elf(struct kmapx_snapshot *snap)
{
	struct kmapx_debuginfo nothing = {
		.snap = kmapx_snapshot_ref(snap),
		.code = (uint8_t **)xcalloc(snap->regions.count, sizeof(*nothing.code)),
		.unwind = xcalloc(snap->owners.count, sizeof(*nothing.unwind)),
	};
	struct kmapx_error error;

	kmapx_kernel_elf_write(&nothing, fuzz_output(), &error);
	kmapx_debuginfo_close(&nothing);
}

void fuzz_snapshot(struct kmapx_snapshot *snap)
{
	struct kmapx_mappings mappings;
	struct kmapx_error error;

	look_up_everything(snap);
	look_back(snap);
	write_elf(snap);
	if (kmapx_mappings_init(&mappings, snap, &error) == 0)
		kmapx_mappings_write(&mappings, &snap->kernel, true, fuzz_output(), &error);
	kmapx_mappings_deinit(&mappings);
	save_and_load(snap);
}

void fuzz_source(const char *path)
{
	struct kmapx_snapshot *snap = fuzz_load(path);

	if (snap)
		fuzz_snapshot(snap);
	kmapx_snapshot_unref(snap);
}

void fuzz_frames(struct kmapx_snapshot *snap, struct kmapx_unwind *rows)
{
	/* The core, and at most one module. */
	const struct kmapx_unwind by_owner[2] = { *rows };
	struct kmapx_image image;

	kmapx_image_init(&image, &snap->kernel, ET_EXEC);
	kmapx_call_frames_add(&image, snap, by_owner, NULL, false);
	kmapx_image_deinit(&image);
	free(rows->rows.at);
	kmapx_snapshot_unref(snap);
}
