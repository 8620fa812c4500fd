// Opens the sample for `npm start`. A file named at an editor's first start opens as text, before extensions are known.
const vscode = require("vscode");

exports.activate = () => {
  const sample = vscode.Uri.joinPath(vscode.workspace.workspaceFolders[0].uri, "tool-call.llmtrace");
  return vscode.commands.executeCommand("vscode.open", sample);
};
