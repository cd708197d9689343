-- :LspProxy, the status line, health and help.
---@param t Check
return function(t)
  local lspproxy = require("lspproxy")
  local checks = {}

  ---@param want string
  local function await_line(want)
    t.await("the status line " .. want, function()
      return lspproxy.statusline() == want
    end)
  end

  ---@param config? table
  local function record(config)
    lspproxy.setup()
    t.edit("a b%.c", "int é, x;\n")
    t.start(config or {})
    await_line("● rec")
  end

  ---@param pattern string
  local function await_buffer(pattern)
    t.await("the buffer " .. pattern, function()
      return vim.api.nvim_buf_get_name(0):match(pattern)
    end)
  end

  checks["edits that Neovim holds back land on their side of a pause"] = function()
    record({ flags = { debounce_text_changes = 3600000 } })
    for _, step in ipairs({ { "first" }, { "before", "pause", "○ rec paused" }, { "SECRET" }, { "", "resume", "● rec" } }) do
      vim.api.nvim_set_current_line(step[1])
      if step[2] then
        vim.cmd.LspProxy(step[2])
        t.equal(lspproxy.statusline(), step[3])
      end
    end
    local session = t.session()
    t.contains(session, "before")
    t.equal(session:find("SECRET"), nil)
  end

  checks["a mark has the cursor and the note"] = function()
    t.contains(t.command("mark"), "lspproxy: cannot mark: ")
    record()
    vim.fn.search("x")
    t.equal(t.command([[mark --wrong "type" | $HOME %]]), "lspproxy: marked at a b%.c:1")
    t.equal(lspproxy.statusline(), "● rec, 1 mark")
    vim.cmd.enew()
    t.equal(t.command("mark"), "lspproxy: marked")
    t.contains(t.command(""), "recording, 2 marks, ")
    local session = t.session()
    t.contains(session, [[--wrong \"type\" | $HOME %]])
    t.contains(session, '"column":9')
  end

  checks["the status line follows events and starts nothing on a redraw"] = function()
    record()
    local system, started = vim.system, 0
    rawset(vim, "system", function(...)
      started = started + 1
      return system(...)
    end)
    for _ = 1, 1000 do
      t.equal(vim.api.nvim_eval_statusline("%{v:lua.require'lspproxy'.statusline()}", {}).str, "● rec")
    end
    t.equal(started, 0)
    t.lspproxy("pause", "--editor", tostring(vim.uv.os_getpid()))
    vim.cmd.doautocmd("FocusGained")
    await_line("○ rec paused")
    vim.cmd("LspProxy resume")
    t.stop()
    await_line("")
  end

  checks["a status line that is first drawn before the relay listens catches up"] = function()
    local cli = require("lspproxy.cli")
    local start = cli.start
    rawset(cli, "start", function(_, answer)
      rawset(cli, "start", start)
      answer({ paused = false })
    end)
    record()
    t.equal(cli.start, start)
  end

  checks["a project that opts out is shown as off"] = function()
    lspproxy.setup()
    t.write("lspproxy.toml", "record = false\n")
    t.start({})
    await_line("○ rec off")
  end

  checks["sessions are listed in local time, and open as timelines"] = function()
    t.contains(t.command("sessions"), "no sessions yet")
    for server, started in pairs({ older = "2024-03-01T01:30:00+02:00", newer = "2024-02-29T23:45:00.5Z" }) do
      t.write(("kept/%s.jsonl"):format(server), table.concat({
        vim.json.encode({ format = "lspproxy-session", version = 1, started = started, command = { server } }),
        '{"t":3723000,"kind":"client","msg":{"jsonrpc":"2.0","method":"' .. server .. '/hello"}}\n',
      }, "\n"))
    end
    lspproxy.setup({ sessions = "kept" })
    t.command("sessions")
    t.contains(vim.fn.getline(2), os.date("%Y-%m-%d %H:%M", 1709250300) .. "   1:02:03  newer ")
    t.contains(vim.fn.getline(3), os.date("%Y-%m-%d %H:%M", 1709249400) .. "   1:02:03  older ")
    vim.api.nvim_feedkeys("j\r", "mx", false)
    await_buffer("older%.jsonl$")
    t.contains(t.buffer(), "older/hello")
  end

  ---Makes a finding whose place is on "here", after an edit if there is one.
  ---@param folder string
  ---@param text string
  ---@param typed? string
  local function crash(folder, text, typed)
    local steps = { { op = "open", path = "a |%.c", language = "c" } }
    if typed then
      table.insert(steps, { op = "edit", path = "a |%.c", edits = { { start = 0, ["end"] = 0, text = typed } } })
    end
    local place = { path = "a |%.c", offset = ((typed or "") .. text):find("here") - 1 }
    local params = { textDocument = { uri = { ["$uri"] = place.path } }, position = { ["$place"] = place } }
    table.insert(steps, { op = "request", method = "textDocument/hover", params = params })
    local files = { { path = place.path, text = text } }
    t.write("case.json", vim.json.encode({ format = "lspproxy-case", version = 1, files = files, steps = steps }))
    t.lspproxy("fuzz", "case.json", "--out", folder, "--cases=1", "--coverage=replies", "--minimize-share=0", "--", "testserver")
  end

  local function check_place()
    await_buffer("a |%%%.c$")
    t.equal(vim.api.nvim_get_current_line():sub(vim.fn.col(".")), "here")
  end

  checks["a finding opens at its place and reaches no server"] = function()
    crash("my out", "BOOM\r\n// vim: ts=3\r\n", "first\r\né here\r\n")
    record()
    vim.api.nvim_create_autocmd({ "FileType", "BufReadPost" }, { callback = function()
      t.start({})
    end })
    t.equal(vim.fn.getcompletion("LspProxy findings m", "cmdline"), { "my\\ out/" })
    for _ = 1, 2 do
      vim.cmd.tabfirst()
      vim.cmd("LspProxy findings my\\ out/")
      check_place()
    end
    t.equal({ vim.fn.tabpagenr("$"), vim.bo.syntax, vim.bo.tabstop, vim.bo.modifiable }, { 2, "c", 8, false })
    t.contains(vim.diagnostic.get(0)[1].message, "hoverPanics")
    vim.cmd.wincmd("j")
    t.contains(t.buffer(), "## Steps")
    vim.api.nvim_feedkeys("q", "mx", false)
    t.equal({ vim.fn.tabpagenr("$"), vim.fn.expand("%") }, { 1, "a b%.c" })
    t.equal(t.session():find("BOOM"), nil)
  end

  checks["one of several findings is chosen, from a folder that has moved"] = function()
    t.contains(t.command("findings"), "there is no campaign in lspproxy-out")
    crash("first", "\239\187\191BOOM here")
    crash("lspproxy-out", "here QUIT")
    local folder = vim.fn.glob("first/findings/*")
    assert(os.rename(folder, "lspproxy-out/findings/moved"))
    local labels
    ---@diagnostic disable-next-line: duplicate-set-field
    vim.ui.select = function(items, options, choose)
      labels = vim.tbl_map(options.format_item, items)
      vim.fn.chdir("first")
      choose(items[vim.fn.match(labels, "hoverPanics") + 1])
    end
    vim.cmd("LspProxy findings")
    check_place()
    t.equal({ #labels, t.buffer(), vim.fn.winnr("$") }, { 2, "BOOM here", 2 })
  end

  checks["mistakes are explained, and words are completed"] = function()
    t.contains(t.command("paws"), "use one of findings, mark, pause, resume, sessions, status")
    t.contains(t.command("pause now"), "takes no argument")
    t.equal(t.command("status"), "lspproxy: setup() has not been called")
    t.equal(vim.fn.getcompletion("LspProxy s", "cmdline"), { "sessions", "status" })
    t.equal(vim.fn.getcompletion("silent LspProxy p", "cmdline"), { "pause" })
    t.equal(vim.fn.getcompletion("LspProxy mark s", "cmdline"), {})
  end

  checks["health tells of each server"] = function()
    t.contains(t.health(), "WARNING setup() has not been called")
    vim.cmd.bwipeout()
    t.start({ name = "early", cmd = function(dispatchers)
      return vim.lsp.rpc.start({ "testserver" }, dispatchers)
    end })
    record()
    local report = t.health()
    t.contains(report, "OK setup() records all servers")
    t.contains(report, ": recording, ")
    t.contains(report, "early: not recorded: it started before setup()")
    t.equal(report:find("ERROR") or report:find("WARNING"), nil)
  end

  checks["the help's tags are up to date and cover the commands"] = function()
    vim.fn.mkdir("doc")
    assert(vim.uv.fs_copyfile(t.plugin .. "/doc/lspproxy.txt", "doc/lspproxy.txt"))
    vim.cmd.helptags("doc")
    t.equal(vim.fn.readfile(t.plugin .. "/doc/tags"), vim.fn.readfile("doc/tags"))
    for _, name in ipairs(vim.fn.getcompletion("LspProxy ", "cmdline")) do
      vim.cmd.help(":LspProxy-" .. name)
      t.contains(vim.api.nvim_get_current_line(), "*:LspProxy-" .. name .. "*")
    end
  end

  return checks
end
