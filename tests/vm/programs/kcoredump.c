// SPDX-License-Identifier: GPL-2.0-or-later
/* kcoredump START END: copies kernel memory to standard output. */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernel/kcore.h"
#include "util/bytes.h"
#include "util/text.h"

int main(int argc, char **argv)
{
	struct kmapx_error error;
	struct kmapx_kcore kcore;
	uint64_t start, end;
	void *copy;

	if (argc != 3 || !kmapx_parse_hex(argv[1], &start) || !kmapx_parse_hex(argv[2], &end))
		errx(2, "usage: kcoredump START END");
	copy = malloc(end - start);
	if (!copy)
		err(1, "malloc");
	if (kmapx_kcore_open(&kcore, &error) ||
	    kmapx_kcore_read(&kcore, start, copy, end - start, &error) ||
	    kmapx_write_all(STDOUT_FILENO, copy, end - start, &error))
		errx(1, "%s", error.message);
	free(copy);
	return 0;
}
