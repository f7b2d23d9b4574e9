// SPDX-License-Identifier: GPL-2.0-or-later
/* Which rows of a table of declarations are used, on a made-up kernel with one variable or two. */
#include <bpf/btf.h>

#include "support.h"
#include "target/target.h"
#include "types/spelling.h"

#define RODATA 0x1000
#define DATA 0x2000
#define BSS 0x3000
#define NO_TYPE "-"

#define TITLE "1 generation=1 arch=x86_64 release=test endian=little bits=64 page_size=0x1000"

/* The made-up kernel's read-only data. */
static uint8_t rodata[256];

static int open_memory(struct kmapx_target *target, struct kmapx_error *error)
{
	return 0;
}

static ssize_t read_rodata(const struct kmapx_target *target, uint64_t address, void *to,
			   size_t size, struct kmapx_error *error)
{
	if (address < RODATA || address + size > RODATA + sizeof(rodata))
		return -ENODATA;
	memcpy(to, rodata + (address - RODATA), size);
	return (ssize_t)size;
}

/* What the compiler calls "unsigned long". */
static const char *word_name;

static int use_gcc(void **state)
{
	word_name = "long unsigned int";
	return 0;
}

static struct btf *make_btf(void)
{
	struct btf *btf = btf__new_empty();
	int word, bits;

	btf__set_pointer_size(btf, 8);
	btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	btf__add_int(btf, "unsigned long long", 8, 0);
	word = btf__add_int(btf, word_name, 8, 0);
	bits = btf__add_array(btf, word, word, 3);
	btf__add_struct(btf, "mask", 24);
	btf__add_field(btf, "bits", bits, 0, 0);
	btf__add_struct(btf, "twice", 8);
	btf__add_struct(btf, "twice", 16);
	btf__add_enum(btf, "item", 4);
	btf__add_enum_value(btf, "NR_ITEMS", 5);
	return btf;
}

static void print_type(FILE *to, const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	if (!id) {
		fputs(NO_TYPE, to);
	} else if (btf_is_array(type)) {
		fprintf(to, "[%u] ", btf_array(type)->nelems);
		print_type(to, btf, btf_array(type)->type);
	} else if (btf_is_ptr(type) || btf_is_const(type)) {
		fputs(btf_is_ptr(type) ? "* " : "const ", to);
		print_type(to, btf, type->type);
	} else {
		fputs(btf__name_by_offset(btf, type->name_off), to);
	}
}

static struct kmapx_snapshot *make_snapshot(const char *symbols)
{
	size_t nr_symbols = 1;
	char text[1024];

	for (const char *at = symbols; *at; at++)
		nr_symbols += *at == '\n';
	snprintf(text, sizeof(text),
		 "# kmapx modules " TITLE " rows=0\n"
		 "# name base text_start text_size core_size state load_id build_id\n"
		 "# kmapx regions " TITLE " rows=2\n# owner kind start size\n"
		 "vmlinux rodata 0x1000 0x1000\nvmlinux data 0x2000 0x2000\n"
		 "# kmapx sections " TITLE " rows=0\n# owner name start size basis\n"
		 "# kmapx symbols " TITLE
		 " rows=%zu\n# address size type name owner kind basis\n%s\n",
		 nr_symbols, symbols);
	return test_parse(text, strlen(text));
}

/* Returns the type that @table gives the first of @symbols, which had the type id @known. */
static const char *first_type(const char *symbols, uint32_t known, const char *table)
{
	static const struct kmapx_target_ops ops = { .open_memory = open_memory,
						     .read = read_rodata };
	static char answer[128];
	struct kmapx_target target = { .ops = &ops };
	uint32_t ids[2] = { known };
	struct kmapx_owner_types core = { .ids = ids };
	struct kmapx_types types = { .snap = make_snapshot(symbols), .owners = &core };
	FILE *to = fmemopen(answer, sizeof(answer), "w");
	struct kmapx_type_index index;

	types.base = make_btf();
	types.is_by_clang = kmapx_btf_has_llvm_type(types.base, 1, btf__type_cnt(types.base));
	core.btf = btf__new_empty_split(types.base);
	assert_int_equal(kmapx_type_index_init(&index, types.base), 0);
	assert_int_equal(kmapx_types_from_table(&types, &index, &target, table), 0);
	print_type(to, core.btf, ids[0]);
	fclose(to);

	kmapx_type_index_deinit(&index);
	btf__free(core.btf);
	btf__free(types.base);
	kmapx_snapshot_unref(types.snap);
	return answer;
}

