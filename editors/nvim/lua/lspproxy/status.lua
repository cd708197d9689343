-- What this editor's relays are doing, and the status line's copy of that.

local cli = require("lspproxy.cli")
local say = require("lspproxy.say")

---@class lspproxy.Relay
---@field server string
---@field session? string
---@field state "recording"|"paused"|"off"
---@field reason? string
---@field marks integer

---@class lspproxy.Status
---@field paused boolean
---@field relays? lspproxy.Relay[]

local M = {}

-- Events come in bursts, and a relay learns of its workspace a moment after it starts.
local SOON_MS, SETTLED_MS = 100, 2000
-- While the user works, this is how stale the line can be after a change from outside.
local STALE_MS = 10000

local line = ""
-- Counts questions, so that a slow answer cannot replace a newer one.
local asked, asked_at = 0, 0
---Nil until the line is shown somewhere. Before that, nothing runs in the background.
---@type table<integer, uv.uv_timer_t>?
local timers

---@param status lspproxy.Status
---@return string
local function summary(status)
  local states, marks = {}, 0
  for _, relay in ipairs(status.relays or {}) do
    states[relay.state], marks = true, marks + (relay.marks or 0)
  end
  if states.recording then
    return marks > 0 and "● rec, " .. say.counted(marks, "mark") or "● rec"
  end
  return (states.paused or status.paused) and "○ rec paused" or states.off and "○ rec off" or ""
end

---@param status? lspproxy.Status
local function keep(status)
  local before = line
  line = status and summary(status) or ""
  if line ~= before then
    vim.cmd.redrawstatus({ bang = true })
  end
end

---@param verb string
---@param flags? string[]
---@return string[]
local function question(verb, flags)
  asked, asked_at = asked + 1, vim.uv.now()
  return vim.list_extend({ verb, "--json", "--editor=" .. vim.uv.os_getpid() }, flags or {})
end

---Runs status, pause, resume or mark for this editor, and waits until it has taken effect.
---@param verb string
---@param flags? string[]
---@return lspproxy.Status?, string?
function M.ask(verb, flags)
  local status, problem = cli.wait(question(verb, flags))
  if status then
    keep(status)
  else
    M.changed()
  end
  return status, problem
end

local function refresh()
  local arguments = question("status")
  local mine = asked
  cli.start(arguments, function(status)
    if mine == asked then
      keep(status)
    end
  end)
end

---Brings the line up to date in the background.
function M.changed()
  for delay, timer in pairs(timers or {}) do
    timer:start(delay, 0, vim.schedule_wrap(refresh))
  end
end

local function watch()
  local group = vim.api.nvim_create_augroup("lspproxy.status", {})
  vim.api.nvim_create_autocmd({ "LspAttach", "LspDetach" }, { group = group, callback = M.changed })
  ---@param events string[]
  ---@param age integer
  local function refresh_on(events, age)
    vim.api.nvim_create_autocmd(events, {
      group = group,
      callback = function()
        if line ~= "" and vim.uv.now() - asked_at >= age then
          refresh()
        end
      end,
    })
  end
  -- The user may have run `lspproxy pause` elsewhere, and a disk may have filled.
  refresh_on({ "FocusGained", "ShellCmdPost", "TermLeave", "VimResume" }, 0)
  refresh_on({ "BufEnter", "BufWritePost", "CursorHold", "InsertLeave" }, STALE_MS)
  M.changed()
end

---@return string
function M.line()
  if not timers then
    timers = { [SOON_MS] = assert(vim.uv.new_timer()), [SETTLED_MS] = assert(vim.uv.new_timer()) }
    vim.schedule(watch)
  end
  return line
end

---@param relay lspproxy.Relay
---@return string
function M.describe(relay)
  local facts = { relay.state }
  if (relay.marks or 0) > 0 then
    table.insert(facts, say.counted(relay.marks, "mark"))
  end
  for _, fact in ipairs({ relay.reason or "", (relay.session or "") ~= "" and vim.fn.fnamemodify(relay.session, ":~") or "" }) do
    if fact ~= "" then
      table.insert(facts, fact)
    end
  end
  return say.one_line(("%s: %s"):format(relay.server, table.concat(facts, ", ")))
end

return M
