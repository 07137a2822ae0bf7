-- Spends its time in LuaJIT's traces: loops with and without spills, side traces, and calls to C.
local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end

local function spills()
  local a, b, c, d, e, f = 1, 2, 3, 4, 5, 6
  for i = 1, 100000 do
    a, b, c, d, e, f = math.sin(b), c + i % 7, d * 0.5, math.cos(e), f + a, i % 3
  end
  return a + b + c + d + e + f
end

local function branches()
  local sum = 0
  for i = 1, 100000 do
    local row = {i, x = math.sin(i)}
    if i % 3 == 0 then sum = sum + row.x elseif i % 5 == 0 then kept = row end
  end
  return sum
end

local function work()
  local start = os.clock()
  while os.clock() - start < 1 do
    fibonacci(27)
    spills()
    branches()
  end
end

-- A loop whose first guard fails gets a side trace that loops too, in the room of its parent.
local function side_loops()
  for globals = 1, 3 do
    for i = 1, 100 * 4 ^ globals do _G["unused" .. i] = i end -- moves `math` in its table
    local start = os.clock()
    while os.clock() - start < 0.3 do spills() end
  end
end

if arg[1] == "nested" then
  string.gsub("x", "x", work)
elseif arg[1] == "side-loops" then
  spills()
  side_loops()
else
  work()
end
