#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The plan and the runner: no test passes by not running.

load cli

# verdict STATUS TAP-LINE...: the count for a job on the kernel "k", which may skip for the reason "it lacks one".
verdict() {
	printf 'other,k\tit lacks one\nother\tit is another\n' >skips
	printf '%s\n' "${@:2}" | awk -v kernel=k -v status="$1" -f "$TOP/tests/verdict.awk" skips - | awk -f "$TOP/tests/count.awk"
}

# tests_of FILE...: "FILE TAGS TITLE" for each test, with "-" for no tags.
tests_of() {
	awk '/^# bats test_tags=/ { tags = substr($3, 11) }
		/^@test / { sub(/^@test "/, ""); print FILENAME, tags ? tags : "-", $0; tags = "" }' "$@"
}

@test "a skip fails the run, unless its reason is expected on that kernel" {
	run -0 verdict 0 'ok 1 a' 'ok 2 b in 3ms # skip it lacks one'
	equal "$output" "1 passed, 0 failed, 1 skipped"
	for skip in 'skip it is another' 'skip it lacks one more' skip 'SKIP unit'; do
		run -1 verdict 0 'ok 1 a' "ok 2 b # $skip"
		equal "$output" "1 passed, 1 failed"
	done
}

@test "so does a job that runs no test, or dies after some have passed" {
	run -1 verdict 0 1..0
	equal "$output" "0 passed, 1 failed"
	run -1 verdict 139 'ok 1 a'
	equal "$output" "1 passed, 1 failed"
}

@test "make test-all runs every test on some kernel, and each of its tags on a kernel of that name" {
	cd "$TOP"
	tests/jobs all >"$BATS_TEST_TMPDIR/jobs"
	# shellcheck disable=SC2016 # for awk
	run -0 bigawk 'NR == FNR {
			kernel = gensub(/\./, "_", "g", $1)
			for (i = 2; i <= NF; i++)
				runs[$i, "-"] = runs[$i, kernel] = runs[$i, gensub(/-.*/, "", 1, $1)] = 1
			next
		}
		{
			count = split($2, tags, ",")
			for (i = 1; i <= count; i++)
				if (!runs[$1, tags[i]])
					complain("not run on " tags[i] ": " $0)
		}
		END { verdict(FNR > 400) }' "$BATS_TEST_TMPDIR/jobs" <(tests_of tests/*/*.bats)
	# The plan chooses a file's kernels.
	run -1 grep '^# bats file_tags' tests/*/*.bats
}

@test "each expected skip names kernels that exist, and a reason that some test gives" {
	cd "$TOP"
	rows=$(grep -v '^#' tests/skips | grep .)
	while IFS=$'\t' read -r kernels reason; do
		grep -qF "skip \"$reason\"" tests/*/*.bats
		for kernel in ${kernels//,/ }; do
			[[ $kernel == host ]] || grep -q "^$kernel\s" tests/vm/kernels
		done
	done <<<"$rows"
}

@test "a test of the product against itself names one that has an outside truth" {
	cd "$TOP"
	# shellcheck disable=SC2016 # for awk
	run -0 bigawk 'NR == FNR { titles[$1] = titles[$1] "\n" rest(3); next }
		/^# The outside truth is in "/ { note = $0 }
		/^@test "against itself: / {
			checked++
			match(note, /"(.*)"( of (.*))?\.$/, part)
			file = part[3] ? gensub(/[^\/]*$/, part[3], 1, FILENAME) : FILENAME
			sub(/[^\/]*\/\.\.\//, "", file)
			if (!note || !index(titles[file], "\n" part[1]))
				complain(FILENAME ": " $0)
		}
		/^@test / { note = "" }
		END { verdict(checked) }' <(tests_of tests/*/*.bats) tests/*/*.bats
}
