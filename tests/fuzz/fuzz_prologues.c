// SPDX-License-Identifier: GPL-2.0-or-later
/* Any bytes as two x86-64 functions with frame pointers, all the way to .debug_frame. */
#include "fuzz.h"
#include "unwind/unwind.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct kmapx_unwind unwind = { 0 };
	struct kmapx_snapshot *snap;
	char text[512];

	if (size < 2)
		return 0;
	snprintf(text, sizeof(text),
		 "# kmapx regions 1 rows=1\n# owner kind start size\nm text 0x1000 %#zx\n"
		 "# kmapx symbols 1 rows=2\n# address size type name owner kind basis\n"
		 "0x1000 %#zx t f m func elf\n%#zx %#zx t f.cold m func elf\n",
		 size, size / 2, 0x1000 + size / 2, size - size / 2);
	snap = fuzz_load(fuzz_file((const uint8_t *)text, strlen(text)));
	if (!snap || kmapx_prologues_add(&unwind, snap->regions.at, data))
		abort();
	fuzz_frames(snap, &unwind);
	return 0;
}
