;;; lspproxy.el --- Record language servers with lspproxy  -*- lexical-binding: t -*-

(defvar lspproxy-command '("lspproxy")
  "The lspproxy program and its flags.")

(defvar lspproxy-servers nil
  "The file names of the servers to record, or nil for all.")

(defun lspproxy-wrap (command)
  "Return COMMAND with lspproxy in front, if both can be run here."
  (let* ((local (not (file-remote-p default-directory)))
         (relay (and local (executable-find (car lspproxy-command))))
         (server (and relay (executable-find (car command))))
         (name (and server (replace-regexp-in-string
                            "\\.\\(exe\\|cmd\\)\\'" "" (file-name-nondirectory server)))))
    (if (and name
             (not (equal name "lspproxy"))
             (or (null lspproxy-servers) (member name lspproxy-servers)))
        `(,relay ,@(cdr lspproxy-command) "--" ,server ,@(cdr command))
      command)))

;; Eglot, lsp-mode 8 and later lsp-mode each pass a server's command through one of these.
(dolist (resolver '(eglot--cmd lsp-resolve-final-function lsp-resolve-final-command))
  (advice-add resolver :filter-return #'lspproxy-wrap))
