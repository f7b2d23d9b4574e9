/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The running kernel's BTF. */
#ifndef KMAPX_SOURCE_BTF_H
#define KMAPX_SOURCE_BTF_H

#include <bpf/btf.h>

/* For vmlinux, @base is NULL. Returns NULL, with errno set, if there is none. */
struct btf *kmapx_btf_load(const char *name, struct btf *base);

#endif
