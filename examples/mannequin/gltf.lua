-- Describes the skeleton, meshes and clips as a glTF document.
local glb = require("mannequin.glb")
local palette = require("mannequin.palette")
local rig = require("mannequin.rig")
local skeleton = require("mannequin.skeleton")
local skin = require("mannequin.skin")

local gltf = {}

-- Joints come first, so a joint's index is also its node's.
local BODY_NODE, FACE_NODE = #skeleton.joints, #skeleton.joints + 1

---@param list any[]
---@param convert fun(item: any): any
---@return any[]
local function map(list, convert)
  local converted = {}
  for i, item in ipairs(list) do
    converted[i] = convert(item)
  end
  return converted
end

---@param byte integer sRGB
---@return number
local function linear(byte)
  local value = byte / 255
  return value <= 0.04045 and value / 12.92 or ((value + 0.055) / 1.055) ^ 2.4
end

---@param materials table[] those used so far
---@param name string
---@return integer
local function material_index(materials, name)
  for i, material in ipairs(materials) do
    if material.name == name then
      return i - 1
    end
  end
  local look, rgb = palette[name], palette[name].colour
  table.insert(materials, {
    name = name,
    doubleSided = look.double_sided,
    pbrMetallicRoughness = {
      baseColorFactor = { linear(rgb >> 16), linear(rgb >> 8 & 255), linear(rgb & 255), 1 },
      metallicFactor = look.metallic or 0,
      roughnessFactor = look.roughness,
    },
  })
  return #materials - 1
end

---@param buffer mannequin.Buffer
---@param primitive mannequin.Primitive
---@param materials table[]
---@return table
local function encode_primitive(buffer, primitive, materials)
  local joints, shares = {}, {}
  for i, weights in ipairs(primitive.weights) do
    joints[i], shares[i] = skin.top_four(weights)
  end
  local targets = map(primitive.targets, function(displacements)
    return { POSITION = buffer:add_bounded(displacements, glb.VERTICES) }
  end)
  return {
    attributes = {
      POSITION = buffer:add_bounded(primitive.positions, glb.VERTICES),
      NORMAL = buffer:add("f", primitive.normals, glb.VERTICES),
      JOINTS_0 = buffer:add("B", joints, glb.VERTICES),
      WEIGHTS_0 = buffer:add("f", shares, glb.VERTICES),
    },
    indices = buffer:add("H", map(primitive.indices, function(i) return { i } end), glb.INDICES),
    material = material_index(materials, primitive.material),
    targets = targets[1] and targets,
  }
end

---@param buffer mannequin.Buffer
---@param mesh mannequin.Mesh
---@param materials table[]
---@return table
local function encode_mesh(buffer, mesh, materials)
  return {
    name = mesh.name,
    primitives = map(mesh.primitives, function(primitive)
      return encode_primitive(buffer, primitive, materials)
    end),
    weights = mesh.morphs[1] and map(mesh.morphs, function() return 0 end),
    extras = mesh.morphs[1] and { targetNames = mesh.morphs },
  }
end

---@return table[]
local function encode_nodes()
  local nodes = {}
  for i, joint in ipairs(skeleton.joints) do
    nodes[i] = { name = joint.name, translation = skeleton.offset(joint.name) }
    if joint.parent then
      local parent = nodes[joint.parent.index + 1]
      parent.children = parent.children or {}
      table.insert(parent.children, joint.index)
    end
  end
  nodes[BODY_NODE + 1] = { name = "body", mesh = 0, skin = 0 }
  nodes[FACE_NODE + 1] = { name = "face", mesh = 1, skin = 0 }
  return nodes
end

---@param buffer mannequin.Buffer
---@return table
local function encode_skin(buffer)
  local inverse_binds = map(skeleton.joints, function(joint)
    local x, y, z = table.unpack(joint.position)
    return { 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, -y, -z, 1 }
  end)
  return {
    name = "mannequin",
    skeleton = 0,
    joints = map(skeleton.joints, function(joint) return joint.index end),
    inverseBindMatrices = buffer:add("f", inverse_binds),
  }
end

---@param poses mannequin.Pose[]
---@param morphs string[]
---@return number[][]
local function morph_keys(poses, morphs)
  local keys = {}
  for _, pose in ipairs(poses) do
    for _, morph in ipairs(morphs) do
      keys[#keys + 1] = { pose.controls[morph] or 0 }
    end
  end
  return keys
end

---@param clip mannequin.Clip
---@param morphs string[]
---@return table[] tracks {node, path, keys}
local function tracks_of(clip, morphs)
  local poses = rig.bake(clip)
  local hips = map(poses, function(pose) return pose.hips end)
  local tracks = { { skeleton.named.hips.index, "translation", hips } }
  for _, joint in ipairs(skeleton.joints) do
    if poses[1].rotations[joint.name] then
      local rotations = map(poses, function(pose) return pose.rotations[joint.name] end)
      tracks[#tracks + 1] = { joint.index, "rotation", rotations }
    end
  end
  if poses[1].controls.travel then
    local path = map(poses, function(pose)
      return { 0, pose.controls.rise or 0, pose.controls.travel }
    end)
    tracks[#tracks + 1] = { skeleton.named.root.index, "translation", path }
  end
  if clip.moves_face then
    tracks[#tracks + 1] = { FACE_NODE, "weights", morph_keys(poses, morphs) }
  end
  return tracks
end

---@param buffer mannequin.Buffer
---@param clip mannequin.Clip
---@param morphs string[]
---@return table
local function encode_clip(buffer, clip, morphs)
  local times, samplers, channels = {}, {}, {}
  for frame = 0, clip.frames do
    times[frame + 1] = { frame / rig.KEYS_PER_SECOND }
  end
  local input = buffer:add_bounded(times)
  for i, track in ipairs(tracks_of(clip, morphs)) do
    samplers[i] = { input = input, output = buffer:add("f", track[3]), interpolation = "LINEAR" }
    channels[i] = { sampler = i - 1, target = { node = track[1], path = track[2] } }
  end
  return { name = clip.name, samplers = samplers, channels = channels }
end

---@param body mannequin.Mesh
---@param face mannequin.Mesh
---@param clips mannequin.Clip[]
---@return string glb
function gltf.encode(body, face, clips)
  local buffer, materials = glb.buffer(), {}
  return glb.pack({
    asset = { version = "2.0", generator = "animd mannequin" },
    scene = 0,
    scenes = { { nodes = { 0, BODY_NODE, FACE_NODE } } },
    nodes = encode_nodes(),
    skins = { encode_skin(buffer) },
    meshes = { encode_mesh(buffer, body, materials), encode_mesh(buffer, face, materials) },
    materials = materials,
    animations = clips[1] and map(clips, function(clip)
      return encode_clip(buffer, clip, face.morphs)
    end),
  }, buffer)
end

return gltf
