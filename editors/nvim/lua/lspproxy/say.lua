-- Messages to the user.

local M = {}

---Replaces the characters that would break a line or act on a terminal.
---@param text string
---@return string
function M.one_line(text)
  return (text:gsub("[%z\1-\31\127]", " "))
end

---@param count integer
---@param noun string
---@return string
function M.counted(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

---@param level integer
---@return fun(message: string)
local function at(level)
  return function(message)
    -- Within a command or an autocommand, Neovim would raise an error message as an error.
    vim.schedule(function()
      vim.notify("lspproxy: " .. message, level)
    end)
  end
end

M.info = at(vim.log.levels.INFO)
M.warning = at(vim.log.levels.WARN)
M.error = at(vim.log.levels.ERROR)

return M
