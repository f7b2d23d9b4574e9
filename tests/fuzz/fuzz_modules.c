// SPDX-License-Identifier: GPL-2.0-or-later
/* proc/modules, in a copy of the folder that FUZZ_FOLDER names. */
#include <limits.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *folder = getenv("FUZZ_FOLDER");
	char path[PATH_MAX];
	FILE *file;

	if (!folder)
		abort();
	snprintf(path, sizeof(path), "%s/proc/modules", folder);
	file = fopen(path, "w");
	if (!file || fwrite(data, 1, size, file) != size || fclose(file))
		abort();
	fuzz_source(folder);
	return 0;
}
