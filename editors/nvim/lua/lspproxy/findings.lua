-- Chooses a finding, and opens its source at its place with its report beneath.

local cli = require("lspproxy.cli")
local options = require("lspproxy.options")
local say = require("lspproxy.say")
local view = require("lspproxy.view")

---@class lspproxy.Place
---@field file string
---@field line integer from 1
---@field column integer from 1, in bytes

---@class lspproxy.Finding
---@field path string
---@field title string
---@field outcome string
---@field count integer
---@field confirmed boolean
---@field fixed? boolean
---@field place? lspproxy.Place

local M = {}

local BOM = "\239\187\191"

---@param path string
---@return string?
local function read(path)
  local file, problem = io.open(path, "rb")
  if not file then
    return say.error("cannot open " .. problem)
  end
  local text = file:read("*a")
  file:close()
  return text
end

---@param finding lspproxy.Finding
---@return string
local function headline(finding)
  local named = vim.startswith(finding.title, finding.outcome .. " ")
  return say.one_line(named and finding.title or finding.outcome .. ": " .. finding.title)
end

---@param finding lspproxy.Finding
---@return string
local function label(finding)
  local state = finding.fixed and "fixed" or finding.confirmed and ("seen %d×"):format(finding.count) or "not confirmed"
  return ("%s (%s)"):format(headline(finding), state)
end

---@param place lspproxy.Place
---@param text string
---@param message string
---@return integer buffer
local function open_source(place, text, message)
  local column = place.column - 1
  if vim.startswith(text, BOM) then
    text, column = text:sub(#BOM + 1), place.line == 1 and math.max(0, column - #BOM) or column
  end
  local lines = view.lines(text)
  if place.line > #lines then
    table.insert(lines, "") -- The place is after the last line end.
  end
  local line = math.min(place.line, #lines)
  column = math.min(column, #lines[line])
  local known, syntax = pcall(vim.filetype.match, { filename = place.file, contents = lines })
  local buffer = view.open("tab", place.file, lines, known and syntax or nil)
  vim.wo[0][0].virtualedit, vim.wo[0][0].cursorline = "onemore", true
  vim.api.nvim_win_set_cursor(0, { line, column })
  local diagnostic = { lnum = line - 1, col = column, end_col = column + 1, message = message, source = "lspproxy" }
  vim.diagnostic.set(vim.api.nvim_create_namespace("lspproxy"), buffer, { diagnostic }, { virtual_text = true })
  return buffer
end

---@param finding lspproxy.Finding
local function open(finding)
  local report_file = vim.fs.joinpath(finding.path, "report.md")
  local report, text = read(report_file), finding.place and read(finding.place.file)
  local buffers = { text and open_source(finding.place, text, headline(finding)) or nil }
  if report then
    table.insert(buffers, view.open(text and "belowright" or "tab", report_file, view.lines(report), "markdown"))
  end
  if #buffers == 2 then
    vim.cmd.wincmd("p")
    -- A minimised source has a few lines, and the report can use the rest.
    vim.api.nvim_win_set_height(0, math.min(vim.api.nvim_win_get_height(0), vim.fn.line("$") + 1))
    for _, buffer in ipairs(buffers) do
      vim.keymap.set("n", "q", function()
        vim.cmd.bwipeout({ args = vim.tbl_filter(vim.api.nvim_buf_is_valid, buffers) })
      end, { buffer = buffer, nowait = true, desc = "Close the finding" })
    end
  end
end

---@param folder string a campaign's or a finding's, or "" for lspproxy's own setting
function M.choose(folder)
  local arguments = { "findings", "--json", folder ~= "" and options.absolute(folder) or nil }
  cli.start(arguments, function(findings, problem)
    if not findings then
      return say.error(assert(problem))
    end
    for _, finding in ipairs(findings) do
      finding.path = options.absolute(finding.path)
    end
    if #findings == 0 then
      say.info("the campaign has no findings")
    elseif #findings == 1 then
      open(findings[1])
    else
      vim.ui.select(findings, { prompt = "Findings", format_item = label, kind = "lspproxy" }, function(finding)
        if finding then
          open(finding)
        end
      end)
    end
  end)
end

return M
