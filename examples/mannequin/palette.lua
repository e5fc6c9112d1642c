-- The materials.

---@class mannequin.Material
---@field colour integer 0xRRGGBB in sRGB
---@field roughness number
---@field metallic number?
---@field double_sided boolean?

---@type table<string, mannequin.Material>
local palette = {
  skin = { colour = 0xf0bd9a, roughness = 0.7 },
  blush = { colour = 0xeea48c, roughness = 0.7 },
  hair = { colour = 0x74371f, roughness = 0.55 },
  tunic = { colour = 0x238b8d, roughness = 0.85, double_sided = true },
  linen = { colour = 0xf2e8d3, roughness = 0.9 },
  trousers = { colour = 0x333d57, roughness = 0.9 },
  leather = { colour = 0x7d5034, roughness = 0.6 },
  sole = { colour = 0x38271f, roughness = 0.8 },
  gold = { colour = 0xedbb55, roughness = 0.45, metallic = 0.25 },
  cape = { colour = 0xc9433a, roughness = 0.85, double_sided = true },
  white = { colour = 0xffffff, roughness = 0.5 },
  iris = { colour = 0x2f8471, roughness = 0.5 },
  ink = { colour = 0x2b1815, roughness = 0.8 },
  mouth = { colour = 0x782a2c, roughness = 0.8 },
}

return palette
