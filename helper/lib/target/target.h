/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A target is what can be asked about one kernel beyond its tables: its memory, its VMCOREINFO and
 * its BTF. The back ends are the running kernel (live.c), a full file (full_file.c), a crash dump
 * (dump.c) and a kernel image (image.c). One thread uses a target at a time.
 */
#ifndef KMAPX_TARGET_TARGET_H
#define KMAPX_TARGET_TARGET_H

#include "model/snapshot.h"

struct btf;
struct kmapx_target;

/* The functions below that call these say what each does. */
struct kmapx_target_ops {
	int (*open_memory)(struct kmapx_target *target, struct kmapx_error *error);
	/* Reads at least one byte and at most @size. Returns how many, or an error. */
	ssize_t (*read)(const struct kmapx_target *target, uint64_t address, void *to, size_t size,
			struct kmapx_error *error);
	int (*info)(const struct kmapx_target *target, const char *key, char **value,
		    struct kmapx_error *error);
	/* NULL for a back end that has no BTF. */
	int (*btf)(const struct kmapx_target *target, const struct kmapx_owner *owner,
		   struct btf *base, struct btf **btf, struct kmapx_error *error);
	void (*destroy)(struct kmapx_target *target);
};

/* From @start up to @end. */
struct kmapx_address_span {
	uint64_t start, end;
};

#define KMAPX_FORBIDDEN_MAX 4

/* Each back end's own struct starts with this. */
struct kmapx_target {
	const struct kmapx_target_ops *ops;
	/* For messages. */
	const char *name;
	/* The snapshot that the target was opened for, or NULL. */
	const struct kmapx_snapshot *snap;
	/* Memory whose reading could stop the machine. The back end is never asked for it. */
	struct kmapx_address_span forbidden[KMAPX_FORBIDDEN_MAX];
	/* A hypervisor's code is among that memory, or was when the file was saved. */
	bool hides_hypervisor;
	/* Unwind rows and the types of variables were worked out when the file was saved. */
	bool has_saved_results;
};

/*
 * Opens the target behind @snap, which must outlive it. Nothing is read yet. For a snapshot without
 * the capability has_target, every question fails.
 */
int kmapx_target_open(const struct kmapx_snapshot *snap, struct kmapx_target **target,
		      struct kmapx_error *error);
/* NULL is ignored. */
void kmapx_target_close(struct kmapx_target *target);

/* Must succeed before memory or VMCOREINFO is read. The error says why they are out of reach. */
int kmapx_target_open_memory(struct kmapx_target *target, struct kmapx_error *error);
/* Opens the target behind @snap, and its memory. On failure there is nothing to close. */
int kmapx_target_open_with_memory(const struct kmapx_snapshot *snap, struct kmapx_target **target,
				  struct kmapx_error *error);

/* Reads all @size bytes. Returns -ENODATA for memory that a file lacks, and never gives zeros. */
int kmapx_target_read(const struct kmapx_target *target, uint64_t address, void *to, size_t size,
		      struct kmapx_error *error);
/* Reads up to the first byte that can't be read, and returns how many came before it. */
size_t kmapx_target_read_some(const struct kmapx_target *target, uint64_t address, void *to,
			      size_t size);
/* Appends @size bytes to @bytes. */
int kmapx_target_read_bytes(const struct kmapx_target *target, uint64_t address, size_t size,
			    struct kmapx_bytes *bytes, struct kmapx_error *error);
/* Reads a number of up to 8 bytes, in @kernel's byte order. */
int kmapx_target_read_number(const struct kmapx_target *target, const struct kmapx_kernel *kernel,
			     uint64_t address, size_t size, uint64_t *value,
			     struct kmapx_error *error);
/*
 * Copies the code of @range's owner within @range, which may span several regions. What lies
 * between those, and the parts of them that must not be read, become zeros.
 */
int kmapx_target_read_code(const struct kmapx_target *target, const struct kmapx_region *range,
			   uint8_t *to, struct kmapx_error *error);

/* Sets *@value to that of a line of VMCOREINFO, to free(), or to NULL if there is no such line. */
int kmapx_target_info(const struct kmapx_target *target, const char *key, char **value,
		      struct kmapx_error *error);
/* Returns the number or the address on a line of VMCOREINFO, or 0 if there is none. */
uint64_t kmapx_target_number(const struct kmapx_target *target, const char *key);

/*
 * Sets *@btf to the kernel's own BTF if @owner and @base are NULL, or to what @owner adds to @base.
 * An owner that adds nothing gets NULL. Returns -EBADMSG for a saved file that is damaged.
 */
int kmapx_target_btf(const struct kmapx_target *target, const struct kmapx_owner *owner,
		     struct btf *base, struct btf **btf, struct kmapx_error *error);
/* Reads the base BTF of @snap's kernel, through a target of its own. On failure *@btf is NULL. */
int kmapx_base_btf_read(const struct kmapx_snapshot *snap, struct btf **btf,
			struct kmapx_error *error);

/* Parses and checks BTF of @owner's, which builds on @base unless that is NULL. */
int kmapx_btf_parse(const struct kmapx_bytes *bytes, const struct kmapx_owner *owner,
		    struct btf *base, struct btf **btf, struct kmapx_error *error);
/* Frees what kmapx_target_btf() gave, also in a build without libbpf. NULL is ignored. */
void kmapx_btf_destroy(struct btf *btf);

#define KMAPX_KCORE "/proc/kcore"

/*
 * The back ends. Each returns NULL without memory. @kcore is a path. Only @snap tells which memory
 * is safe, so a live target without one says whether its memory opens, and reads none.
 */
struct kmapx_target *kmapx_live_target_create(const char *kcore, const struct kmapx_snapshot *snap);
struct kmapx_target *kmapx_full_file_target_create(const struct kmapx_snapshot *snap);
/* For a snapshot that holds a dump or an image. */
struct kmapx_target *kmapx_held_target_create(const struct kmapx_snapshot *snap);

/*
 * A live target whose memory is open, but which has no snapshot yet, is told what it may read. Each
 * of these replaces what an earlier one has allowed.
 */

/* Allows only @span. */
void kmapx_live_allow_span(struct kmapx_target *live, struct kmapx_address_span span);
/* Allows what pointers in a struct module can safely lead to, even if that has been freed. */
void kmapx_live_allow_modules(struct kmapx_target *live);
/* Allows what a target of @snap may read. That must have the core's regions and symbols. */
void kmapx_live_allow_snapshot(struct kmapx_target *live, const struct kmapx_snapshot *snap);

#endif
