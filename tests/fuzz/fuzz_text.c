// SPDX-License-Identifier: GPL-2.0-or-later
/* Tables, events, lists of symbols and archives: the corpus decides which. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_source(fuzz_file(data, size));
	return 0;
}
