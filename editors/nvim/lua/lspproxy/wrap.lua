-- Puts the relay in front of language servers.
--
-- However a client is configured, its process is started by vim.lsp.rpc.start, so
-- the command is changed there and nowhere else. No configuration is touched, which
-- keeps names, reuse, restarts and Neovim's own checks as they are. Servers on
-- sockets or within Neovim never come by.

local cli = require("lspproxy.cli")
local locate = require("lspproxy.locate")
local options = require("lspproxy.options")
local say = require("lspproxy.say")
local status = require("lspproxy.status")

local M = {}

---@class lspproxy.Start
---@field name? string the configured name
---@field relayed? boolean
---@field reason? string why it is not relayed

---How each client was started, by its id.
---@type table<integer, lspproxy.Start>
M.starts = {}

---The client that is being created.
---@type lspproxy.Start?
local starting

local installed, warned = false, false

-- With another value of one of these, a relay would miss pauses, miss the user's settings,
-- or put sessions and its list of trusted commands where no other command looks.
local HOMES = { "HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME" }

---@param problem string
local function warn_once(problem)
  if not warned then
    warned = true
    say.warning("not recording: " .. problem)
  end
end

---Returns the relay's command for a server, or else nil, why not, and whether it has a relay anyway.
---@param name? string
---@param command string[]
---@param spawn vim.lsp.rpc.ExtraSpawnParams
---@return string[]?, string?, boolean?
function M.relay_command(name, command, spawn)
  local refusal = options.refusal(name or vim.fs.basename(command[1]), command)
  if refusal then
    return nil, refusal
  end
  local file, word = locate.program(command[1], spawn)
  if not file or not locate.starts(file) then
    return nil, "its program is missing, or is a script without an interpreter" -- Neovim knows what to do.
  end
  local relay, problem = cli.command({ "--", word, unpack(command, 2) })
  if not relay then
    warn_once(assert(problem))
    return nil, problem
  elseif locate.is_relayed(command, file, relay[1]) then
    return nil, nil, true
  end
  for _, variable in ipairs(HOMES) do
    if ((spawn.env or {})[variable] or vim.env[variable]) ~= vim.env[variable] then
      return nil, ("its cmd_env changes %s, where lspproxy keeps its own files"):format(variable)
    end
  end
  return relay
end

---The relay exits with 128 plus its server's signal. Neovim would take that for a
---failure even when it has sent the signal itself.
---@param dispatchers? vim.lsp.rpc.Dispatchers
---@return vim.lsp.rpc.Dispatchers
local function with_signals(dispatchers)
  local on_exit = dispatchers and dispatchers.on_exit or function(_, _) end
  return vim.tbl_extend("force", dispatchers or {}, {
    on_exit = function(code, signal)
      vim.schedule(status.changed)
      if signal == 0 and code > 128 and code < 128 + 32 then
        code, signal = 0, code - 128
      end
      return on_exit(code, signal)
    end,
  })
end

---@param start function Neovim's own
---@return function
local function relaying(start)
  return function(command, dispatchers, spawn, ...)
    local client = starting
    if client then
      -- A command that is no list of words fails here, and then gets Neovim's own error.
      local ok, relay, reason, relayed = pcall(M.relay_command, client.name, command, spawn or {})
      client.relayed, client.reason = relayed, ok and reason or tostring(relay)
      if ok and relay then
        local started, rpc = pcall(start, relay, with_signals(dispatchers), spawn, ...)
        if started then
          client.relayed = true
          return rpc
        end
        rpc = start(command, dispatchers, spawn, ...) -- If this fails too, the relay was not at fault.
        client.reason = ("%s does not run: install it again"):format(relay[1])
        warn_once(client.reason)
        return rpc
      end
    end
    return start(command, dispatchers, spawn, ...)
  end
end

---Tells rpc.start whose server it starts, also from within a `cmd` function. Other
---callers of rpc.start may not be speaking LSP.
---@param create function Neovim's own
---@return function
local function naming(create)
  return function(config, ...)
    local outer = starting
    local this = { name = type(config) == "table" and config.name or nil, reason = "Neovim does not start it as a process" }
    starting = this
    local ok, client = pcall(create, config, ...)
    starting = outer
    if not ok then
      error(client, 0)
    elseif client then
      M.starts[client.id] = this
    end
    return client
  end
end

function M.install()
  if not installed then
    installed = true
    local rpc, client = require("vim.lsp.rpc"), require("vim.lsp.client")
    rpc.start, client.create = relaying(rpc.start), naming(client.create)
  end
end

---Returns a line for each running client that the plugin has not given a relay.
---@return string[]
function M.left_out()
  local lines = {}
  for _, client in ipairs(vim.lsp.get_clients()) do
    local start = M.starts[client.id] or { reason = options.problem or "it started before setup(): restart it" }
    local command = client.config.cmd
    if not start.relayed and not (type(command) == "table" and locate.names_relay(table.concat(command, " "))) then
      table.insert(lines, ("%s: not recorded: %s"):format(client.name, start.reason))
    end
  end
  return lines
end

return M
