/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The running kernel's BTF. */
#ifndef KMAPX_KERNEL_BTF_H
#define KMAPX_KERNEL_BTF_H

#include "model/snapshot.h"

/* For vmlinux, @base is NULL. Returns NULL, with errno set, if there is none. */
struct btf *kmapx_btf_load(const char *name, struct btf *base);
int kmapx_btf_load_core(struct btf **btf, struct kmapx_error *error);

#endif
