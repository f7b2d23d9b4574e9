/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef KMAPX_STUBS_H
#define KMAPX_STUBS_H

#include "owner.h"

/* Turns @owner's stubs into symbols, and leaves all its symbols sorted. */
int kmapx_stubs_name(struct kmapx_owner *owner, const struct kmapx_owners *peers);

#endif
