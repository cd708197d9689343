-- Restarts the servers that were running before setup(), so that they are recorded.

local wrap = require("lspproxy.wrap")

local M = {}

local POLL_MS = 50
-- A server that has not obeyed `shutdown` by then is ended.
local PATIENCE_MS = 5000

---@type table<integer, true>
local restarting = {}

---@param condition fun(): any
---@param action fun()
local function when(condition, action)
  if condition() then
    return action()
  end
  vim.defer_fn(function()
    when(condition, action)
  end, POLL_MS)
end

---@param client vim.lsp.Client
---@param force boolean
local function stop(client, force)
  local method = client.stop ---@type function
  if vim.fn.has("nvim-0.11") == 1 then
    method(client, force)
  else
    method(force)
  end
end

---@param old vim.lsp.Client
---@param buffers integer[]
local function start_again(old, buffers)
  -- nvim-lspconfig's framework reuses only the clients that it has started itself.
  local framework = rawget(package.loaded["lspconfig.configs"] or {}, old.name)
  local id ---@type integer?
  for _, buffer in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_loaded, buffers)) do
    if framework and framework.manager then
      framework.launch(buffer)
    elseif id then
      vim.lsp.buf_attach_client(buffer, id)
    else
      id = vim.lsp.start(old.config, { bufnr = buffer })
    end
  end
end

---@param client vim.lsp.Client
local function restart(client)
  local function is_gone()
    return vim.lsp.get_client_by_id(client.id) == nil
  end
  -- Before `initialize` is answered, a server can only be killed, which Neovim may report as a failure.
  when(function()
    return client.initialized or is_gone()
  end, function()
    if is_gone() or client.rpc.is_closing() then
      return
    end
    local buffers = vim.tbl_keys(client.attached_buffers)
    stop(client, false)
    vim.defer_fn(function()
      stop(client, true)
    end, PATIENCE_MS)
    when(is_gone, function()
      start_again(client, buffers)
    end)
  end)
end

---A client with a `cmd` function is left running, as it may have no process to record.
function M.running_clients()
  for _, client in ipairs(vim.lsp.get_clients({ _uninitialized = true })) do
    local config = client.config
    local command = config.cmd
    local eligible = not wrap.starts[client.id] and not restarting[client.id] and next(client.attached_buffers)
    if eligible and type(command) == "table" then
      if wrap.relay_command(client.name, command, { cwd = config.cmd_cwd, env = config.cmd_env }) then
        restarting[client.id] = true
        restart(client)
      end
    end
  end
end

return M
