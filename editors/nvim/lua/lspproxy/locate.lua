-- Finds a server's program as Neovim would when it starts one.

local M = {}

local windows = vim.fn.has("win32") == 1

---@param path string
---@return boolean
local function runs(path)
  local stat = vim.uv.fs_stat(path)
  return stat ~= nil and stat.type == "file" and vim.uv.fs_access(path, "X") == true
end

---Returns the program's file, and the word by which the relay will find the same one.
---@param name string
---@param spawn vim.lsp.rpc.ExtraSpawnParams
---@return string? file, string? word
function M.program(name, spawn)
  if windows then
    local file = vim.fn.exepath(name)
    return file ~= "" and file or nil, file
  end
  ---@param path string
  local function absolute(path)
    return vim.startswith(path, "/") and path or vim.fs.joinpath(vim.fn.fnamemodify(spawn.cwd or ".", ":p"), path)
  end
  if name:find("/") then
    return runs(absolute(name)) and absolute(name) or nil, name
  end
  for folder in vim.gsplit((spawn.env or {}).PATH or vim.env.PATH or "", ":", { plain = true }) do
    local file = vim.fs.joinpath(absolute(folder), name)
    if runs(file) then
      -- The relay does not search relative folders, such as node_modules/.bin.
      return file, vim.startswith(folder, "/") and name or file
    end
  end
end

---@param file string
---@return string
local function head(file)
  local handle = io.open(file, "rb")
  if not handle then
    return "\0"
  end
  local text = handle:read(1024)
  handle:close()
  return text or ""
end

---Reports whether the system can run the file by itself. A script cannot if its
---interpreter is gone, or if it names none, when Neovim falls back on the shell.
---@param file string
---@return boolean
function M.starts(file)
  local text = head(file)
  local interpreter = text:match("^#![ \t]*(/[^ \t\n]+)")
  if windows or not interpreter then
    return windows or text:find("%z") ~= nil or vim.startswith(text, "#!")
  end
  return runs(interpreter)
end

---Reports whether a command line or a script runs the relay, perhaps after env or in a shell.
---@param text string
---@return boolean
function M.names_relay(text)
  text = " " .. text:gsub("['\"]", ""):gsub("%.exe ", " ")
  return text:find("[%s/\\]lspproxy %-%- ") ~= nil or text:find("[%s/\\]lspproxy %-%-[^\n]- %-%- ") ~= nil
end

---Reports whether a command already leads through the relay.
---@param command string[]
---@param file string its program
---@param lspproxy string
---@return boolean
function M.is_relayed(command, file, lspproxy)
  local script = head(file)
  return vim.uv.fs_realpath(file) == vim.uv.fs_realpath(lspproxy)
    or script:find("^[^\n]*\n%S+ lspproxy%-shim ") ~= nil
    or M.names_relay(table.concat(command, " ") .. "\n" .. script)
end

return M
