-- Whatever in Lua's library could depend on the C library, or on the size of a long or a pointer.
---@diagnostic disable
local NUMBERS = {
  0.0, -0.0, 0.1, 0.5, 1.5, 2.5, -1 / 3, 1e15, 1e100, 123456.789e-9, 2.0 ^ 53, 2.0 ^ 63, 0x1.08p0,
  0x1.fffffffffffffp1023, 0x1p-1022, 0x1.8p-1040, 5e-324, 1 / 0, -1 / 0, 0 / 0,
}
local FORMATS = {
  "%s", "%q", "%g", "%#g", "%.17g", "%+.3e", "%.0f", "%.40f", "%012.2f", "% -9G|", "%#.0e", "%a",
  "%A", "%.1a", "%.0a", "%#020.15a", "%-+24a|",
}
local NUMERALS = {
  "0.1", "1e23", "8.5e-324", "2.2250738585072011e-308", "1e309", "9007199254740993.0",
  "9007199254740993.00000000000000000000001", "0x1.00000000000008p0", "0x.1p-1070",
  "0x1.000000000000080000000000000000000001p0", "0x1p1024", "9223372036854775808",
  "0xffffffffffffffffff", "1e", "inf", "nan", " 1 ", "1,5", "1e-400", "0x",
}
local UNARY = {
  "sin", "cos", "tan", "asin", "acos", "atan", "exp", "log", "sqrt", "floor", "ceil", "abs", "modf",
  "frexp", "deg", "rad", "tointeger",
}

local function show(done, ...)
  local texts = { tostring(done) }
  for _, value in ipairs { ... } do
    texts[#texts + 1] = math.type(value) and ("%.17g"):format(value) or ("%q"):format(value)
  end
  -- An error names this file by the path that it was loaded from.
  return (table.concat(texts, " "):gsub('"[^"]*lua_library', '"'):gsub("[\128-\255]", string.byte))
end

local function overflow_c_stack()
  return (("x"):gsub("x", overflow_c_stack))
end

local function overflow_lua_stack()
  return 1 + overflow_lua_stack()
end

local results = {}
local function try(name, fn, ...)
  results[name] = results[name] or {}
  table.insert(results[name], show(pcall(fn, ...)))
end

for _, x in ipairs(NUMBERS) do
  for _, format in ipairs(FORMATS) do
    try(format, string.format, format, x)
  end
  for _, name in ipairs(UNARY) do
    try(name, math[name], x)
  end
  try("operators", function()
    return x .. "", x ^ 0.3, 1.7 ^ x, x % 0.7, 3 % x, x // 0.7, x * 1e-300, x / 3
  end)
  try("fmod", math.fmod, x, -1e-5)
  try("ldexp", rawget(math, "ldexp"), x, -1050)
  try("integer", function()
    return x | 0, x < math.maxinteger
  end)
  try("pack floats", string.pack, "fdn", x, x, x)
end
for _, numeral in ipairs(NUMERALS) do
  try("tonumber", tonumber, numeral)
end
for _, n in ipairs { 0, -1, 1 << 31, 1 << 40, math.mininteger, math.maxinteger } do
  try("integers", string.format, "%d %5i %x %#o %.20X %q", n, n, n, n, n, n)
  try("pack integers", string.pack, "!blLTjsi3", 1, n, n, n, n, "text", 1)
  try("unpack", string.unpack, "lT", ("j"):pack(n):rep(2))
  try("sub", string.sub, "abc", n, -n)
  try("byte", string.byte, "abc", n)
  try("find", string.find, "abcabc", "ca", n, true)
  try("utf8", utf8.len, "aé", n)
end
try("packsize", string.packsize, "!bhilTjdn")
try("order", function()
  return "a" < "B", "é" < "z", "a\0b" < "a\0c", ("\xe9I"):upper(), ("\xc9I"):lower()
end)
try("classes", string.gsub, "a\xe9\xa0\x85 \t1_", "[%a%s%p%c]", "")
try("overflow", overflow_c_stack)
try("overflow", overflow_lua_stack)
return results
