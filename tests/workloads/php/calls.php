<?php
// usage: calls.php ROUNDS
// Calls and returns millions of times a second. Each function has one caller.

function a3($n) { return $n + 1; }
function a2($n) { return a3($n) + 1; }
function a1($n) { return a2($n) + 1; }
function b2($n) { return $n - 1; }
function b1($n) { return b2($n) - 1; }
function c1($n) { return $n * 2; }

function work($rounds)
{
    while (--$rounds > 0) {
        a1($rounds);
        b1($rounds);
        c1($rounds);
    }
}

work((int) $argv[1]);
