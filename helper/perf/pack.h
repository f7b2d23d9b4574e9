/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A tar.gz of a recording and the part of the build-id cache that it needs. */
#ifndef KMAPX_PERF_PACK_H
#define KMAPX_PERF_PACK_H

#include "perf/summary.h"

struct kmapx_pack {
	/* The one folder that it unpacks to. */
	const char *folder;
	const char *cache;
	/* An exact recording, and its summary. */
	int fd;
	const struct kmapx_summary *summary;
	bool with_code, with_user;
};

int kmapx_pack_write(const struct kmapx_pack *pack, int fd, struct kmapx_error *error);

#endif
