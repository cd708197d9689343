-- The options of setup(), and which servers they choose.

---@class lspproxy.Options
---@field servers? string[] Record only these, by client name or program name. Default: all.
---@field exclude? string[] Never record these.
---@field program? string The name or path of lspproxy.
---@field sessions? string The folder for sessions. Default: lspproxy's own setting.

local M = {}

---@type lspproxy.Options
M.current = {}

---Why nothing is recorded, if so.
---@type string?
M.problem = "setup() has not been called"

---@param value any
---@return boolean
local function is_text(value)
  return type(value) == "string" and value ~= ""
end

---@param value any
---@return boolean
local function is_names(value)
  return type(value) == "table" and vim.islist(value) and vim.iter(value):all(is_text)
end

local names = { check = is_names, wanted = 'a list of names, such as { "clangd" }' }
local path = { check = is_text, wanted = "a path" }
local kinds = { servers = names, exclude = names, program = path, sessions = path }

---@param options any
---@return string?
local function find_problem(options)
  if type(options) ~= "table" then
    return "setup() takes a table"
  end
  for key, value in pairs(options) do
    if not kinds[key] then
      return ("setup() has no option %s"):format(vim.inspect(key))
    elseif not kinds[key].check(value) then
      return ("%s must be %s"):format(key, kinds[key].wanted)
    end
  end
end

---Expands ~, and fixes the path against later changes of folder.
---@param relative string
---@return string
function M.absolute(relative)
  return vim.fs.normalize(vim.fn.fnamemodify(relative, ":p"), { expand_env = false })
end

---A mistake chooses no server, because a misspelt `exclude` must not record it.
---@param options any
---@return string? problem
function M.set(options)
  options = options == nil and {} or options
  local problem = find_problem(options)
  M.problem = problem and problem .. ": see :help lspproxy.setup()"
  if not problem then
    M.current = vim.deepcopy(options)
    M.current.sessions = options.sessions and M.absolute(options.sessions)
    if options.program and options.program:find("[/\\]") then
      M.current.program = M.absolute(options.program)
    end
  end
  return M.problem
end

---Returns why the options leave a server out, if they do.
---@param name string the client's
---@param command? string[]
---@return string?
function M.refusal(name, command)
  local program = command and vim.fs.basename(command[1]):gsub("%.exe$", ""):gsub("%.cmd$", "")
  ---@param list string[]
  local function has(list)
    return vim.list_contains(list, name) or vim.list_contains(list, program)
  end
  if M.problem then
    return M.problem
  elseif has(M.current.exclude or {}) then
    return "it is in `exclude`"
  elseif M.current.servers and not has(M.current.servers) then
    return "it is not in `servers`"
  end
end

return M
