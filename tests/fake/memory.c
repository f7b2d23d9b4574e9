// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's memory, and putting numbers, strings, notes and lists into it. */
#include <err.h>
#include <inttypes.h>

#include "fake.h"

uint8_t memory[CROWD_START + CROWD_SIZE];

uint64_t page_address(enum page page)
{
	return machine->start + page * PAGE_SIZE;
}

uint8_t *bytes_at(uint64_t address)
{
	if (address - machine->start >= sizeof(memory))
		errx(1, "there is no memory at %#" PRIx64, address);
	return memory + (address - machine->start);
}

void put_number(uint64_t address, uint64_t value, size_t size)
{
	kmapx_store(bytes_at(address), value, size, machine->big_endian);
}

uint64_t put_bytes(uint64_t address, const void *bytes, size_t size)
{
	if (address % PAGE_SIZE + size > PAGE_SIZE)
		errx(1, "the page with %#" PRIx64 " is full", address);
	memcpy(bytes_at(address), bytes, size);
	return address + size;
}

uint64_t put_string(uint64_t address, const char *text)
{
	return put_bytes(address, text, strlen(text) + 1);
}

void add_note(struct kmapx_bytes *notes, const char *name, uint32_t type, const void *data,
	      size_t size)
{
	kmapx_bytes_number(notes, strlen(name) + 1, 4);
	kmapx_bytes_number(notes, size, 4);
	kmapx_bytes_number(notes, type, 4);
	kmapx_bytes_string(notes, name, 4);
	kmapx_bytes_put(notes, data, size);
	kmapx_bytes_zeros(notes, kmapx_align(size, 4) - size);
}

uint64_t put_build_id(uint64_t address, uint8_t each_byte)
{
	struct kmapx_bytes note = { .big_endian = machine->big_endian };
	uint8_t id[20];

	memset(id, each_byte, sizeof(id));
	add_note(&note, "GNU", NT_GNU_BUILD_ID, id, sizeof(id));
	address = put_bytes(address, note.data.at, note.data.count);
	kmapx_bytes_deinit(&note);
	return address;
}

void list_init(uint64_t head)
{
	set(head, "list_head.next", head);
	set(head, "list_head.prev", head);
}

void list_add(uint64_t head, uint64_t node)
{
	uint64_t first = kmapx_load(bytes_at(head), WORD_SIZE, machine->big_endian);

	set(node, "list_head.next", first);
	set(node, "list_head.prev", head);
	set(first, "list_head.prev", node);
	set(head, "list_head.next", node);
}
