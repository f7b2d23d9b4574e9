/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A file that a command reads, and above all a recording. */
#ifndef KMAPX_INPUT_H
#define KMAPX_INPUT_H

#include "perf/summary.h"
#include "util/file.h"

/* For a recording without the core's address. The %s are its path and the snapshot's source. */
#define INPUT_UNCHECKED_BOOT \
	"cannot check the boot of %s: it lacks the kernel's address, as under kptr_restrict. Its names are right only if %s is of the same boot"

struct input {
	struct kmapx_recording recording;
	struct kmapx_summary summary;
};

/* A file that can't be looked into counts as binary. Exits for a dump that must be unpacked. */
enum kmapx_file_type input_file_type(const char *path);
/* Returns a descriptor that can seek, or exits. "-" is standard input. */
int input_open(const char *path);
/* Takes @fd over, and reads the recording once for its summary. Exits on failure. */
void input_init(struct input *input, const char *path, int fd);
void input_deinit(struct input *input);

#endif
