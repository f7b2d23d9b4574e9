// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Collects generated code, which the kmapx module does not list, and fits it in between a draft's
 * regions. It comes from the kernel's records of BPF programs, kallsyms, or an earlier snapshot.
 */
#include <unistd.h>

#include "kernel/generated.h"
#include "kernel/host.h"
#include "lacking.h"
#include "util/lines.h"

#ifndef KMAPX_LACKS_LIBBPF
#include <bpf/bpf.h>
#include <bpf/btf.h>
#endif

/* For a source that doesn't give its page size. */
#define USUAL_PAGE_SIZE 0x1000

int kmapx_generated_add(struct kmapx_generated *all, const char *owner, struct kmapx_entry entry,
			const char *name, uint64_t made_mono_ns)
{
	const struct kmapx_piece piece = {
		.entry = entry,
		.name = kmapx_draft_string(all->draft, name),
		.owner = kmapx_draft_owner(all->draft, KMAPX_OWNER_GENERATED, owner),
		.made_mono_ns = made_mono_ns,
	};

	if (!piece.name || !piece.owner)
		return -ENOMEM;
	return kmapx_array_push(&all->pieces, piece);
}

/* kallsyms gives no sizes. Kprobes get whole pages, and the rest are taken to need no more. */
int kmapx_generated_add_line(struct kmapx_generated *all, const struct kmapx_kallsyms_line *line)
{
	uint64_t page_size = all->draft->kernel.page_size;
	struct kmapx_entry entry = kmapx_generated_entry(line->address, page_size);
	char owner[64];

	if (!line->address)
		return 0;
	snprintf(owner, sizeof(owner), "[%.60s]", line->module);
	entry.type = line->type;
	if (!page_size)
		entry.size = USUAL_PAGE_SIZE;
	if (!page_size || strcmp(owner, KMAPX_KPROBES_OWNER) != 0)
		entry.basis = KMAPX_BASIS_GAP;
	return kmapx_generated_add(all, owner, entry, line->name, 0);
}

static int inherit_piece(struct kmapx_generated *all, const struct kmapx_owner *owner,
			 const struct kmapx_entry *entry)
{
	const struct kmapx_region *region = kmapx_owner_region_at(owner, entry->address);

	return kmapx_generated_add(all, owner->name, *entry, kmapx_entry_name(owner, entry),
				   region ? region->made_mono_ns : 0);
}

int kmapx_generated_inherit(struct kmapx_generated *all, const struct kmapx_snapshot *earlier)
{
	const struct kmapx_entry *entry;

	all->draft->caps.lists_idle_code = earlier->caps.lists_idle_code;
	for (size_t i = 0; i < earlier->owners.count; i++) {
		const struct kmapx_owner *owner = earlier->owners.at[i];

		if (owner->type != KMAPX_OWNER_GENERATED)
			continue;
		kmapx_array_for_each(entry, &owner->symtab->entries)
			if (inherit_piece(all, owner, entry))
				return -ENOMEM;
	}
	return 0;
}

#ifdef KMAPX_LACKS_LIBBPF
/* kallsyms lists the programs too, though without sizes. */
static int add_bpf_programs(struct kmapx_generated *all, bool *needs_kallsyms)
{
	*needs_kallsyms = true;
	return 0;
}
#else
/* The verifier allows 256 subprograms. */
#define BPF_FUNCTIONS_MAX 258

/* What the kernel tells of one BPF program. Each array has an element for each function. */
struct program {
	struct bpf_prog_info info;
	uint64_t addresses[BPF_FUNCTIONS_MAX];
	uint32_t sizes[BPF_FUNCTIONS_MAX];
	uint8_t tags[BPF_FUNCTIONS_MAX][BPF_TAG_SIZE];
	struct bpf_func_info functions[BPF_FUNCTIONS_MAX];
};

/* Returns false if the program can't be read, as when it has just been unloaded. */
static bool read_program(uint32_t id, struct program *program)
{
	uint32_t size = sizeof(program->info);
	int fd = bpf_prog_get_fd_by_id(id);
	int err;

	if (fd < 0)
		return false;
	memset(program, 0, sizeof(*program));
	program->info = (struct bpf_prog_info){
		.nr_jited_ksyms = BPF_FUNCTIONS_MAX,
		.jited_ksyms = (uintptr_t)program->addresses,
		.nr_jited_func_lens = BPF_FUNCTIONS_MAX,
		.jited_func_lens = (uintptr_t)program->sizes,
		.nr_prog_tags = BPF_FUNCTIONS_MAX,
		.prog_tags = (uintptr_t)program->tags,
		.nr_func_info = BPF_FUNCTIONS_MAX,
		.func_info = (uintptr_t)program->functions,
		.func_info_rec_size = sizeof(program->functions[0]),
	};
	err = bpf_obj_get_info_by_fd(fd, &program->info, &size);
	close(fd);
	return !err;
}

