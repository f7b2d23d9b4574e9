# SPDX-License-Identifier: GPL-2.0-or-later
"""What "kmapx gdb" has gdb run: it loads the hook and the symbol file, and opens the target.

If any of that fails, gdb ends before it runs a command of the user's. gdb runs all scripts in one
namespace, so this leaves no name behind.
"""


def kmapx_open() -> None:
    import os
    import runpy

    import gdb

    def open_dump() -> None:
        """gdb hands the command to $SHELL, which is to expand the paths and not to parse them."""
        saved = '--from "$KMAPX_GDB_FROM"' if "KMAPX_GDB_FROM" in os.environ else ""
        own_shell = os.environ.get("SHELL", "/bin/sh")
        os.environ["SHELL"] = "/bin/sh"
        # gdb would give up after a few seconds, and a large dump on a slow disk takes longer.
        gdb.execute("set remotetimeout 86400")
        gdb.execute(
            f'target remote | exec "$KMAPX_GDB_PROGRAM" gdbserver {saved} -- "$KMAPX_GDB_DUMP"')
        os.environ["SHELL"] = own_shell

    def require_regions() -> None:
        """gdb only prints it if an event's handler fails, or if a region overlaps the user's."""
        guard.refresh()
        if not guard.is_in_force():
            raise RuntimeError("another 'mem' command keeps the hook from guarding /proc/kcore")

    def open_kcore() -> None:
        require_regions()
        gdb.execute("core-file /proc/kcore", to_string=True)
        kcore = guard.find_target().core
        if not kcore or not kcore.boot_id():
            raise RuntimeError("the hook can't read /proc/kcore's headers, or the boot's id")
        require_regions()

    def require_symbols() -> None:
        if not guard.symbol_files:
            raise RuntimeError("the hook has not accepted the symbol file")

    try:
        runpy.run_path(os.path.join(os.path.dirname(__file__), "kmapx_hook.py"))
        import kmapx_guard as guard

        gdb.execute(f"file /proc/self/fd/{os.environ['KMAPX_GDB_FD']}")
        require_symbols()
        if "KMAPX_GDB_DUMP" in os.environ:
            open_dump()
        else:
            open_kcore()
        require_symbols()
    except BaseException as error:
        gdb.write(f"kmapx: gdb cannot open the kernel: {error}\n", gdb.STDERR)
        gdb.execute("set confirm off")
        gdb.execute("quit 1")


kmapx_open()
del kmapx_open
