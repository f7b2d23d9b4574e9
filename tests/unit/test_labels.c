// SPDX-License-Identifier: GPL-2.0-or-later
/* The quick pass that rules out a line's labels must never rule out one that is there. */
#include "log/labels.h"
#include "support.h"

static void each_label_is_found_in_any_column_and_at_a_lines_end(void **state)
{
	for (enum kmapx_label label = 0; label < KMAPX_NR_LABELS; label++) {
		for (int column = 0; column < 8; column++) {
			char line[64];
			int size = snprintf(line, sizeof(line), "%.*s%s", column, "~~~~~~~~",
					    kmapx_label_text(label));
			struct kmapx_labels labels = kmapx_labels_sift(line, (size_t)size);

			assert_ptr_equal(kmapx_label_find(&labels, label), line + column);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_label_is_found_in_any_column_and_at_a_lines_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
