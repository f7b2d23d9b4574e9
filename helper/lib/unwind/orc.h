/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* x86-64's ORC unwind tables, in any of the layouts that kernels have used. */
#ifndef KMAPX_UNWIND_ORC_H
#define KMAPX_UNWIND_ORC_H

#include "model/unwind.h"
#include "util/error.h"

#define KMAPX_ORC_IP_SIZE 4
#define KMAPX_ORC_ENTRY_SIZE 6

/* The two sections of one object, and the run-time address of the first. */
struct kmapx_orc_table {
	uint64_t ips_address;
	const uint8_t *ips, *entries;
	size_t count;
};

/* For a kernel whose layout no kmapx module has told. */
int kmapx_orc_detect(const struct kmapx_orc_table *table, struct kmapx_orc_layout *layout,
		     struct kmapx_error *error);
int kmapx_orc_add(struct kmapx_unwind *unwind, const struct kmapx_orc_table *table,
		  const struct kmapx_orc_layout *layout, struct kmapx_error *error);

#endif