/* Returns the name that the program's @btf gives function @index, or NULL. @btf may be NULL. */
static const char *name_in_btf(const struct program *program, const struct btf *btf, uint32_t index)
{
	const struct btf_type *type;

	if (!btf || index >= program->info.nr_func_info)
		return NULL;
	type = btf__type_by_id(btf, program->functions[index].type_id);
	return type ? btf__name_by_offset(btf, type->name_off) : NULL;
}

/* Makes the name that kallsyms would give function @index: "bpf_prog_TAG_NAME". */
static void format_function_name(const struct program *program, const struct btf *btf,
				 uint32_t index, char name[KMAPX_CODE_NAME_SIZE])
{
	const char *own_name = name_in_btf(program, btf, index);
	struct kmapx_build_id tag = { .size = BPF_TAG_SIZE };
	bool is_main = index == 0;

	if (!own_name)
		own_name = is_main ? program->info.name : "F";
	memcpy(tag.bytes, is_main ? program->info.tag : program->tags[index], BPF_TAG_SIZE);
	snprintf(name, KMAPX_CODE_NAME_SIZE, "bpf_prog_%s%s%s", kmapx_build_id_format(&tag).text,
		 *own_name ? "_" : "", own_name);
}

/*
 * Whether a program's load time, which is on the kernel's CLOCK_BOOTTIME, holds on CLOCK_MONOTONIC
 * too. After a suspend, nothing tells whether the program came before it.
 */
static bool are_load_times_monotonic(void)
{
	/* With the clocks in this order, a delay can't look like a suspend. */
	int64_t total_ns = kmapx_clock_ns(CLOCK_BOOTTIME);

	return total_ns <= kmapx_clock_ns(CLOCK_MONOTONIC) && !kmapx_host_has_shifted_clocks();
}

static int add_program(struct kmapx_generated *all, const struct program *program,
		       uint64_t made_mono_ns)
{
	uint32_t count = kmapx_min(program->info.nr_jited_ksyms, (uint32_t)BPF_FUNCTIONS_MAX);
	struct btf *btf = NULL;
	int err = 0;

	if (program->info.btf_id)
		btf = btf__load_from_kernel_by_id(program->info.btf_id);
	for (uint32_t i = 0; i < count; i++) {
		struct kmapx_entry entry = kmapx_generated_entry(program->addresses[i],
								 program->sizes[i]);
		char name[KMAPX_CODE_NAME_SIZE];

		if (!entry.address || !entry.size)
			continue;
		format_function_name(program, btf, i, name);
		err = kmapx_generated_add(all, KMAPX_BPF_OWNER, entry, name, made_mono_ns);
		if (err)
			break;
	}
	btf__free(btf);
	return err;
}

/* Sets @needs_kallsyms if BPF may have code that only kallsyms lists. Returns 0 or -ENOMEM. */
static int add_bpf_programs(struct kmapx_generated *all, bool *needs_kallsyms)
{
	bool has_times = are_load_times_monotonic();
	struct program program;
	uint32_t id = 0;

	while (bpf_prog_get_next_id(id, &id) == 0) {
		if (!read_program(id, &program))
			continue;
		/* These types of program run through a trampoline. */
		if (program.info.type == BPF_PROG_TYPE_XDP ||
		    program.info.type == BPF_PROG_TYPE_STRUCT_OPS)
			*needs_kallsyms = true;
		if (add_program(all, &program, has_times ? program.info.load_time : 0))
			return -ENOMEM;
	}
	/* A caller who may not ask for the programs may still see them in kallsyms. */
	if (errno == EPERM)
		*needs_kallsyms = true;
	return 0;
}
#endif

/* Returns 0 or -ENOMEM. What can't be read or parsed is passed over. */
static int add_from_kallsyms(struct kmapx_generated *all)
{
	struct kmapx_kallsyms_line line;
	struct kmapx_error ignored;
	struct kmapx_lines lines;
	int err = 0;

	all->draft->caps.lists_idle_code = true;
	if (kmapx_lines_open(&lines, "/proc/kallsyms", &ignored))
		return 0;
	while (kmapx_lines_next(&lines, &ignored) > 0) {
		/* Most lines are the core's, and needn't be parsed. */
		if (!strchr(lines.text, '['))
			continue;
		if (kmapx_kallsyms_parse(lines.text, &line) || !kmapx_kallsyms_is_generated(&line))
			continue;
		err = kmapx_generated_add_line(all, &line);
		if (err)
			break;
	}
	kmapx_lines_close(&lines);
	return err;
}

