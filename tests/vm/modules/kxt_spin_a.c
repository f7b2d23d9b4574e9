// SPDX-License-Identifier: GPL-2.0-or-later
/* One of two spinning modules of the same size, which take turns at one address. */
#define SPIN(name) kxt_a_##name
#include "spin.h"
