/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of fakekernel share. main.c says what it makes. */
#ifndef KMAPX_TESTS_FAKE_FAKE_H
#define KMAPX_TESTS_FAKE_FAKE_H

#include <elf.h>

#include "util/bytes.h"

#define PAGE_SIZE ((uint64_t)4096)
#define WORD_SIZE ((uint64_t)8)
#define PHYSICAL_START ((uint64_t)0x1000000)
/* Empty lists tell where a raw image is linked. */
#define NR_EMPTY_LISTS 32
#define RELEASE "6.12.0-fake"
/* Within PAGE_TEXT. */
#define POT_STIR 0x140
/* The task of the only CPU. */
#define RUNNING_PID 9
/* The option "crowd" fills this memory with tasks. It follows the pages, in large pages. */
#define LARGE_PAGE_SIZE ((uint64_t)2 << 20)
#define CROWD_START LARGE_PAGE_SIZE
#define CROWD_SIZE (3 * LARGE_PAGE_SIZE)

/* Each part has a page to itself, so that a dump can lack just that. */
enum page {
	PAGE_TEXT,
	PAGE_RODATA,
	PAGE_BTF,
	PAGE_DATA,
	/* An image ends here. */
	PAGE_LOG,
	PAGE_LAST_RECORD,
	PAGE_JUG,
	PAGE_JUG_SYMBOLS,
	PAGE_MUG,
	PAGE_MUG_SYMBOLS,
	PAGE_BPF,
	PAGE_TASKS,
	PAGE_VMCOREINFO,
	/* The page tables, from the top. */
	PAGE_PGD,
	PAGE_PUD,
	PAGE_PMD,
	PAGE_PTE,
	NR_PAGES
};

/* The core's variables, as offsets in PAGE_DATA. */
enum variable {
	INIT_UTS_NS = 0,
	MODULES = 0x200,
	BTF_MODULES = 0x210,
	BPF_KALLSYMS = 0x220,
	FTRACE_TRAMPOLINES = 0x230,
	PRB = 0x240,
	EMPTY_LISTS = 0x400,
	INIT_TASK = 0x600,
};

struct machine {
	const char *name;
	/* The address of the first page. */
	uint64_t start;
	size_t prstatus_size;
	/* Four bytes of a function that only returns, and what the linker puts after it. */
	const char *code;
	uint8_t padding;
	bool big_endian;
	uint16_t elf_machine;
};

/* main.c */

extern const struct machine *machine;

bool has_option(const char *name);
/* Whether the dump is to lack @page. */
bool lacks(enum page page);

/* memory.c */

extern uint8_t memory[CROWD_START + CROWD_SIZE];

uint64_t page_address(enum page page);
uint8_t *bytes_at(uint64_t address);
void put_number(uint64_t address, uint64_t value, size_t size);
/* These return the address after what they have put. */
uint64_t put_bytes(uint64_t address, const void *bytes, size_t size);
uint64_t put_string(uint64_t address, const char *text);
uint64_t put_build_id(uint64_t address, uint8_t each_byte);
void list_init(uint64_t head);
/* Makes @node the first. */
void list_add(uint64_t head, uint64_t node);
void add_note(struct kmapx_bytes *notes, const char *name, uint32_t type, const void *data,
	      size_t size);

/* types.c. A @path is "TAG.MEMBER". */

uint64_t size_of(const char *tag);
uint64_t offset_of(const char *path);
/* Sets a member of the struct at @address. */
void set(uint64_t address, const char *path, uint64_t value);
/* Returns the address after it. */
uint64_t put_btf(uint64_t address);

/* kallsyms.c */

struct symbol {
	uint64_t address;
	/* The type letter, and then the name. */
	const char *name;
};

/* @symbols are sorted. Here and below, @info takes lines of VMCOREINFO. */
void put_kallsyms(uint64_t address, const struct symbol *symbols, size_t count, FILE *info);

/* core.c, modules.c, tasks.c, log.c and paging.c */

void put_core(FILE *info);
void put_modules(void);
void put_generated_code(void);
void put_tasks(void);
void put_log(FILE *info);
void put_page_tables(FILE *info);

/* files.c */

void write_elf_dump(struct kmapx_bytes *file);
void write_kdump(struct kmapx_bytes *file);
void write_flattened(struct kmapx_bytes *file);
void write_vmlinux(struct kmapx_bytes *file);
void write_raw_image(struct kmapx_bytes *file);

#endif
