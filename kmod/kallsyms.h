/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lists the core's names and addresses. */
#ifndef KMAPX_KALLSYMS_H
#define KMAPX_KALLSYMS_H

#include "owner.h"

int kmapx_kallsyms_read(struct kmapx_symtab *symtab);

#endif