/* The same, for the one variable "pot_level". */
static const char *type_at(unsigned int address, unsigned int size, const char *basis,
			   const char *table)
{
	char row[128];

	snprintf(row, sizeof(row), "%#x %#x %c pot_level vmlinux object %s", address, size,
		 address >= BSS ? 'b' : 'd', basis);
	return first_type(row, 0, table);
}

static void a_type_must_fit_a_gap_and_fill_a_known_size(void **state)
{
	assert_string_equal(type_at(DATA, 24, "gap", "pot_level struct:mask"), "mask");
	assert_string_equal(type_at(DATA, 32, "gap", "pot_level struct:mask"), "mask");
	assert_string_equal(type_at(DATA, 16, "gap", "pot_level struct:mask"), NO_TYPE);
	assert_string_equal(type_at(DATA, 24, "elf", "pot_level struct:mask"), "mask");
	assert_string_equal(type_at(DATA, 32, "elf", "pot_level struct:mask"), NO_TYPE);
	assert_string_equal(type_at(DATA, 32, "data", "pot_level struct:mask"), NO_TYPE);
}

static void btf_must_have_the_type_and_have_it_once(void **state)
{
	assert_string_equal(type_at(DATA, 8, "gap", "pot_level * struct:mask"), "* mask");
	assert_string_equal(type_at(DATA, 8, "gap", "pot_level * struct:gone"), NO_TYPE);
	assert_string_equal(type_at(DATA, 16, "gap", "pot_level struct:twice"), NO_TYPE);
	assert_string_equal(type_at(DATA, 24, "gap", "pot_level union:mask"), NO_TYPE);
}

static void gccs_names_for_integers_find_clangs(void **state)
{
	word_name = "unsigned long";
	assert_string_equal(type_at(DATA, 8, "elf", "pot_level base:long-unsigned-int"),
			    "unsigned long");
	assert_string_equal(type_at(DATA, 8, "elf", "pot_level base:long-long-unsigned-int"),
			    "unsigned long long");
	assert_string_equal(type_at(DATA, 8, "elf", "pot_level base:long-int"), NO_TYPE);
}

static void clang_may_have_shrunk_an_integer_that_no_other_file_sees(void **state)
{
	const char *global = "0x2000 0x4 D pot_level vmlinux object gap";
	const char *exported = "0x2000 0x4 d pot_level vmlinux object gap\n"
			       "0x2100 0xc r __ksymtab_pot_level vmlinux object gap";

	word_name = "unsigned long";
	assert_string_equal(type_at(DATA, 4, "gap", "pot_level base:int"), NO_TYPE);
	assert_string_equal(type_at(DATA, 8, "gap", "pot_level * base:int"), "* int");
	assert_string_equal(first_type(global, 0, "pot_level base:int"), "int");
	assert_string_equal(first_type(exported, 0, "pot_level base:int"), "int");
}

static void a_name_must_be_unique_and_a_known_type_stays(void **state)
{
	const char *one = "0x2000 0x18 d pot_level vmlinux object gap";
	const char *two = "0x2000 0x18 D pot_level vmlinux object gap\n"
			  "0x2018 0x18 d pot_level vmlinux object gap";

	assert_string_equal(first_type(one, 1, "pot_level struct:mask"), "int");
	assert_string_equal(first_type(two, 0, "pot_level struct:mask"), NO_TYPE);
	assert_string_equal(first_type(two, 0, "pot_* struct:mask"), NO_TYPE);
}

static void the_first_alternative_that_fits_is_used(void **state)
{
	const char *table = "pot_level struct:gone\npot_level struct:mask\npot_level base:int\n";

	assert_string_equal(type_at(DATA, 24, "gap", table), "mask");
	assert_string_equal(type_at(DATA, 8, "gap", table), "int");
}

