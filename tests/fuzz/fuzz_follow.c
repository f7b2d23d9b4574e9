// SPDX-License-Identifier: GPL-2.0-or-later
/* Any bytes as a function of arm64 and of s390x, all the way to .debug_frame. */
#include "fuzz.h"
#include "unwind/unwind.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const machines[] = { "aarch64", "s390x" };

	if (!size)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		struct kmapx_unwind unwind = { 0 };
		struct kmapx_snapshot *snap;
		char text[256];

		snprintf(text, sizeof(text),
			 "# kmapx symbols 1 rows=1 arch=%s\n"
			 "# address size type name owner kind basis\n0x1000 %#zx t f m func elf\n",
			 machines[i], size);
		snap = fuzz_load(fuzz_file((const uint8_t *)text, strlen(text)));
		if (!snap || kmapx_follow_functions(&unwind, kmapx_decoder_for(&snap->kernel),
						    snap->regions.at, data))
			abort();
		fuzz_frames(snap, &unwind);
	}
	return 0;
}
