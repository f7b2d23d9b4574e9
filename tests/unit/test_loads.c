// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of loads, held to a simulated kernel whose log is out of order and loses events. */
#include <inttypes.h>

#include "model/loads.h"
#include "support.h"

#define NR_PAGES 12
#define NR_EVENTS 60
#define PAGE 0x1000
#define FIRST_ADDRESS 0x100000
/* Event N happens at (N + 1) * TICK. */
#define TICK 10

struct module {
	/* Its name and its load id are made from this, which is 0 for no module. */
	unsigned int id;
	unsigned int first_page, nr_pages;
};

struct event {
	const char *type;
	uint64_t ns;
	struct module module;
};

struct simulation {
	/* Which module has each page, after each number of events. */
	struct module pages[NR_EVENTS + 1][NR_PAGES];
	/* In the order of the log. */
	struct event log[NR_EVENTS];
};

static void set_pages(struct module *pages, struct module module, struct module owner)
{
	for (unsigned int i = 0; i < module.nr_pages; i++)
		pages[module.first_page + i] = owner;
}

/* Loads a module at a page that is free, and unloads the one at a page that is not. */
static struct event change(struct module *pages, unsigned int id)
{
	struct module module = { .id = id, .first_page = (unsigned int)test_random(NR_PAGES) };
	uint64_t wanted = 1 + test_random(3);

	if (pages[module.first_page].id) {
		module = pages[module.first_page];
		set_pages(pages, module, (struct module){ 0 });
		return (struct event){ .type = "unload", .module = module };
	}
	while (module.nr_pages < wanted && module.first_page + module.nr_pages < NR_PAGES &&
	       !pages[module.first_page + module.nr_pages].id)
		module.nr_pages++;
	set_pages(pages, module, module);
	return (struct event){ .type = "load", .module = module };
}

static void simulate(struct simulation *kernel)
{
	unsigned int id = 1;

	*kernel = (struct simulation){ 0 };
	/* Some modules are there before the history starts. */
	for (int i = 0; i < 4; i++)
		change(kernel->pages[0], id++);
	for (size_t i = 0; i < NR_EVENTS; i++) {
		memcpy(kernel->pages[i + 1], kernel->pages[i], sizeof(kernel->pages[i]));
		kernel->log[i] = change(kernel->pages[i + 1], id++);
		kernel->log[i].ns = (i + 1) * TICK;
	}
}

/* A CPU may be slow to log its event, but one module's own events keep their order. */
static void delay_some_events(struct simulation *kernel)
{
	for (size_t i = 0; i + 1 < NR_EVENTS; i++) {
		struct event slow = kernel->log[i];

		if (test_random(2) || slow.module.id == kernel->log[i + 1].module.id)
			continue;
		kernel->log[i] = kernel->log[i + 1];
		kernel->log[i + 1] = slow;
	}
}

static void lose_some_events(struct simulation *kernel)
{
	for (uint64_t count = 1 + test_random(4); count; count--)
		kernel->log[test_random(NR_EVENTS)].type = "lost";
}

static void print_row(FILE *to, const char *table, struct module module, const char *state)
{
	unsigned int start = FIRST_ADDRESS + module.first_page * PAGE;
	unsigned int size = module.nr_pages * PAGE;

	if (strcmp(table, "modules") == 0)
		fprintf(to, "m%u %#x - - %#x %s %u -\n", module.id, start, size, state, module.id);
	else if (strcmp(table, "regions") == 0)
		fprintf(to, "m%u text %#x %#x\n", module.id, start, size);
	else
		fprintf(to, "%#x %#x t f m%u func elf\n", start, size, module.id);
}

static void print_table(FILE *to, const char *table, const char *columns,
			const struct module *pages)
{
	size_t nr_rows = 0;

	for (unsigned int i = 0; i < NR_PAGES; i++)
		nr_rows += pages[i].id && pages[i].first_page == i;
	fprintf(to, "# kmapx %s 1 rows=%zu\n# %s\n", table, nr_rows, columns);
	for (unsigned int i = 0; i < NR_PAGES; i++)
		if (pages[i].id && pages[i].first_page == i)
			print_row(to, table, pages[i], "live");
}

static void print_event(FILE *to, const struct event *event)
{
	bool is_unload = strcmp(event->type, "unload") == 0;

	fprintf(to, "%s %" PRIu64 " %" PRIu64, event->type, event->ns, event->ns);
	if (strcmp(event->type, "lost") == 0) {
		fputs(" 1\n", to);
		return;
	}
	fprintf(to, " %d\n", is_unload ? 4 : 3);
	print_row(to, "modules", event->module, is_unload ? "unloading" : "loading");
	fputs("1\n", to);
	print_row(to, "regions", event->module, NULL);
	if (is_unload)
		print_row(to, "symbols", event->module, NULL);
}

static struct kmapx_snapshot *save(const struct simulation *kernel)
{
	const struct module *pages = kernel->pages[NR_EVENTS];
	struct kmapx_snapshot *snap;
	char *text;
	size_t size;
	FILE *to = open_memstream(&text, &size);

