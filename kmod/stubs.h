/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names a module's PLT slots and other stubs. */
#ifndef KMAPX_STUBS_H
#define KMAPX_STUBS_H

#include "owner.h"

/* Turns @owner's stubs into symbols, and leaves all its symbols sorted. Takes the gate. */
int kmapx_stubs_name(struct kmapx_owner *owner);

#endif
