# SPDX-License-Identifier: GPL-2.0-or-later
# Counts the results in TAP, and fails unless some test passed and none failed.

/^ok .*# skip/ { skipped++; next }
/^ok / { passed++ }
/^not ok/ { failed++ }

END {
	printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
	exit failed || !passed
}
