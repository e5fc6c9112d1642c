-- Prints the C table that src/rollback/input_fields.h declares: for each method that takes `tick`,
-- the members of an Input that hold its arguments.
-- Usage: lua5.4 tools/protocol/input_table.lua
local openrpc = require "tools.protocol.openrpc"

local FIELD_TYPES = {
  string = "STRING", boolean = "BOOL", number = "NUMBER", Vector = "VECTOR",
  Quaternion = "QUATERNION", Params = "PARAMS", Vars = "VARS", any = "DATUM", Base64 = "BYTES",
}

print('#include "rollback/input_fields.h"\n')
local rows = {}
for _, method in ipairs(openrpc.document.methods) do
  if openrpc.takes_shared(method, "tick") then
    local id = method.name:gsub("%.", "_")
    print(("static const InputField %s_fields[] = {"):format(id))
    for _, each in ipairs(method.params) do
      local param = openrpc.resolve(each)
      local schema, schema_name = openrpc.resolve(param.schema)
      if param.name ~= "world" and param.name ~= "tick" then
        local field_type = FIELD_TYPES[schema_name] or FIELD_TYPES[schema.type or "any"]
        print(('    INPUT_FIELD("%s", %s, %s, %s),'):format(
          param.name, assert(field_type, "no InputFieldType fits " .. param.name),
          param.name == "actor" and "actor" or id .. "." .. param.name, param.required == true))
      end
    end
    print("    {0}};")
    rows[#rows + 1] = ('    [INPUT_%s] = {"%s", %s_fields},\n'):format(id:upper(), method.name, id)
  end
end
print(("\nconst InputMethod input_methods[INPUT_METHODS] = {\n%s};"):format(table.concat(rows)))
