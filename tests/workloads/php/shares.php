<?php
// usage: shares.php SECONDS [SCALE]
// Spends 60, 30 and 10% of that CPU time under three functions. Their turns have random lengths, so
// that they cannot fall into step with a sampler. A round must span many samples, or else the shares
// vary by chance, so compiled code needs a SCALE.

function spin($count) { while ($count > 0) $count--; }
function sixty($count) { spin(6 * $count); }
function thirty($count) { spin(3 * $count); }
function ten($count) { spin($count); }

function cpu_seconds()
{
    $usage = getrusage();
    return $usage['ru_utime.tv_sec'] + $usage['ru_utime.tv_usec'] / 1e6;
}

function work($seconds, $scale)
{
    while (cpu_seconds() < $seconds) {
        $count = $scale * mt_rand(400000, 800000);
        sixty($count);
        thirty($count);
        ten($count);
    }
}

echo "ready\n";
work((float) $argv[1], (int) ($argv[2] ?? 1));