static void a_variable_that_can_be_written_to_is_not_const(void **state)
{
	assert_string_equal(type_at(RODATA, 4, "gap", "pot_level const base:int"), "const int");
	assert_string_equal(type_at(DATA, 4, "gap", "pot_level const base:int"), "int");
	assert_string_equal(type_at(DATA, 8, "gap", "pot_level [2] const base:int"), "[2] int");
	assert_string_equal(type_at(DATA, 8, "gap", "pot_level * const base:int"), "* const int");
}

static void an_array_has_a_length_only_if_this_kernel_bears_it_out(void **state)
{
	const char *usual = "pot_level [3?] base:int";
	const char *with_kasan = "0x3000 0x14 b pot_level vmlinux object gap\n"
				 "0x3100 0x10 T __asan_register_globals vmlinux func gap";

	assert_string_equal(type_at(DATA, 14, "gap", usual), "[3] int");
	assert_string_equal(type_at(DATA, 16, "gap", usual), "[0] int");
	assert_string_equal(type_at(DATA, 8, "gap", usual), "[0] int");
	assert_string_equal(type_at(DATA, 2, "gap", usual), NO_TYPE);
	assert_string_equal(type_at(DATA, 16, "data", usual), "[4] int");
	/* In .bss, only a next symbol that is well aligned can have padding before it. */
	assert_string_equal(type_at(BSS, 20, "gap", usual), "[5] int");
	assert_string_equal(type_at(BSS, 24, "gap", usual), "[0] int");
	assert_string_equal(type_at(DATA, 20, "gap", usual), "[0] int");
	assert_string_equal(first_type(with_kasan, 0, usual), "[0] int");

	assert_string_equal(type_at(DATA, 24, "gap", "pot_level [3?] [2] base:int"), "[3] [2] int");
	assert_string_equal(type_at(DATA, 48, "gap", "pot_level [3?] [2] base:int"), NO_TYPE);
}

static void a_length_may_be_fixed_or_come_from_btf_or_from_the_bytes(void **state)
{
	assert_string_equal(type_at(DATA, 32, "gap", "pot_level [3] base:int"), "[3] int");
	assert_string_equal(type_at(DATA, 8, "gap", "pot_level [3] base:int"), NO_TYPE);
	assert_string_equal(type_at(DATA, 32, "gap", "pot_level [item.NR_ITEMS] base:int"),
			    "[5] int");
	assert_string_equal(type_at(DATA, 32, "gap", "pot_level [mask.bits] base:int"), "[6] int");
	assert_string_equal(type_at(DATA, 32, "gap", "pot_level [item.NONE] base:int"), "[0] int");

	rodata[3] = rodata[4] = rodata[20] = 1;
	assert_string_equal(type_at(RODATA, 32, "gap", "pot_level [*] base:int"), "[2] int");
	/* Memory that can't be read gives no length. */
	assert_string_equal(type_at(DATA, 32, "gap", "pot_level [*] base:int"), "[0] int");
}

static void a_prefix_needs_the_whole_size_and_only_the_first_counts(void **state)
{
	assert_string_equal(type_at(DATA, 24, "gap", "pot_* struct:mask"), "mask");
	assert_string_equal(type_at(DATA, 32, "gap", "pot_* struct:mask"), NO_TYPE);
	assert_string_equal(type_at(DATA, 24, "gap", "pan_* struct:mask"), NO_TYPE);
	assert_string_equal(type_at(DATA, 24, "data", "pot_* [?] base:int"), "[6] int");
	assert_string_equal(type_at(DATA, 24, "gap", "pot_l* [?] base:int\npot_* struct:mask"),
			    NO_TYPE);
}

#define TEST(name) cmocka_unit_test_setup(name, use_gcc)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_type_must_fit_a_gap_and_fill_a_known_size),
		TEST(btf_must_have_the_type_and_have_it_once),
		TEST(gccs_names_for_integers_find_clangs),
		TEST(clang_may_have_shrunk_an_integer_that_no_other_file_sees),
		TEST(a_name_must_be_unique_and_a_known_type_stays),
		TEST(the_first_alternative_that_fits_is_used),
		TEST(a_variable_that_can_be_written_to_is_not_const),
		TEST(an_array_has_a_length_only_if_this_kernel_bears_it_out),
		TEST(a_length_may_be_fixed_or_come_from_btf_or_from_the_bytes),
		TEST(a_prefix_needs_the_whole_size_and_only_the_first_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