static bool is_known_to_be_empty(const char *path)
{
	char word[2];

	return kmapx_read_word(path, word, sizeof(word)) == 0 && !word[0];
}

bool kmapx_kprobes_may_be_set(void)
{
	return !is_known_to_be_empty("/sys/kernel/debug/kprobes/list");
}

bool kmapx_functions_may_be_traced(void)
{
	return !is_known_to_be_empty("/sys/kernel/tracing/enabled_functions");
}

int kmapx_generated_scan(struct kmapx_generated *all)
{
	bool needs_kallsyms = false;

	if (add_bpf_programs(all, &needs_kallsyms))
		return -ENOMEM;
	/* A draft that was made from kallsyms has the rest already. */
	if (all->draft->caps.lists_idle_code)
		return 0;
	/* Only kallsyms lists the rest, and it is slow: go there only if any can be in use. */
	if (needs_kallsyms || kmapx_kprobes_may_be_set() || kmapx_functions_may_be_traced())
		return add_from_kallsyms(all);
	return 0;
}

/* Of two pieces at one address, the one whose size is surer comes first. */
static int compare_pieces(const void *left, const void *right)
{
	const struct kmapx_entry *a = &((const struct kmapx_piece *)left)->entry;
	const struct kmapx_entry *b = &((const struct kmapx_piece *)right)->entry;

	if (a->address != b->address)
		return KMAPX_COMPARE(a->address, b->address);
	return KMAPX_COMPARE(b->basis, a->basis);
}

/*
 * Returns how many bytes from @address on belong to none of the draft's first @count regions. The
 * search goes on from *@next, so ask in order of address.
 */
static uint64_t room_before_region(const struct kmapx_snapshot *draft, size_t count, size_t *next,
				   uint64_t address)
{
	for (; *next < count; ++*next) {
		const struct kmapx_region *region = &draft->regions.at[*next];

		if (region->kind == KMAPX_PERCPU_AREA)
			continue;
		if (region->start > address)
			return region->start - address;
		if (kmapx_region_holds(region, address))
			return 0;
	}
	return UINT64_MAX;
}

/* Returns how far it is to the first piece from *@next on that starts after @address. */
static uint64_t room_before_piece(const struct kmapx_generated *all, size_t *next, uint64_t address)
{
	for (; *next < all->pieces.count; ++*next)
		if (all->pieces.at[*next].entry.address > address)
			return all->pieces.at[*next].entry.address - address;
	return UINT64_MAX;
}

static int add_region_and_symbol(struct kmapx_snapshot *draft, const struct kmapx_piece *piece,
				 struct kmapx_entry entry)
{
	bool is_bpf = strcmp(piece->owner->name, KMAPX_BPF_OWNER) == 0;
	const struct kmapx_region region = {
		.start = entry.address,
		.size = entry.size,
		.owner = piece->owner,
		.kind = is_bpf ? KMAPX_TEXT : KMAPX_TRAMPOLINES,
		.made_mono_ns = piece->made_mono_ns,
	};

	if (kmapx_array_push(&draft->regions, region))
		return -ENOMEM;
	return kmapx_symtab_add(piece->owner->symtab, entry, piece->name, strlen(piece->name) + 1);
}

int kmapx_generated_place(struct kmapx_generated *all)
{
	struct kmapx_snapshot *draft = all->draft;
	size_t nr_regions = draft->regions.count;
	size_t next_region = 0;
	size_t next_piece = 0;
	const struct kmapx_piece *piece;
	uint64_t placed_end = 0;

	kmapx_array_sort(&all->pieces, compare_pieces);
	kmapx_array_for_each(piece, &all->pieces) {
		struct kmapx_entry entry = piece->entry;
		uint64_t room = kmapx_min(
			room_before_region(draft, nr_regions, &next_region, entry.address),
			room_before_piece(all, &next_piece, entry.address));

		if (entry.size > kmapx_highest_address(draft) - entry.address)
			continue;
		if (entry.basis == KMAPX_BASIS_GAP)
			entry.size = kmapx_min(entry.size, room);
		/* The pieces were read after the tables, so one that clashes is left out. */
		if (entry.address < placed_end || !entry.size || entry.size > room)
			continue;
		placed_end = entry.address + entry.size;
		if (add_region_and_symbol(draft, piece, entry))
			return -ENOMEM;
	}
	return 0;
}
