// SPDX-License-Identifier: GPL-2.0-or-later
/* One of two logging modules of the same size, which take turns at one address. */
#define SAY kxt_b_speaks
#include "say.h"
