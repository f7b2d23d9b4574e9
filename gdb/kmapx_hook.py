# SPDX-License-Identifier: GPL-2.0-or-later
"""What gdb runs at its start, through a link in its gdbinit.d. It only loads kmapx_guard.

gdb runs all scripts in one namespace, so the code itself lives in modules.
"""


def load_kmapx_guard() -> None:
    import os
    import sys

    # gdbinit.d, a .gdbinit and "kmapx gdb" may each run this script, or another copy of it.
    if "kmapx_guard" in sys.modules:
        return
    folder = os.path.dirname(os.path.realpath(__file__))
    # Root's gdb would leave compiled files that no package owns.
    was_off, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path.insert(0, folder)
    try:
        import kmapx_guard
    finally:
        sys.path.remove(folder)
        sys.dont_write_bytecode = was_off
    kmapx_guard.start()


load_kmapx_guard()
del load_kmapx_guard
