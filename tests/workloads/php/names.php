<?php
// Spins in each kind of frame. A comment at the end of a line says what a profile must show there.
namespace Town;

function spin()
{
    $count = 40000000;
    while ($count > 0) $count--; // at: Town\spin
}

class Shop
{
    static function open() { spin(); } // at: Town\Shop::open

    function total()
    {
        spin(); // at: Town\Shop::total
        array_map(function () { spin(); }, [1]); // at: Town\Shop::total
    }

    function items()
    {
        yield 1;
        spin(); // at: Town\Shop::items
    }

    function stock() { yield from $this->items(); }
    function größe() { spin(); } // at: Town\Shop::größe
}

// It calls nothing, so PHP never stores where it is.
function two_loops()
{
    for ($i = 0; $i < 20000000; $i++); // at: Town\two_loops
    for ($i = 0; $i < 20000000; $i++); // at: Town\two_loops
}

function in_fiber() { spin(); } // at: Town\in_fiber
function compress($text) { gzcompress($text); }

$shop = new Shop();
Shop::open();
$shop->total();
foreach ($shop->stock() as $item);
$shop->größe();
two_loops();
(new \Fiber('Town\in_fiber'))->start();
eval('function evaluated() { \Town\spin(); } evaluated();');
if (function_exists('gzcompress')) compress(random_bytes(3000000));
// Names are read a little after each sample.
usleep(200000);
