-- The list of sessions, and the timeline of one.

local cli = require("lspproxy.cli")
local say = require("lspproxy.say")
local view = require("lspproxy.view")

---@class lspproxy.Session
---@field path string
---@field server string
---@field started string
---@field seconds number
---@field messages integer
---@field marks? integer
---@field exit? integer
---@field root? string

local M = {}

local ROW = "%-16s  %8s  %-14s  %8s  %5s  %4s  %s"

---Converts a time in RFC 3339 to seconds since 1970.
---@param time string
---@return number
local function epoch(time)
  local year, month, day, hour, minute, second = time:match("^(%d+)-(%d+)-(%d+)T(%d+):(%d+):([%d.]+)")
  local sign, zone_hours, zone_minutes = time:match("([+-])(%d+):(%d+)$")
  local zone = sign and (sign .. "1") * (zone_hours * 60 + zone_minutes) or 0
  -- Years are counted from March, which puts a leap day last.
  local march_year, march_month = year - (tonumber(month) < 3 and 1 or 0), (month + 9) % 12
  local leap_days = math.floor(march_year / 4) - math.floor(march_year / 100) + math.floor(march_year / 400)
  local days = march_year * 365 + leap_days + math.floor((153 * march_month + 2) / 5) + day - 719469
  return ((days * 24 + hour) * 60 + minute - zone) * 60 + second
end

---@param session lspproxy.Session
---@return string
local function row(session)
  local started = os.date("%Y-%m-%d %H:%M", math.floor(epoch(session.started)))
  local seconds = math.floor(session.seconds)
  local length = ("%d:%02d:%02d"):format(seconds / 3600, seconds / 60 % 60, seconds % 60)
  local root = (session.root or "") ~= "" and vim.fn.fnamemodify(session.root, ":~") or "-"
  local marks, exit = session.marks or 0, session.exit or "-"
  return say.one_line(ROW:format(started, length, session.server, session.messages, marks, exit, root))
end

---@param session lspproxy.Session
local function show(session)
  cli.start({ "show", session.path }, function(timeline, problem)
    if not timeline then
      return say.error(assert(problem))
    end
    view.open("tab", session.path, view.lines(timeline))
    vim.wo[0][0].wrap = false
  end)
end

function M.list()
  cli.start({ "sessions", "--json" }, function(sessions, problem)
    if not sessions then
      return say.error(assert(problem))
    elseif #sessions == 0 then
      return say.info("no sessions yet: see :checkhealth lspproxy")
    end
    table.sort(sessions, function(a, b)
      return epoch(a.started) > epoch(b.started)
    end)
    local heading = ROW:format("STARTED", "LENGTH", "SERVER", "MESSAGES", "MARKS", "EXIT", "WORKSPACE")
    local buffer = view.open("botright", "sessions", vim.list_extend({ heading }, vim.tbl_map(row, sessions)))
    vim.wo[0][0].wrap, vim.wo[0][0].number, vim.wo[0][0].cursorline = false, false, true
    vim.api.nvim_win_set_height(0, math.min(#sessions + 1, vim.api.nvim_win_get_height(0)))
    vim.api.nvim_win_set_cursor(0, { 2, 0 })
    vim.keymap.set("n", "<CR>", function()
      show(sessions[math.max(1, vim.fn.line(".") - 1)])
    end, { buffer = buffer, desc = "Show the session's timeline" })
    say.info("<CR> shows a timeline, q closes")
  end)
end

return M
