// SPDX-License-Identifier: GPL-2.0-or-later
/* runas nobody|no-syslog|userns COMMAND...: runs it with less than root's rights. */
#include <err.h>
#include <linux/capability.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define NOBODY 65534

int main(int argc, char **argv)
{
	int failed;

	if (argc < 3)
		errx(2, "usage: runas nobody|no-syslog|userns COMMAND...");
	if (strcmp(argv[1], "nobody") == 0)
		failed = setgid(NOBODY) || setuid(NOBODY);
	else if (strcmp(argv[1], "no-syslog") == 0)
		failed = prctl(PR_CAPBSET_DROP, CAP_SYSLOG, 0, 0, 0);
	else
		failed = unshare(CLONE_NEWUSER);
	if (failed)
		err(2, "%s", argv[1]);
	execvp(argv[2], argv + 2);
	err(2, "%s", argv[2]);
}
