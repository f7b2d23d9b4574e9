/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The running kernel's BTF. */
#ifndef KMAPX_SOURCE_BTF_H
#define KMAPX_SOURCE_BTF_H

#include "extras.h"

/* For vmlinux, @base is NULL. Returns NULL, with errno set, if there is none. */
struct btf *kmapx_btf_load(const char *name, struct btf *base);

int kmapx_extras_read_types(struct kmapx_extras *extras, const struct kmapx_map *map,
			    struct kmapx_error *error);
void kmapx_extras_free_types(struct kmapx_extras *extras);

#endif
