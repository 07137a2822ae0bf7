<?php
// A request of a few milliseconds. The test makes several pages, with other words in place of PAGE.

function inner_PAGE() { for ($i = 0; $i < 500000; $i++); }
function outer_PAGE() { inner_PAGE(); }

outer_PAGE();
echo "served PAGE";
