-- Runs the lspproxy program, never through a shell.

local options = require("lspproxy.options")

local M = {}

-- Commands that the editor waits for take milliseconds. This only bounds a stuck one.
local WAIT_MS = 30000

---Returns lspproxy's command line with these arguments, or else nil and why not.
---@param arguments string[]
---@return string[]?, string?
function M.command(arguments)
  local name = options.current.program or "lspproxy"
  local program = vim.fn.exepath(name)
  if program == "" then
    return nil, ("%s was not found: install it, or give its path as `program` in setup()"):format(name)
  end
  local command = { options.absolute(program) }
  if options.current.sessions then
    table.insert(command, "--sessions=" .. options.current.sessions)
  end
  return vim.list_extend(command, arguments)
end

---@param arguments string[]
---@param result vim.SystemCompleted
---@return any output, string? problem
local function read(arguments, result)
  -- Status 1 says that there are findings.
  if result.code > 1 or result.signal ~= 0 then
    local said = vim.trim(result.stderr or ""):gsub("^lspproxy: ", "")
    return nil, said ~= "" and said or ("`lspproxy %s` did not finish (status %d)"):format(arguments[1], result.code)
  elseif not vim.list_contains(arguments, "--json") then
    return result.stdout
  end
  local ok, value = pcall(vim.json.decode, result.stdout, { luanil = { object = true, array = true } })
  if not ok or type(value) ~= "table" then
    return nil, ("`lspproxy %s` printed no JSON: check `program` in setup()"):format(arguments[1])
  end
  return value
end

---@param arguments string[]
---@param on_exit? fun(result: vim.SystemCompleted)
---@return vim.SystemObj?, string?
local function spawn(arguments, on_exit)
  local command, problem = M.command(arguments)
  if not command then
    return nil, problem
  end
  local ok, process = pcall(vim.system, command, { text = true }, on_exit)
  if not ok then
    return nil, ("cannot run %s: %s"):format(command[1], process)
  end
  return process
end

---Waits for a command. With --json, its output is decoded.
---@param arguments string[]
---@return any output, string? problem
function M.wait(arguments)
  local process, problem = spawn(arguments)
  if not process then
    return nil, problem
  end
  -- There is no result if the user interrupts and the process lingers.
  return read(arguments, process:wait(WAIT_MS) or { code = 124, signal = 9 })
end

---Is like wait, but calls back from the main loop.
---@param arguments string[]
---@param done fun(output: any, problem: string?)
function M.start(arguments, done)
  done = vim.schedule_wrap(done)
  local process, problem = spawn(arguments, function(result)
    done(read(arguments, result))
  end)
  if not process then
    done(nil, problem)
  end
end

return M
