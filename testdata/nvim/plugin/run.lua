-- Runs one check of the plugin, in an empty folder, with lspproxy and testserver on PATH.
--
--   nvim --clean -n -l run.lua GROUP NAME
--
-- GROUP.lua returns its checks by name. Without NAME, this prints the names.

local TIMEOUT_MS = 60000

local here = vim.fs.dirname(vim.fn.fnamemodify(arg[0], ":p"))

---@class Check
local t = {}

t.plugin = vim.fs.normalize(vim.fn.resolve(here .. "/../../../editors/nvim"))

---Everything that was said through vim.notify.
---@type string[]
t.said = {}

---@param got any
---@param want any
function t.equal(got, want)
  if not vim.deep_equal(got, want) then
    error(("got %s, want %s"):format(vim.inspect(got), vim.inspect(want)), 2)
  end
end

---@param text string
---@param part string
function t.contains(text, part)
  if not text:find(part, 1, true) then
    error(("%q is not in:\n%s"):format(part, text), 2)
  end
end

---@generic T
---@param what string
---@param condition fun(): T?
---@return T
function t.await(what, condition)
  local value
  local ok = vim.wait(TIMEOUT_MS, function()
    value = condition()
    return value and true or false
  end, 10)
  assert(ok, "timed out waiting for " .. what)
  return value
end

---Returns what has been said since the last call.
---@return string[]
function t.heard()
  local drained = false
  vim.schedule(function()
    drained = true
  end)
  t.await("messages", function()
    return drained
  end)
  local said = t.said
  t.said = {}
  return said
end

---Runs :LspProxy, and returns what it says.
---@param arguments string
---@return string
function t.command(arguments)
  vim.cmd("LspProxy " .. arguments)
  t.await("an answer", function()
    return #t.said > 0
  end)
  return table.concat(t.heard(), "\n")
end

---@param path string
---@param text string
---@param mode? string as for setfperm()
function t.write(path, text, mode)
  vim.fn.mkdir(vim.fs.dirname(path), "p")
  local file = assert(io.open(path, "wb"))
  file:write(text)
  file:close()
  vim.fn.setfperm(path, mode or "rw-------")
end

---@param name string
---@param text? string
function t.edit(name, text)
  t.write(name, text or "int x;\n")
  vim.cmd.edit(vim.fn.fnameescape(name))
end

---Returns the current buffer's client of that name, once it is ready.
---@param name string
---@param unlike? integer an id that does not count
---@return vim.lsp.Client
function t.client(name, unlike)
  return t.await("the client " .. name, function()
    return vim.iter(vim.lsp.get_clients({ name = name, bufnr = 0 })):find(function(client)
      return client.id ~= unlike
    end)
  end)
end

---@param config table
---@return vim.lsp.Client
function t.start(config)
  local id = vim.lsp.start(vim.tbl_extend("keep", config, { cmd = { "testserver" }, root_dir = vim.fn.getcwd() }))
  local client = assert(vim.lsp.get_client_by_id((assert(id, "the client did not start"))))
  t.await("initialize", function()
    return client.initialized
  end)
  return client
end

---Ends every server in order, and waits until each has exited.
function t.stop()
  for _, client in ipairs(vim.lsp.get_clients()) do
    client.rpc.request("shutdown", nil, function()
      client.rpc.notify("exit")
    end)
  end
  t.await("the servers to exit", function()
    return #vim.lsp.get_clients() == 0
  end)
end

---@param ... string
---@return any
function t.lspproxy(...)
  local result = vim.system({ "lspproxy", "--json", ... }):wait()
  assert(result.code < 2, result.stderr)
  return vim.json.decode(result.stdout)
end

---Ends every server, and returns each recorded command as a line, sorted.
---@param ... string folders of sessions
---@return string[]
function t.recorded(...)
  t.stop()
  return vim.fn.sort(vim.tbl_map(function(session)
    return table.concat({ vim.fs.basename(session.command[1]), unpack(session.command, 2) }, " ")
  end, t.lspproxy("sessions", ...)))
end

---Ends every server, and returns the text of the only session.
---@return string
function t.session()
  t.stop()
  local sessions = t.lspproxy("sessions")
  t.equal(#sessions, 1)
  return table.concat(vim.fn.readfile(sessions[1].path), "\n")
end

---@return string
function t.buffer()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
end

---@return string
function t.health()
  vim.cmd("silent checkhealth lspproxy")
  return t.await("the health report", function()
    return t.buffer():match(".*Language servers.*")
  end)
end

---@param reason string
function t.skip(reason)
  io.stdout:write("SKIP ", reason)
  os.exit(0)
end

---@diagnostic disable-next-line: duplicate-set-field
vim.notify = function(message)
  table.insert(t.said, message)
end
vim.o.shortmess = "aoOstTWIcF"
vim.opt.runtimepath:append(t.plugin)
vim.cmd.runtime("plugin/lspproxy.lua")

local checks = dofile(("%s/%s.lua"):format(here, arg[1]))(t)
if not arg[2] then
  return io.stdout:write(table.concat(vim.tbl_keys(checks), "\n"))
end
local ok, failure = xpcall(checks[arg[2]], debug.traceback)
if not ok then
  io.stderr:write(failure, "\nsaid: ", vim.inspect(t.said), "\n")
  vim.cmd.cquit()
end
t.stop()
