-- Read-only buffers that no language server sees.
--
-- Servers attach to files, and when 'filetype' is set. These buffers are no files and
-- get only 'syntax', so a finding is neither recorded nor able to crash the user's server.

local M = {}

---Shows lines in a new window.
---@param split string the command that opens the window, such as "tab"
---@param name string
---@param lines string[]
---@param syntax? string
---@return integer buffer
function M.open(split, name, lines, syntax)
  name = "lspproxy://" .. name
  for _, other in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_get_name(other) == name then
      vim.api.nvim_buf_delete(other, { force = true })
    end
  end
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, name)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  for option, value in pairs({ modeline = false, modified = false, modifiable = false, bufhidden = "wipe" }) do
    vim.bo[buffer][option] = value
  end
  vim.cmd(("%s sbuffer %d"):format(split, buffer))
  vim.bo[buffer].syntax = syntax or ""
  vim.keymap.set("n", "q", "<Cmd>bwipeout<CR>", { buffer = buffer, nowait = true, desc = "Close" })
  return buffer
end

---@param text string
---@return string[]
function M.lines(text)
  return vim.split(text:gsub("\r\n", "\n"):gsub("\n$", ""), "\n", { plain = true })
end

return M
