-- Plays a scenario in headless Neovim, as a person would, with a real server.
--
--   cd PROJECT && SCENARIO=FILE nvim --headless --clean -n -S drive.lua -- lspproxy -- SERVER
--
-- Everything after the first "--" is the server command. A scenario file returns
-- a function that is given the Editor. Neovim exits with 1 if a step fails.

local TIMEOUT_MS = 60000

---@class Editor
local editor = {}

---@type vim.lsp.Client
local client

---Lets Neovim's main loop run, so that keys and replies are handled.
---@param ms integer
local function pause(ms)
  local thread = coroutine.running()
  vim.defer_fn(function()
    coroutine.resume(thread)
  end, ms)
  coroutine.yield()
end

---@param what string
---@param condition fun(): any
local function await(what, condition)
  local deadline = vim.uv.now() + TIMEOUT_MS
  repeat
    assert(vim.uv.now() < deadline, "timed out waiting for " .. what)
    pause(5)
  until condition()
end

local function settle()
  await("replies", function()
    assert(not client:is_stopped(), "the server has stopped")
    return not vim.iter(vim.tbl_values(client.requests)):any(function(request)
      return request.type == "pending"
    end)
  end)
end

---Presses keys written as in a mapping, and waits for what they ask of the server.
---@param keys string
function editor.press(keys)
  local handled = false
  editor.handled = function()
    handled = true
  end
  vim.api.nvim_input(keys .. "<Cmd>lua Editor.handled()<CR>")
  await(keys, function()
    return handled
  end)
  settle()
end

---Types text one key at a time.
---@param text string
function editor.type(text)
  for key in text:gmatch("[%z\1-\127\194-\244][\128-\191]*") do
    editor.press(({ ["<"] = "<lt>", ["\n"] = "<CR>" })[key] or key)
  end
end

---@param path string relative to the project
function editor.open(path)
  vim.cmd.edit(path)
  client = client or assert(vim.lsp.get_client_by_id(assert(vim.lsp.start({
    name = "server",
    cmd = vim.list_slice(vim.v.argv, vim.fn.index(vim.v.argv, "--") + 2),
    root_dir = vim.fn.getcwd(),
    flags = { debounce_text_changes = 0 },
  }))))
  await("initialize", function()
    return client.initialized
  end)
  vim.lsp.buf_attach_client(0, client.id)
  editor.ask("document_symbol")
end

---Moves to the first occurrence of text.
---@param text string
function editor.find(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text, "c") > 0, "the buffer has no " .. text)
  editor.ask("document_highlight")
end

---Runs a function of vim.lsp.buf, and closes whatever windows it opens.
---@param name string
---@param ... any
function editor.ask(name, ...)
  local window = vim.api.nvim_get_current_win()
  vim.lsp.buf[name](...)
  settle()
  pause(20) -- Some replies lead to a second request.
  settle()
  for _, other in ipairs(vim.api.nvim_list_wins()) do
    if other ~= window then
      pcall(vim.api.nvim_win_close, other, true)
    end
  end
end

---Asks for completions in Insert mode, and types the rest of word.
---@param rest string
function editor.complete(rest)
  client:request("textDocument/completion", vim.lsp.util.make_position_params(0, client.offset_encoding), function() end)
  settle()
  editor.type(rest)
end

---Applies the first code action whose title holds text, if there is one.
---@param text string
function editor.action(text)
  editor.ask("code_action", {
    apply = true,
    filter = function(action)
      return action.title:find(text, 1, true) ~= nil
    end,
  })
end

---Shows inlay hints for the buffer, then hides them again.
function editor.peek_hints()
  vim.lsp.inlay_hint.enable(true, { bufnr = 0 })
  settle()
  vim.lsp.inlay_hint.enable(false, { bufnr = 0 })
end

---Formats the buffer and writes every changed file.
function editor.save()
  editor.ask("format", { async = true })
  vim.cmd("silent wall")
end

function editor.close()
  vim.cmd.bdelete()
end

local function play()
  dofile(assert(vim.env.SCENARIO, "set SCENARIO to a scenario file"))(editor)
  client:stop()
  await("the server to exit", function()
    return vim.lsp.get_client_by_id(client.id) == nil
  end)
end

_G.Editor = editor
---@diagnostic disable-next-line: duplicate-set-field
vim.ui.select = function(items, _, choose)
  choose(items[1], 1)
end
vim.o.shortmess = "aoOstTWIcF"
vim.o.showmode = false
vim.schedule(coroutine.wrap(function()
  local ok, failure = xpcall(play, debug.traceback)
  if not ok then
    io.stderr:write(failure, "\n")
  end
  vim.cmd(ok and "qall!" or "cquit")
end))
