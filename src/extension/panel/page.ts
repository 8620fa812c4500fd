import * as vscode from "vscode";

/** The page holds no data: all that comes as messages. */
export function pageHtml(webview: vscode.Webview, dist: vscode.Uri): string {
  const address = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, file)).toString();
  const own = webview.cspSource;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${own}; style-src ${own}; font-src ${own}; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Deltascope</title>
<link rel="stylesheet" href="${address("panel.css")}">
</head>
<body><script src="${address("panel.js")}"></script></body>
</html>`;
}
