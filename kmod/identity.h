/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which kernel, which boot and which load of kmapx the tables come from. */
#ifndef KMAPX_IDENTITY_H
#define KMAPX_IDENTITY_H

#include <linux/uuid.h>

#include "owner.h"

#define KMAPX_BIG_ENDIAN IS_ENABLED(CONFIG_CPU_BIG_ENDIAN)

/* What can't be learnt is left empty. */
struct kmapx_identity {
	char boot_id[UUID_STRING_LEN + 1];
	struct kmapx_build_id build_id;
	/* Tells this load of kmapx from the boot's others: when it was, in microseconds. */
	u64 instance;
};

void kmapx_identity_init(void);
const struct kmapx_identity *kmapx_identity(void);

#endif
