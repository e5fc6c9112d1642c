-- A slab of 2 by 2 metres, whose top is at its origin.
local Document = require("props.document")

return function()
  local document = Document.new()
  local slab = document:box({ 0, -0.1, 0 }, { 2, 0.2, 2 }, { 0.6, 0.5, 0.1 })
  document:node({ name = "lift", mesh = slab })
  return document:pack()
end
