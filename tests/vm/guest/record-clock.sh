# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Records on a kernel whose scheduler clock is unstable, and injects recordings in the pipe format.

# shellcheck source=tests/vm/guest/perf-lib.sh
. /kmapx/perf-lib.sh
start_perf

exact chosen.data "turns chosen"
exact declined.data "turns declined" --no-clockid
attempt given kmapx-perf record --no-code -o given.data -e cpu-clock --clockid=monotonic -- true
attempt other kmapx-perf record --no-code --force -o other.data -e cpu-clock -k raw -- true
# No guest has Intel PT, so this perf only notes its arguments.
printf '#!/busybox/sh\necho "$@"; exit 1\n' >/tmp/echoing
chmod +x /tmp/echoing
PERF=/tmp/echoing attempt traced kmapx-perf record --no-code -o traced.data -e intel_pt//k -- true

attempt stored kmapx-perf inject --no-code -i /kmapx/next-year.data -o stored.data
attempt replayed sh -c 'cat /kmapx/next-year.data | kmapx-perf inject --no-code -i - -o replayed.data'
perf record -o - -a -e cpu-clock -F 999 -- sh -ec '. /kmapx/perf-lib.sh; turns live' |
	kmapx-perf inject --no-code -i - -o live.data
