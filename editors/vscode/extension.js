const fs = require("fs");
const path = require("path");
const vscode = require("vscode");

/** The configuration's Python, or the folder's .venv, or the one on PATH. */
function pythonFor(session) {
  if (session.configuration.python) return session.configuration.python;
  const isWindows = process.platform === "win32";
  const folder = session.workspaceFolder?.uri.fsPath;
  const own = folder && path.join(folder, ".venv", isWindows ? "Scripts/python.exe" : "bin/python");
  if (own && fs.existsSync(own)) return own;
  return isWindows ? "python" : "python3";
}

exports.activate = (context) => {
  const factory = {
    createDebugAdapterDescriptor: (session) =>
      new vscode.DebugAdapterExecutable(pythonFor(session), ["-P", "-m", "crafter_debug", "dap"], {
        cwd: session.workspaceFolder?.uri.fsPath,
      }),
  };
  context.subscriptions.push(vscode.debug.registerDebugAdapterDescriptorFactory("crafter-debug", factory));
};
