/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies a module's sections. */
#ifndef KMAPX_SECTIONS_H
#define KMAPX_SECTIONS_H

#include "owner.h"

/* Adds the sections of a pinned module that has been live. @owner has its regions. */
int kmapx_sections_read(struct kmapx_owner *owner, const struct module *mod);

#endif
