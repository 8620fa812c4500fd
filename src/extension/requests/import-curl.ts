import * as vscode from "vscode";
import type { Endpoint } from "../../core/endpoint/endpoint";
import { importCurl } from "../../core/endpoint/imported";
import { plainText, showFailure } from "../commands";
import { type Endpoints, originOf } from "../endpoints/store";
import type { RequestFiles } from "./files";

/** Makes a request file of the selected command, or else of the copied one. */
export async function importCurlCommand(files: RequestFiles, endpoints: Endpoints): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const selected = editor?.document.getText(editor.selection) ?? "";
  const { body, endpoint } = importCurl(
    /\b(curl|Invoke-)/i.test(selected) ? selected : await vscode.env.clipboard.readText(),
  );
  await files.create(body, endpoint?.url);
  if (endpoint) offerCredentials(endpoint, endpoints).catch(showFailure);
}

async function offerCredentials(endpoint: Endpoint, endpoints: Endpoints): Promise<void> {
  const { url, key, headers = [], query = [] } = endpoint;
  const hasExtras = headers.length + query.length > 0;
  const stored = await endpoints.keys.get(url);
  if (!hasExtras && (!key || key === stored)) return;
  const message = `The command holds a key for ${originOf(endpoint)}, which was left out of the file. Keep it in the editor's secret storage?`;
  if (!(await vscode.window.showInformationMessage(plainText(message), key && stored ? "Replace Key" : "Keep Key")))
    return;
  await endpoints.keys.store(url, key ?? stored ?? "");
  if (hasExtras || !endpoints.all.some((saved) => saved.url === url))
    await endpoints.save({ name: endpoints.freeName(new URL(url).host), url }, { headers, query });
}
