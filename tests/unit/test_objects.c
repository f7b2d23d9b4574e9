// SPDX-License-Identifier: GPL-2.0-or-later
/* The rules that size variables from their bytes, on made-up variables in this program's memory. */
#include "common/objects.h"
#include "support.h"

#define GAP 128
#define WORD sizeof(long)

struct variable {
	union {
		_Alignas(16) char text[GAP];
		unsigned long words[GAP / WORD];
	};
	const char *name;
	/* What a rule has found; 0 if none has. */
	unsigned long size;
};

static struct variable variables[8];
static size_t nr_variables;

static const struct kmapx_struct_layouts layouts = {
	.tracepoint = { .size = 5 * WORD },
	.event = { .size = 4 * WORD, .class = WORD, .format = 2 * WORD, .data = 3 * WORD },
	.class = { .size = 3 * WORD, .fields = WORD, .field_size = 2 * WORD },
	.syscall = { .size = 2 * WORD, .args = WORD },
	.parameter = { .size = 4 * WORD },
	.attribute = { .size = 4 * WORD },
	.sysctl = { .size = 4 * WORD, .data = WORD, .length = 2 * WORD, .handler = 3 * WORD },
};

static unsigned long address_of(const struct variable *variable)
{
	return (unsigned long)variable->text;
}

static struct kmapx_object object_of(struct variable *variable)
{
	return (struct kmapx_object){
		.name = variable->name,
		.address = address_of(variable),
		.gap = GAP,
		.symbol = variable,
	};
}

static bool read_memory(void *context, u64 address, void *to, size_t size)
{
	for (size_t i = 0; i < nr_variables; i++) {
		unsigned long offset = address - address_of(&variables[i]);

		if (offset < GAP && size <= GAP - offset) {
			memcpy(to, variables[i].text + offset, size);
			return true;
		}
	}
	return false;
}

static bool variable_at(void *context, u64 address, const char *prefix, struct kmapx_object *object)
{
	for (size_t i = 0; i < nr_variables; i++) {
		*object = object_of(&variables[i]);
		if (object->address == address &&
		    strncmp(object->name, prefix, strlen(prefix)) == 0)
			return true;
	}
	return false;
}

enum {
	GENERAL_HANDLER = 1,
	OWN_HANDLER,
	BOOL_HANDLER
};

static const char *function_at(void *context, u64 address)
{
	if (address == GENERAL_HANDLER)
		return "proc_dointvec";
	if (address == BOOL_HANDLER)
		return "proc_dobool";
	return address == OWN_HANDLER ? "dirty_ratio_handler" : NULL;
}

static void set_size(void *context, const struct kmapx_object *object, unsigned long size)
{
	((struct variable *)object->symbol)->size = size;
}

static const struct kmapx_object_finder finder = {
	.layouts = &layouts,
	.pointer_size = WORD,
	.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
	.read = read_memory,
	.variable_at = variable_at,
	.function_at = function_at,
	.set_size = set_size,
};

static struct variable *add(const char *name, const char *text)
{
	struct variable *variable = &variables[nr_variables++];

	*variable = (struct variable){ .name = name };
	memcpy(variable->text, text, strlen(text));
	return variable;
}

static unsigned long examine(struct variable *variable)
{
	const struct kmapx_object object = object_of(variable);

	variable->size = 0;
	kmapx_objects_examine(&finder, &object);
	return variable->size;
}

static int forget_variables(void **state)
{
	nr_variables = 0;
	return 0;
}

static void a_functions_name_is_a_string_as_gcc_and_clang_call_it(void **state)
{
	assert_int_equal(examine(add("__func__.12", "vfs_read")), sizeof("vfs_read"));
	assert_int_equal(examine(add("vfs_read.__msg.3", "too long")), sizeof("too long"));
	assert_int_equal(examine(add("vfs_read.__msgs", "too long")), 0);
	assert_int_equal(examine(add(".str.5.llvm.42", "busy")), sizeof("busy"));
	assert_int_equal(examine(add("banner", "Linux")), 0);
}

static void what_is_no_text_or_has_no_end_is_left_alone(void **state)
{
	struct variable *endless = add("__func__.1", "");

	memset(endless->text, 'x', GAP);
	assert_int_equal(examine(endless), 0);
	assert_int_equal(examine(add("__func__.2", "a\1b")), 0);
	assert_int_equal(examine(add("__func__.3", "")), 0);
}

static void an_attribute_must_point_to_its_own_name_and_end_in_padding(void **state)
{
	struct variable *attribute = add("dev_attr_size", "");

	assert_int_equal(examine(attribute), 0);
	attribute->words[0] = address_of(add("string", "sizes"));
	assert_int_equal(examine(attribute), 0);
	attribute->words[0] = address_of(add("string", "size"));
	assert_int_equal(examine(attribute), 4 * WORD);
	attribute->words[4] = 1;
	assert_int_equal(examine(attribute), 0);
}

static void an_event_leads_to_its_class_its_fields_and_its_shortened_format(void **state)
{
	struct variable *event = add("event_fork", "");
	struct variable *class = add("event_class_fork", "");
	struct variable *fields = add("trace_event_fields_fork", "");
	struct variable *format = add("print_fmt_fork", "pid=%d, STATE");

	assert_int_equal(examine(event), 0);
	event->words[1] = address_of(class);
	event->words[2] = address_of(format);
	class->words[1] = address_of(fields);
	fields->words[0] = fields->words[2] = 1;
	memcpy(format->text, "pid=%d, 1", sizeof("pid=%d, 1"));
	assert_int_equal(examine(event), 4 * WORD);
	assert_int_equal(class->size, 3 * WORD);
	assert_int_equal(fields->size, 6 * WORD);
	assert_int_equal(format->size, sizeof("pid=%d, STATE"));

	/* This is how UBSAN describes a type on a big-endian machine. */
	memcpy(format->text + sizeof("pid=%d, STATE"), "\0\0\0\n'int'", 9);
	format->size = 0;
	examine(event);
	assert_int_equal(format->size, 0);
}

