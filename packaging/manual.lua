-- Usage: lua packaging/manual.lua ANIMD PREFIX
-- Writes the man page from animd's own help, so that the two cannot differ.
local animd, prefix = ...

---@param arguments string
---@return string
local function output_of(arguments)
  local pipe = assert(io.popen(("'%s' %s"):format(animd:gsub("'", [['\'']]), arguments)))
  local text = pipe:read "a"
  assert(pipe:close())
  return text
end

---@param text string
---@return string
local function escape(text)
  return (text:gsub("\\", "\\e"):gsub("%-", "\\-"):gsub("'", "\\(aq"):gsub("^%.", "\\&."))
end

---@param term string
---@param meaning string
local function define(term, meaning)
  print((".TP\n\\fB%s\\fR\n%s"):format(escape(term), escape(meaning)))
end

---@param name string
local function describe_command(name)
  local usage, summary, options = output_of(name .. " --help"):match "^Usage: (.-)\n\n(.-)\n\n(.*)"
  print((".SS %s\n%s\n.PP\n%s"):format(name, escape(usage), escape(summary)))
  for term, meaning in options:gmatch "  (%S[^\n]-)   *([^\n]*)\n" do
    define(term, meaning)
  end
end

print(('.TH ANIMD 1 "" "%s"'):format(output_of("--version"):match "[^\n]*"))
print [[
.ad l
.nh
.SH NAME
animd \- a headless server for character animation
.SH SYNOPSIS
.B animd
.I COMMAND
.RI [ ARGUMENTS ]
.SH DESCRIPTION
animd runs the state machines and physics that a Lua script describes, and streams the poses over
sockets. Results go to standard output, and logs to standard error.
.SH COMMANDS]]
for name in output_of("--help"):gmatch "\n  (%l+) " do
  describe_command(name)
end
print ".SH LIMITS\nThe defaults of \\-\\-limit:\n.PP\n.nf"
io.write(escape(output_of "limits"), ".fi\n")
print ".SH ENVIRONMENT"
define("ANIMD_TOKEN, ANIMD_WATCH_TOKEN", "The tokens for control and for watching.")
define("ANIMD_SIMD", "Forces a kernel set, such as scalar. All give the same results.")
define("NATS_CREDS, NATS_USER, NATS_PASSWORD, NATS_TOKEN", "Credentials for a fleet.")
define("NATS_CA, NATS_CERT, NATS_KEY", "PEM files for TLS to a fleet.")
print ".SH SIGNALS"
define("SIGHUP", "Reloads the worlds' scripts, the token files and the certificate.")
define("SIGINT, SIGTERM", "Stops the daemon.")
print ".SH EXIT STATUS\n0 for success, 1 for failure, and 2 for wrong usage.\n.SH FILES"
define(prefix .. "/share/doc/animd", "The manual.")
define(prefix .. "/share/animd/examples", "Worlds to serve, such as demo.lua.")
