-- Records how Neovim uses its language servers. See :help lspproxy.
--
-- These two functions and :LspProxy are the whole interface. The other modules are private.

local M = {}

---Starts language servers through lspproxy from now on. A later call replaces the options.
---@param options? lspproxy.Options
function M.setup(options)
  local say = require("lspproxy.say")
  if vim.fn.has("nvim-0.10") == 0 then
    return say.warning("not recording: the plugin needs Neovim 0.10 or later")
  end
  if vim.fn.exists(":LspProxy") ~= 2 then
    vim.cmd.runtime("plugin/lspproxy.lua") -- The plugin was put on 'runtimepath' after start-up.
  end
  -- An error would abort the rest of the user's configuration.
  local problem = require("lspproxy.options").set(options)
  if problem then
    return say.error("not recording: " .. problem)
  end
  require("lspproxy.wrap").install()
  require("lspproxy.adopt").running_clients()
end

---Returns a few words on the recording, or "" if there is nothing to say. It reads a cache.
---@return string
function M.statusline()
  return vim.fn.has("nvim-0.10") == 1 and require("lspproxy.status").line() or ""
end

return M