	print_table(to, "modules",
		    "name base text_start text_size core_size state load_id build_id", pages);
	print_table(to, "regions", "owner kind start size", pages);
	print_table(to, "symbols", "address size type name owner kind basis", pages);
	fprintf(to, "# kmapx history 1 rows=%d since_ns=1 since_mono_ns=1", NR_EVENTS);
	fputs(" until_ns=1000 until_mono_ns=1000\n# type time_ns mono_ns count\n", to);
	for (size_t i = 0; i < NR_EVENTS; i++)
		print_event(to, &kernel->log[i]);
	assert_int_equal(fclose(to), 0);
	snap = test_parse(text, size);
	free(text);
	return snap;
}

static unsigned int id_of(const struct kmapx_owner *module)
{
	return module ? (unsigned int)kmapx_module_load_id(module) : 0;
}

/* The module that last left @page before @moment, or 0. */
static unsigned int last_gone(const struct simulation *kernel, size_t moment, size_t page)
{
	while (moment && !kernel->pages[moment][page].id)
		moment--;
	return kernel->pages[moment][page].id;
}

/* Asks about each page between each two events. With @has_losses, an answer may be missing. */
static void check_every_moment(const struct simulation *kernel, bool has_losses)
{
	struct kmapx_snapshot *snap = save(kernel);

	for (size_t moment = 0; moment <= NR_EVENTS; moment++) {
		struct kmapx_snapshot *then;
		int is_unsure = kmapx_snapshot_at(snap, (enum kmapx_clock)(moment % 2),
						  moment * TICK + TICK / 2, &then, NULL);

		assert_in_range(is_unsure, 0, has_losses);
		for (size_t page = 0; page < NR_PAGES; page++) {
			uint64_t address = FIRST_ADDRESS + page * PAGE + test_random(PAGE);
			struct kmapx_symbol symbol;

			kmapx_lookup(then, address, &symbol);
			if (symbol.owner || !is_unsure)
				assert_int_equal(id_of(symbol.owner),
						 kernel->pages[moment][page].id);
			if (symbol.owner || has_losses)
				continue;
			kmapx_lookup_gone(then, address, &symbol, NULL);
			assert_int_equal(id_of(symbol.owner), last_gone(kernel, moment, page));
		}
		kmapx_snapshot_unref(then);
	}
	kmapx_snapshot_unref(snap);
}

static void the_order_of_the_log_does_not_matter(void **state)
{
	struct simulation kernel;

	for (int round = 0; round < 100; round++) {
		simulate(&kernel);
		delay_some_events(&kernel);
		check_every_moment(&kernel, false);
	}
}

static void lost_events_cost_answers_and_give_no_wrong_one(void **state)
{
	struct simulation kernel;

	for (int round = 0; round < 100; round++) {
		simulate(&kernel);
		lose_some_events(&kernel);
		check_every_moment(&kernel, true);
	}
}

static void check_search(const struct kmapx_range_index *index, const struct kmapx_range *ranges,
			 size_t count, struct kmapx_range wanted)
{
	struct kmapx_range_search search = kmapx_range_search_start(index, wanted.first,
								    wanted.last);
	uint64_t found = 0, expected = 0;

	while (kmapx_range_search_next(&search)) {
		for (size_t i = 0; i < search.count; i++) {
			assert_true(!i || search.at[i - 1] < search.at[i]);
			assert_true(wanted.first < wanted.last || !(found >> search.at[i] & 1));
			found |= (uint64_t)1 << search.at[i];
		}
	}
	for (size_t i = 0; i < count; i++)
		if (kmapx_max(ranges[i].first, wanted.first) <=
		    kmapx_min(ranges[i].last, wanted.last))
			expected |= (uint64_t)1 << i;
	assert_int_equal(found, expected);
}

static void the_range_index_agrees_with_a_linear_scan(void **state)
{
	for (int round = 0; round < 400; round++) {
		/* Every other round is at the top of the address space. */
		uint64_t base = round % 2 ? UINT64_MAX - 39 : 0;
		size_t count = (size_t)test_random(20);
		struct kmapx_range_index index;
		struct kmapx_range ranges[20];

		for (size_t i = 0; i < count; i++) {
			ranges[i].first = base + test_random(40);
			ranges[i].last = base + test_random(40);
		}
		assert_int_equal(kmapx_range_index_init(&index, ranges, count), 0);
		for (uint64_t i = 0; i < 40; i++) {
			struct kmapx_range wanted = { .first = base + i, .last = base + i };

			check_search(&index, ranges, count, wanted);
			wanted.last += test_random(40 - i);
			check_search(&index, ranges, count, wanted);
		}
		kmapx_range_index_deinit(&index);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_order_of_the_log_does_not_matter),
		cmocka_unit_test(lost_events_cost_answers_and_give_no_wrong_one),
		cmocka_unit_test(the_range_index_agrees_with_a_linear_scan),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
