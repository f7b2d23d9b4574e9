// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds to the core's types what the crash utility asks of DWARF, and BTF does not tell. */
#include "elf/for_crash.h"
#include "lacking.h"

#ifdef KMAPX_LACKS_LIBBPF
/* No types can have been read. */
void kmapx_crash_amend_types(struct kmapx_types *types, const struct kmapx_target *target)
{
}
#else
#include <bpf/btf.h>

#include "alloc/alloc.h"
#include "model/history.h"
#include "walk/walk.h"

/* block/mq-deadline.c has "write_expire = 5 * HZ", and crash divides by that 5. */
#define WRITE_EXPIRE_SECONDS 5

/* Returns the member at @path of clocksource_jiffies, or 0 if it can't be read. */
static uint64_t read_jiffies_clock(const struct kmapx_types *types,
				   const struct kmapx_target *target, const char *path)
{
	const struct kmapx_snapshot *snap = types->snap;
	struct kmapx_field field = kmapx_field_find(kmapx_btf_of(types, kmapx_core(snap)), path);
	uint64_t address = kmapx_core_address(snap, "clocksource_jiffies");
	struct kmapx_error ignored;
	uint64_t value;

	if (!address || field.size != sizeof(uint32_t))
		return 0;
	if (kmapx_target_read_number(target, &snap->kernel, address + field.offset, field.size,
				     &value, &ignored))
		return 0;
	return value;
}

/* Returns 0 if HZ is unknown. The clock's mult is a tick's nanoseconds, shifted left. */
static uint64_t read_hz(const struct kmapx_types *types, const struct kmapx_target *target)
{
	uint64_t mult = read_jiffies_clock(types, target, "clocksource.mult");
	uint64_t shift = read_jiffies_clock(types, target, "clocksource.shift");
	uint64_t tick_ns;

	if (!shift || shift >= 32)
		return 0;
	tick_ns = mult >> shift;
	if (!tick_ns)
		return 0;
	return (KMAPX_SECOND_NS + tick_ns / 2) / tick_ns;
}

/*
 * Where mq-deadline is built in, crash takes HZ from that scheduler's constant write_expire.
 * Without it, crash assumes a value, and the uptime and the log's dates are wrong.
 */
static void declare_hz(struct kmapx_types *types, const struct kmapx_target *target)
{
	struct btf *btf = kmapx_btf_of(types, kmapx_core(types->snap));
	uint64_t hz = read_hz(types, target);

	if (!hz || !kmapx_core_entry(types->snap, "mq_deadline"))
		return;
	/* BTF has no constants but enumerators. */
	xcheck(btf__add_enum(btf, NULL, sizeof(int)) < 0);
	xcheck(btf__add_enum_value(btf, "write_expire", (int64_t)(WRITE_EXPIRE_SECONDS * hz)));
}

/* If the array called @name has no length, gives it as many elements as its symbol has room for. */
static void bound_array(struct kmapx_types *types, const char *name)
{
	const struct kmapx_owner *core = kmapx_core(types->snap);
	const struct kmapx_entry *variable = kmapx_only_variable(core, name, false);
	struct btf *btf = kmapx_btf_of(types, core);
	const struct btf_type *type;
	int64_t element_size;
	int element, bounded;

	if (!variable)
		return;
	type = btf__type_by_id(btf, *kmapx_type_of(types, core, variable));
	if (!type || !btf_is_array(type) || btf_array(type)->nelems)
		return;
	element = (int)btf_array(type)->type;
	element_size = btf__resolve_size(btf, element);
	if (element_size <= 0)
		return;
	bounded = btf__add_array(btf, element, element, (uint32_t)(variable->size / element_size));
	xcheck(bounded < 0);
	*kmapx_type_of(types, core, variable) = (uint32_t)bounded;
}

void kmapx_crash_amend_types(struct kmapx_types *types, const struct kmapx_target *target)
{
	/*
	 * crash takes an array with no length to be empty. In these it skips the elements that are
	 * zero, or only looks some up, so a length that takes in padding does no harm.
	 */
	static const char *const arrays[] = { "hstates", "mt_pivots", "mt_slots",
					      "nr_swapper_spaces" };

	for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
		bound_array(types, arrays[i]);
	declare_hz(types, target);
}
#endif
