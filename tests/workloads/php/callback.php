<?php
// Calls the C library, which calls back.

function compare($left, $right) { for ($i = 0; $i < 300000; $i++); return 0; }

function sort_in_c()
{
    $libc = FFI::cdef('void qsort(void *, size_t, size_t, int (*)(void *, void *));', 'libc.so.6');
    $libc->qsort($libc->new('int[64]'), 64, 4, 'compare');
}

sort_in_c();
