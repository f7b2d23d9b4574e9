// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * hangup FILE COMMAND...
 * Runs COMMAND as the leader of a terminal's session, closes the terminal once FILE exists, and
 * waits.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);

	if (argc < 3 || terminal < 0 || unlockpt(terminal))
		errx(2, "usage: hangup FILE COMMAND..., with /dev/pts mounted");
	if (fork() == 0) {
		if (setsid() >= 0 && open(ptsname(terminal), O_RDWR) >= 0)
			execvp(argv[2], argv + 2);
		err(1, "%s", argv[2]);
	}
	alarm(600);
	while (access(argv[1], F_OK))
		usleep(100000);
	close(terminal);
	return wait(NULL) < 0;
}
