/* Whether a function was edited between the two builds of a diff, as far as what is at hand tells.
 */
#ifndef PROFKIT_ITEMS_EDITS_H
#define PROFKIT_ITEMS_EDITS_H

#include "growth.h"

enum edit {
    EDITED,
    NOT_EDITED,
    SAME_BUILD,    /* nothing in its module was edited */
    MAY_BE_EDITED, /* only its lines can be compared */
    NOT_COMPARABLE
};

enum edit edits_judge(const struct growth *growth, uint32_t subject);

#endif