static void a_system_calls_two_arrays_have_the_same_length(void **state)
{
	struct variable *event = add("event_enter__stat", "");
	struct variable *metadata = add("__syscall_meta__stat", "");
	struct variable *types = add("types__stat", "");
	struct variable *args = add("args__stat", "");

	event->words[1] = address_of(add("event_class_syscall_enter", ""));
	event->words[3] = address_of(metadata);
	metadata->words[0] = address_of(types);
	metadata->words[1] = address_of(args);
	types->words[0] = types->words[1] = args->words[0] = args->words[1] = 1;
	examine(event);
	assert_int_equal(types->size, 2 * WORD);

	types->words[2] = 1;
	types->size = args->size = 0;
	examine(event);
	assert_int_equal(types->size, 0);
	assert_int_equal(args->size, 2 * WORD);
}

static void the_count_of_symbols_sizes_the_last_table_of_kallsyms(void **state)
{
	struct variable *count = add("kallsyms_num_syms", "");
	struct variable *names = add("kallsyms_names", "");
	struct variable *order = add("kallsyms_seqs_of_names", "");
	struct kmapx_object object = object_of(count);
	const uint32_t nr_symbols = 7;

	memcpy(count->text, &nr_symbols, sizeof(nr_symbols));
	object.gap = address_of(order) - address_of(count);
	kmapx_objects_examine(&finder, &object);
	assert_int_equal(order->size, 3 * nr_symbols);
	assert_int_equal(names->size, 0);
}

static void only_what_a_table_lists_is_a_tracepoint_or_a_parameter(void **state)
{
	struct variable *table = add("table", "");
	struct variable *listed = add("__tracepoint_fork", "");
	struct variable *unlisted = add("__tracepoint_exit", "");
	struct variable *name = add("__tpstrtab_fork", "fork");
	struct variable *parameter = add("__param_debug", "");

	table->words[0] = address_of(listed);
	table->words[1] = address_of(parameter);
	listed->words[0] = address_of(name);
	kmapx_objects_size_tracepoints(&finder, address_of(table), address_of(table) + 3 * WORD);
	assert_int_equal(listed->size, 5 * WORD);
	assert_int_equal(name->size, sizeof("fork"));
	assert_int_equal(examine(unlisted) + examine(parameter), 0);
	kmapx_objects_size_parameters(&finder, address_of(parameter), address_of(parameter) + GAP);
	assert_int_equal(parameter->size, 4 * WORD);
}

static void a_sysctl_sizes_its_variable_only_with_a_general_handler(void **state)
{
	struct variable *table = add("vm_table", "");
	struct variable *first = add("ratio", "");
	struct variable *second = add("limit", "");
	const int length = sizeof(int);

	for (size_t i = 0; i < 2; i++) {
		table->words[4 * i + 1] = address_of(i ? second : first);
		memcpy(&table->words[4 * i + 2], &length, sizeof(length));
		table->words[4 * i + 3] = i ? GENERAL_HANDLER : OWN_HANDLER;
	}
	assert_int_equal(examine(table), 0);
	assert_int_equal(first->size, 0);
	assert_int_equal(second->size, sizeof(int));
	table->words[3] = BOOL_HANDLER;
	examine(table);
	assert_int_equal(first->size, sizeof(bool));
}

static void unnamed_data_may_follow_a_sysctls_number_but_a_second_member_may_not(void **state)
{
	struct variable *table = add("vm_table", "");
	struct variable *number = add("swappiness", "");
	const int length = sizeof(int);

	table->words[1] = address_of(number);
	memcpy(&table->words[2], &length, sizeof(length));
	table->words[3] = GENERAL_HANDLER;
	number->text[15] = 1;
	examine(table);
	assert_int_equal(number->size, 0);
	number->text[15] = 0;
	number->text[16] = 1;
	examine(table);
	assert_int_equal(number->size, sizeof(int));
}

static void an_export_must_lead_to_a_variable_of_exactly_its_name(void **state)
{
	struct variable *entry = add("__ksymtab_init_task", "");
	struct kmapx_object object = object_of(entry);
	struct kmapx_object variable;

	entry->words[0] = address_of(add("init_task_group", ""));
	assert_false(kmapx_objects_is_export(&finder, &object, &variable));
	entry->words[0] = address_of(add("init_task", ""));
	assert_true(kmapx_objects_is_export(&finder, &object, &variable));
	assert_int_equal(variable.address, entry->words[0]);
	object.name = "__kcrctab_init_task";
	assert_false(kmapx_objects_is_export(&finder, &object, &variable));
}

#define TEST(name) cmocka_unit_test_setup(name, forget_variables)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_functions_name_is_a_string_as_gcc_and_clang_call_it),
		TEST(what_is_no_text_or_has_no_end_is_left_alone),
		TEST(an_attribute_must_point_to_its_own_name_and_end_in_padding),
		TEST(an_event_leads_to_its_class_its_fields_and_its_shortened_format),
		TEST(a_system_calls_two_arrays_have_the_same_length),
		TEST(the_count_of_symbols_sizes_the_last_table_of_kallsyms),
		TEST(only_what_a_table_lists_is_a_tracepoint_or_a_parameter),
		TEST(a_sysctl_sizes_its_variable_only_with_a_general_handler),
		TEST(unnamed_data_may_follow_a_sysctls_number_but_a_second_member_may_not),
		TEST(an_export_must_lead_to_a_variable_of_exactly_its_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
