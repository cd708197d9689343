-- :LspProxy and its completion.

local say = require("lspproxy.say")
local status = require("lspproxy.status")

local M = {}

---Sends the edits that Neovim is holding back, so that they land on the right side of a pause or a mark.
local function flush_edits()
  for _, client in ipairs(vim.lsp.get_clients()) do
    pcall(function()
      require("vim.lsp._changetracking").flush(client) -- Neovim has no public way.
    end)
  end
end

---The editor waits, so that whatever the user does next is already paused, and quitting loses no mark.
---@param verb string
---@param confirmation string
---@param flags? string[]
local function control(verb, confirmation, flags)
  flush_edits()
  local result, problem = status.ask(verb, flags)
  if result then
    say.info(confirmation)
  else
    say.error(("cannot %s: %s"):format(verb, problem))
  end
end

local function show_status()
  local result, problem = status.ask("status")
  if not result then
    return say.error(assert(problem))
  end
  local lines = vim.list_extend(vim.tbl_map(status.describe, result.relays or {}), require("lspproxy.wrap").left_out())
  if #lines == 0 then
    lines[1] = require("lspproxy.options").problem or "no language server is running"
    lines[1] = result.paused and "paused, and " .. lines[1] or lines[1]
  end
  say.info((#lines > 1 and "\n" or "") .. table.concat(lines, "\n"))
end

---@param note string
local function mark(note)
  local flags, where = {}, ""
  local file = vim.api.nvim_buf_get_name(0)
  if file ~= "" and vim.bo.buftype == "" then
    local line, column = unpack(vim.api.nvim_win_get_cursor(0))
    flags = { "--file=" .. file, "--line=" .. line, "--column=" .. column + 1 }
    where = (" at %s:%d"):format(say.one_line(vim.fs.basename(file)), line)
  end
  if note ~= "" then
    table.insert(flags, "--note=" .. note)
  end
  control("mark", "marked" .. where, flags)
end

---@class lspproxy.Subcommand
---@field run fun(argument: string)
---@field argument? "text"|"folder"

---@type table<string, lspproxy.Subcommand>
local subcommands = {
  status = { run = show_status },
  pause = {
    run = function()
      control("pause", "paused until :LspProxy resume")
    end,
  },
  resume = {
    run = function()
      control("resume", "resumed")
    end,
  },
  mark = { run = mark, argument = "text" },
  sessions = {
    run = function()
      require("lspproxy.sessions").list()
    end,
  },
  findings = {
    run = function(folder)
      require("lspproxy.findings").choose((folder:gsub("\\ ", " ")))
    end,
    argument = "folder",
  },
}

---@return string[]
local function names()
  local list = vim.tbl_keys(subcommands)
  table.sort(list)
  return list
end

---@param arguments string all that follows :LspProxy
function M.run(arguments)
  local name, argument = vim.trim(arguments):match("^(%S*)%s*(.*)$")
  local subcommand = subcommands[name == "" and "status" or name]
  if not subcommand then
    say.error(("there is no :LspProxy %s: use one of %s"):format(name, table.concat(names(), ", ")))
  elseif argument ~= "" and not subcommand.argument then
    say.error((":LspProxy %s takes no argument, and was not run"):format(name))
  else
    subcommand.run(argument)
  end
end

---@param lead string the word being completed
---@param line string the command line, as far as the cursor
---@return string[]
function M.complete(lead, line)
  local name = line:match("Lsp%a*%s+(%S+)%s")
  if not name then
    return vim.tbl_filter(function(candidate)
      return vim.startswith(candidate, lead)
    end, names())
  elseif (subcommands[name] or {}).argument ~= "folder" then
    return {}
  end
  return vim.tbl_map(function(folder)
    return vim.fn.escape(folder, " ")
  end, vim.fn.getcompletion(lead, "dir"))
end

return M
