/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a module lies. loads.c says when each of these may be called. */
#ifndef KMAPX_LAYOUT_H
#define KMAPX_LAYOUT_H

#include "owner.h"

int kmapx_layout_read_blocks(struct kmapx_owner *owner, const struct module *mod);
int kmapx_layout_read(struct kmapx_owner *owner, const struct module *mod, bool was_live);

#endif
