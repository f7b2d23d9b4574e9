// SPDX-License-Identifier: GPL-2.0-or-later
/* The other of two spinning modules of the same size. */
#define SPIN(name) kxt_b_##name
#include "spin.h"
