/*
 * Arm32 has two encodings, Arm and Thumb. A return address has THUMB_BIT set for Thumb, and the
 * unwinder keeps that bit in every address. A sample does not say which encoding it interrupted.
 */
#ifndef UNWIND_THUMB_H
#define UNWIND_THUMB_H

#include "image.h"

/* An interrupted address, with THUMB_BIT if it is in Thumb code. */
uint64_t with_thumb_bit(struct image *image, uint64_t address);

#endif
