<?php
// A request of about as many milliseconds as its query says. The test makes several pages, with
// other words in place of PAGE.

function inner_PAGE($turns) { for ($i = 0; $i < $turns; $i++); }
function outer_PAGE() { inner_PAGE(500000 * (int)$_SERVER["QUERY_STRING"]); }

outer_PAGE();
echo "served PAGE";
