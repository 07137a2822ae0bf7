<?php
// Waits in two functions, for a known time each.

function nap() { for ($i = 0; $i < 10; $i++) usleep(20000); }
function doze() { for ($i = 0; $i < 10; $i++) usleep(40000); }

nap();
doze();
