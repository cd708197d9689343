-- Plays the scenario named by $SCENARIO in headless Neovim. See record.sh.
local scenario = assert(vim.env.SCENARIO)
vim.lsp.log.set_level(vim.env.LEVEL or "debug")

---@param name string
---@param command string[]
---@return vim.lsp.Client
local function start(name, command)
  local id = assert(vim.lsp.start({ name = name, cmd = command, root_dir = vim.fn.getcwd() }))
  return assert(vim.lsp.get_client_by_id(id))
end

---@param ... vim.lsp.Client
local function await(...)
  for _, client in ipairs({ ... }) do
    assert(vim.wait(60000, function()
      return client.initialized == true
    end))
  end
end

---@param client vim.lsp.Client
---@param method string
---@param line integer
---@param character integer
local function ask(client, method, line, character)
  local position, done = { line = line, character = character }, false
  local params = { textDocument = vim.lsp.util.make_text_document_params(0), position = position }
  if method == "inlayHint" or method == "codeAction" then
    params.position, params.range = nil, { start = { line = 0, character = 0 }, ["end"] = position }
    params.context = method == "codeAction" and { diagnostics = {} } or nil
  end
  client:request("textDocument/" .. method --[[@as any]], params, function()
    done = true
  end, 0)
  vim.wait(60000, function()
    return done or client.rpc.is_closing()
  end)
end

---@param line integer
---@param text string
local function append(line, text)
  local width = #vim.fn.getline(line + 1)
  vim.api.nvim_buf_set_text(0, line, width, line, width, { text })
end

---@param name string
---@param ... string
---@return string[]
local function relayed(name, ...)
  return { "lspproxy", "--sessions", "../truth/" .. name, "--snapshot-size", "0", "--", ... }
end

local scenarios = {}

-- Ruff counts in bytes and Pyright in UTF-16, and requests flush changes early.
function scenarios.several()
  vim.cmd.edit("menu.py")
  local ruff = start("ruff", relayed("1", "ruff", "server"))
  local pyright = start("pyright", relayed("2", "pyright-langserver", "--stdio"))
  await(ruff, pyright)
  for i = 1, 24 do
    append(i % 2, ({ "é", "a", "a", "東", "😀" })[i % 5 + 1])
    if i % 3 == 0 then
      ask(i % 2 == 0 and ruff or pyright, "hover", 2, 1)
    elseif i % 7 == 0 then
      ask(ruff, "codeAction", 1, 0)
      ask(pyright, "codeAction", 1, 0)
    end
    vim.wait(i % 4 == 0 and 300 or 10)
  end
  vim.cmd.write()
  ruff:stop()
  vim.wait(60000, ruff.rpc.is_closing)
  vim.wait(300)
  ruff = start("ruff", relayed("3", "ruff", "server"))
  await(ruff)
  append(0, "ß")
  append(0, "!")
  ask(pyright, "definition", 2, 1)
  ask(ruff, "codeAction", 1, 0)
  vim.cmd.write()
  vim.cmd.edit("main.c")
  local clangd = start("clangd", relayed("4", "clangd", "--log=error"))
  await(clangd)
  append(0, " // é")
  ask(clangd, "hover", 0, 5)
  vim.cmd.write()
end

function scenarios.clangd()
  vim.cmd.edit("main.c")
  local clangd = start("clangd", vim.json.decode(vim.env.COMMAND))
  await(clangd)
  append(0, " // café")
  ask(clangd, "hover", 6, 8)
  ask(clangd, "inlayHint", 23, 0)
end

function scenarios.gopls()
  vim.cmd.edit("main.go")
  local gopls = start("gopls", { "gopls", "-rpc.trace", "-logfile=../gopls.log" })
  await(gopls)
  ask(gopls, "hover", 99, 0)
  ask(gopls, "implementation", 18, 18)
end

local ok, err = pcall(scenarios[scenario])
vim.wait(500)
for _, client in ipairs(vim.lsp.get_clients()) do
  client:stop()
  vim.wait(60000, client.rpc.is_closing)
end
vim.cmd(ok and "qall!" or "echoerr " .. vim.fn.string(err) .. " | cquit")
