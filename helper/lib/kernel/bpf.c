// SPDX-License-Identifier: LGPL-2.1-or-later
/* BPF programs, from the records that the kernel keeps of them. */
#include <string.h>
#include <unistd.h>

#include "kernel/generated.h"
#include "lacking.h"

#ifdef KMAPX_LACKS_LIBBPF
int kmapx_generated_add_bpf(struct kmapx_generated *all, bool *has_trampolines)
{
	/* That sends the caller to kallsyms, which lists the programs without sizes. */
	*has_trampolines = true;
	return 0;
}
#else
#include <bpf/bpf.h>
#include <bpf/btf.h>

/* The verifier allows 256 subprograms. */
#define FUNCTIONS_MAX 258

struct program {
	struct bpf_prog_info info;
	uint64_t addresses[FUNCTIONS_MAX];
	uint32_t sizes[FUNCTIONS_MAX];
	uint8_t tags[FUNCTIONS_MAX][BPF_TAG_SIZE];
	struct bpf_func_info functions[FUNCTIONS_MAX];
};

static bool read_program(uint32_t id, struct program *program)
{
	uint32_t size = sizeof(program->info);
	int fd = bpf_prog_get_fd_by_id(id), err;

	if (fd < 0)
		return false;
	memset(program, 0, sizeof(*program));
	program->info = (struct bpf_prog_info){
		.nr_jited_ksyms = FUNCTIONS_MAX,
		.jited_ksyms = (uintptr_t)program->addresses,
		.nr_jited_func_lens = FUNCTIONS_MAX,
		.jited_func_lens = (uintptr_t)program->sizes,
		.nr_prog_tags = FUNCTIONS_MAX,
		.prog_tags = (uintptr_t)program->tags,
		.nr_func_info = FUNCTIONS_MAX,
		.func_info = (uintptr_t)program->functions,
		.func_info_rec_size = sizeof(program->functions[0]),
	};
	err = bpf_obj_get_info_by_fd(fd, &program->info, &size);
	close(fd);
	return !err;
}

/* The name that kallsyms would give it. */
static void name_function(const struct program *program, const struct btf *btf, uint32_t index,
			  char *name, size_t size)
{
	const struct btf_type *type = btf && index < program->info.nr_func_info ?
					      btf__type_by_id(btf,
							      program->functions[index].type_id) :
					      NULL;
	const char *own = type ? btf__name_by_offset(btf, type->name_off) : NULL;
	struct kmapx_build_id tag = { .size = BPF_TAG_SIZE };

	if (!own)
		own = index ? "F" : program->info.name;
	memcpy(tag.bytes, index ? program->tags[index] : program->info.tag, BPF_TAG_SIZE);
	snprintf(name, size, "bpf_prog_%s%s%s", kmapx_build_id_format(&tag).text, *own ? "_" : "",
		 own);
}

static int add_program(struct kmapx_generated *all, const struct program *program)
{
	struct btf *btf = program->info.btf_id ? btf__load_from_kernel_by_id(program->info.btf_id) :
						 NULL;
	char name[512];
	int err = 0;

	for (uint32_t i = 0; !err && i < program->info.nr_jited_ksyms && i < FUNCTIONS_MAX; i++) {
		name_function(program, btf, i, name, sizeof(name));
		if (program->addresses[i] && program->sizes[i])
			err = kmapx_generated_add(
				all, KMAPX_BPF_OWNER,
				kmapx_generated_entry(program->addresses[i], program->sizes[i]),
				name);
	}
	btf__free(btf);
	return err;
}

int kmapx_generated_add_bpf(struct kmapx_generated *all, bool *has_trampolines)
{
	struct program program;
	uint32_t id = 0;
	int err = 0;

	while (!err && bpf_prog_get_next_id(id, &id) == 0) {
		if (!read_program(id, &program))
			continue;
		*has_trampolines |= program.info.type == BPF_PROG_TYPE_XDP ||
				    program.info.type == BPF_PROG_TYPE_STRUCT_OPS;
		err = add_program(all, &program);
	}
	/* Not allowed to ask: kallsyms may still list them. */
	*has_trampolines |= errno == EPERM;
	return err;
}
#endif
