-- Only the command is defined here. Nothing is recorded until setup() is called.

vim.api.nvim_create_user_command("LspProxy", function(call)
  require("lspproxy.command").run(call.args)
end, {
  nargs = "*",
  desc = "Control the recording of language servers, and open findings",
  complete = function(lead, line, column)
    return require("lspproxy.command").complete(lead, line:sub(1, column))
  end,
})
