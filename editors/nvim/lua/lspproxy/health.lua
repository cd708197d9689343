-- :checkhealth lspproxy

local M = {}

local health = vim.health

---@return lspproxy.Status?
local function check_program()
  local cli = require("lspproxy.cli")
  local version, problem = cli.wait({ "--version" })
  if not version then
    return health.error(assert(problem), "Until then, servers start as usual and are not recorded.")
  end
  health.ok(("%s (%s)"):format(vim.trim(version), assert(cli.command({}))[1]))
  local status, failure = require("lspproxy.status").ask("status")
  if not status then
    health.error("`lspproxy status` fails: " .. failure, "Run `lspproxy doctor`.")
  end
  return status
end

local function check_setup()
  local options = require("lspproxy.options")
  if options.problem then
    return health.warn(options.problem, 'Servers are recorded once `require("lspproxy").setup()` has succeeded.')
  end
  local servers, exclude = options.current.servers, options.current.exclude or {}
  local chosen = servers and (#servers > 0 and table.concat(servers, ", ") or "no server") or "all servers"
  health.ok("setup() records " .. chosen .. (#exclude > 0 and ", except " .. table.concat(exclude, ", ") or ""))
end

---@param status lspproxy.Status
local function check_servers(status)
  local relays, left_out = status.relays or {}, require("lspproxy.wrap").left_out()
  if status.paused then
    health.warn("recording is paused", "Run `:LspProxy resume`.")
  end
  for _, relay in ipairs(relays) do
    local report = ({ recording = health.ok, paused = health.info })[relay.state] or health.warn
    report(require("lspproxy.status").describe(relay))
  end
  for _, line in ipairs(left_out) do
    health.info(line)
  end
  if #relays + #left_out == 0 then
    health.info("none is running: open a source file, and check again")
  end
end

function M.check()
  health.start("Installation")
  if vim.fn.has("nvim-0.10") == 0 then
    return health.error("the plugin needs Neovim 0.10 or later")
  end
  local status = check_program()
  check_setup()
  health.start("Language servers")
  check_servers(status or { paused = false })
end

return M
