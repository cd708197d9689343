@echo off
rem lspproxy-shim 1
setlocal DisableDelayedExpansion
set "shim_relay=C:\bin\lspproxy.exe"
set "shim_server=clangd"
set "shim_sessions=C:\100%%"

rem This runs the server above through lspproxy, which records it.
if not exist "%shim_relay%" goto alone
set "shim_flag="
if defined shim_sessions set shim_flag="--sessions=%shim_sessions%\."
"%shim_relay%" %shim_flag% -- "%~f0" %*
exit /b

:alone
rem lspproxy is gone, and the server starts without it.
if not "%shim_server:\=%"=="%shim_server%" goto run
for /f "delims=" %%F in ('where "$PATH:%shim_server%" 2^>nul') do (
  if not "%%~xF"=="" findstr /b /c:"rem lspproxy-shim " "%%F" >nul || (set "shim_server=%%F" & goto run)
)
echo Only shims of this name are on PATH: install the server. 1>&2
exit /b 127

:run
"%shim_server%" %*
