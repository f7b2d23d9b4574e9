// SPDX-License-Identifier: GPL-2.0-or-later
/* Any bytes as two x86-64 functions with frame pointers, all the way to .debug_frame. */
#include "fuzz.h"
#include "unwind/prologues.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kmapx_source source = { .no_refine = true };
	struct kmapx_extras extras = { 0 };
	struct kmapx_error error;
	struct kmapx_map *map;
	char text[512];

	if (size < 2)
		return 0;
	snprintf(text, sizeof(text),
		 "# kmapx regions 1 rows=1\n# owner kind start size\nm text 0x1000 %#zx\n"
		 "# kmapx symbols 1 rows=2\n# address size type name owner kind basis\n"
		 "0x1000 %#zx t f m func elf\n%#zx %#zx t f.cold m func elf\n",
		 size, size / 2, 0x1000 + size / 2, size - size / 2);
	source.from = fuzz_file((const uint8_t *)text, strlen(text));
	if (kmapx_source_load(&source, &map, &error) ||
	    kmapx_prologues_add(&extras.orc, map, map->regions.at, data))
		abort();
	fuzz_frames(&extras);
	kmapx_map_destroy(map);
	return 0;
}
