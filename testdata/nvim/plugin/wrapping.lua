-- Each way of configuring a server, and what must stay as it is without the plugin.
---@param t Check
return function(t)
  local setup = require("lspproxy").setup
  local checks = {}

  ---@param configure fun()
  ---@param name string
  ---@return table<string, fun()>
  local function in_any_order(configure, name)
    ---@param steps fun()[]
    ---@param late? boolean
    local function play(steps, late)
      for _, step in ipairs(steps) do
        step()
      end
      t.edit("a.c")
      local client = t.client(name)
      if late then
        setup()
        client = t.client(name, client.id)
      end
      t.edit("b.c")
      t.equal(t.client(name).id, client.id)
      t.equal(#vim.lsp.get_clients({ _uninitialized = true }), 1)
      t.equal(t.recorded(), { "testserver" })
      t.equal(t.heard(), {})
    end
    return {
      ["after setup"] = function()
        play({ setup, configure })
      end,
      ["before setup"] = function()
        play({ configure, setup })
      end,
      ["running before setup"] = function()
        play({ configure }, true)
      end,
    }
  end

  local function need_config()
    return vim.lsp.config or t.skip("this Neovim has no vim.lsp.config")
  end

  local function need_lspconfig()
    vim.opt.runtimepath:append(vim.env.NVIM_LSPCONFIG or t.skip("NVIM_LSPCONFIG does not name a copy of nvim-lspconfig"))
    t.write(".git/HEAD", "")
  end

  local ways = {
    ["vim.lsp.start"] = in_any_order(function()
      vim.api.nvim_create_autocmd("FileType", {
        pattern = "c",
        callback = function()
          vim.lsp.start({ name = "mine", cmd = { "testserver" }, root_dir = vim.fn.getcwd() })
        end,
      })
    end, "mine"),
    ["vim.lsp.config"] = in_any_order(function()
      need_config()("mine", { cmd = { "testserver" }, filetypes = { "c" }, root_dir = vim.fn.getcwd() })
      vim.lsp.enable("mine")
    end, "mine"),
    ["lspconfig's framework"] = in_any_order(function()
      need_lspconfig()
      require("lspconfig").ccls.setup({ cmd = { "testserver" } })
      t.heard() -- It says that it is deprecated.
    end, "ccls"),
  }
  for way, orders in pairs(ways) do
    for order, check in pairs(orders) do
      checks[way .. " " .. order] = check
    end
  end

  checks["lspconfig's cmd function"] = function()
    need_config()
    need_lspconfig()
    t.write("node_modules/.bin/vscode-json-language-server", "#!/bin/sh\nexec testserver\n", "rwx------")
    vim.lsp.enable("jsonls")
    setup({ servers = { "jsonls" } })
    t.edit("a.json", "{}")
    t.client("jsonls")
    t.equal(t.recorded(), { "vscode-json-language-server --stdio" })
  end

  checks["a client is started and restarted as configured"] = function()
    setup()
    t.edit("a.c")
    local client = t.start({ cmd = { "testserver", "a b", "--" } })
    t.equal({ client.name, client.config.cmd }, { "testserver", { "testserver", "a b", "--" } })
    client.rpc.terminate()
    t.await("the server to exit", function()
      return not vim.lsp.get_client_by_id(client.id)
    end)
    t.start(client.config)
    t.equal(t.recorded(), { "testserver a b --", "testserver a b --" })
    t.equal(t.heard(), {})
  end

  checks["a server that is ended by a signal is reported so"] = function()
    setup()
    t.write("mortal", "#!/bin/sh\nkill -TERM $$\n", "rwx------")
    local exit
    vim.lsp.start({ cmd = { "./mortal" }, on_exit = function(code, signal)
      exit = { code, signal }
    end })
    t.equal(t.await("the exit", function()
      return exit
    end), { 0, 15 })
  end

  checks["servers are chosen by client or by program"] = function()
    setup({ servers = { "chosen", "other", "function" }, exclude = { "excluded" }, sessions = "my sessions" })
    t.write("other", "#!/bin/sh\nexec testserver\n", "rwx------")
    t.start({ name = "chosen", cmd = { "testserver", "1" } })
    t.start({ name = "unchosen" })
    t.start({ name = "by program", cmd = { "./other", "2" } })
    t.start({ name = "excluded", cmd = { "./other" } })
    t.start({ name = "function", cmd = function(dispatchers)
      return vim.lsp.rpc.start({ "testserver", "3" }, dispatchers)
    end })
    local status = t.command("status")
    t.contains(status, "unchosen: not recorded: it is not in `servers`")
    t.contains(status, "excluded: not recorded: it is in `exclude`")
    t.equal(t.recorded("my sessions"), { "other 2", "testserver 1", "testserver 3" })
  end

  checks["nothing is wrapped twice"] = function()
    setup()
    setup()
    t.write("script", '#!/bin/sh\nexec lspproxy --snapshot-size 0 -- testserver "$@"\n', "rwx------")
    for i, command in ipairs({
      { "testserver", "1" },
      { "lspproxy", "--", "testserver", "2" },
      { "env", "A=b", vim.fn.exepath("lspproxy"), "--", "testserver", "3" },
      { "sh", "-c", "exec 'lspproxy' -- testserver 4" },
      { "./script", "5" },
      { t.lspproxy("shim", "testserver", "--out", "shims").path, "6" },
    }) do
      t.start({ name = tostring(i), cmd = command })
    end
    t.equal(t.recorded(), { "testserver 1", "testserver 2", "testserver 3", "testserver 4", "testserver 5", "testserver 6" })
  end

  checks["the server's folder and environment hold"] = function()
    setup()
    t.write("sub/bin/local", '#!/bin/sh\ntest "$A" = b && test -d bin && exec testserver\n', "rwx------")
    t.write("plain", "exec testserver\n", "rwx------")
    local folder = vim.fn.getcwd() .. "/sub"
    t.start({ name = "1", cmd = { "bin/local", "1" }, cmd_cwd = folder, cmd_env = { A = "b" } })
    t.start({ name = "2", cmd = { "local", "2" }, cmd_cwd = folder, cmd_env = { A = "b", PATH = "bin:" .. vim.env.PATH } })
    t.start({ name = "no interpreter", cmd = { "./plain" } })
    t.start({ name = "moved", cmd_env = { XDG_STATE_HOME = folder } })
    t.contains(t.command("status"), "moved: not recorded: its cmd_env changes XDG_STATE_HOME")
    t.equal(t.recorded(), { "local 1", "local 2" })
  end

  checks["a server on TCP is left alone"] = function()
    setup()
    local listener, connection = assert(vim.uv.new_tcp()), assert(vim.uv.new_tcp())
    listener:bind("127.0.0.1", 0)
    local server = vim.system({ "testserver" }, { stdin = true, stdout = function(_, data)
      if data then
        connection:write(data)
      end
    end })
    listener:listen(1, function()
      listener:accept(connection)
      connection:read_start(function(_, data)
        server:write(data)
      end)
    end)
    local client = t.start({ name = "remote", cmd = vim.lsp.rpc.connect("127.0.0.1", listener:getsockname().port) })
    t.equal(t.command("status"), "lspproxy: remote: not recorded: Neovim does not start it as a process")
    client.rpc.terminate()
    t.await("the client to end", function()
      return not vim.lsp.get_client_by_id(client.id)
    end)
    t.equal(t.recorded(), {})
  end

  checks["a server that cannot start gives Neovim's own message"] = function()
    t.write("stale", "#!/no/such/python\n", "rwx------")
    local function messages()
      for _, config in ipairs({
        { cmd = { "no-such-server" } },
        { cmd = { "./stale" } },
        { cmd = { "testserver" }, cmd_cwd = "no-such-folder" },
        { cmd = 5 },
      }) do
        t.equal(vim.lsp.start(config), nil)
      end
      return t.heard()
    end
    local usual = messages()
    t.equal(#usual, 4)
    t.contains(usual[1], "no-such-server")
    setup()
    t.equal(messages(), usual)
  end

  for name, program in pairs({ missing = "no-such-lspproxy", broken = "./broken" }) do
    checks["a " .. name .. " lspproxy costs one warning"] = function()
      t.write("broken", "#!/no/such/shell\n", "rwx------")
      setup({ program = program })
      t.start({ name = "1" })
      t.start({ name = "2" })
      local said = t.heard()
      t.equal(#said, 1)
      t.contains(said[1], "lspproxy: not recording: ")
      t.equal(require("lspproxy").statusline(), "")
      t.contains(t.command("pause"), "cannot pause: ")
      t.contains(t.health(), "ERROR")
      t.equal(t.recorded(), {})
    end
  end

  checks["a mistaken option records nothing"] = function()
    setup()
    for options, want in pairs({
      [{ exlude = { "testserver" } }] = 'setup() has no option "exlude"',
      [{ servers = "clangd" }] = "servers must be a list of names",
      [{ exclude = { clangd = true } }] = "exclude must be a list of names",
      [{ sessions = "" }] = "sessions must be a path",
      clangd = "setup() takes a table",
    }) do
      setup(options --[[@as any]])
      t.contains(t.heard()[1], want)
    end
    t.start({})
    t.equal(t.recorded(), {})
  end

  return checks
end
