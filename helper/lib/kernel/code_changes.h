/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Hears of generated code as it comes and goes, from perf's KSYMBOL records. */
#ifndef KMAPX_KERNEL_CODE_CHANGES_H
#define KMAPX_KERNEL_CODE_CHANGES_H

#include "kernel/generated.h"

/* The kernel's limit, with the NUL. */
#define KMAPX_CODE_NAME_SIZE 512

struct kmapx_code_change {
	uint64_t mono_ns, address, size;
	bool is_gone;
	/* Such as "[bpf]". */
	const char *owner;
	char name[KMAPX_CODE_NAME_SIZE];
};

/* All zeros is closed. */
struct kmapx_code_changes {
	/* The kernel tells only of the CPU that makes a change, so each has a ring buffer. */
	KMAPX_ARRAY(struct perf_event_mmap_page *) rings;
	/* The process that has the rings mapped. A child of fork() does not inherit them. */
	pid_t mapper;
	/* What the last read found, oldest first, and whether it may have missed any. */
	KMAPX_ARRAY(struct kmapx_code_change) list;
	bool any_lost;
	/* Records still wait that a lost one may have overruled. */
	bool is_behind;
};

/* Replaces the rings, here and in @epoll_fd, with one for each online CPU, or on failure none. */
int kmapx_code_changes_open(struct kmapx_code_changes *changes, int epoll_fd,
			    struct kmapx_error *error);
void kmapx_code_changes_close(struct kmapx_code_changes *changes);
/* It makes no system call. */
bool kmapx_code_changes_wait_to_be_read(const struct kmapx_code_changes *changes);
/* Never waits. */
void kmapx_code_changes_read(struct kmapx_code_changes *changes);

/* Both return 0 or -ENOMEM. The first adds the generated code of @earlier. */
int kmapx_generated_inherit(struct kmapx_generated *all, const struct kmapx_snapshot *earlier);
int kmapx_generated_change(struct kmapx_generated *all, const struct kmapx_code_changes *changes);

#endif
