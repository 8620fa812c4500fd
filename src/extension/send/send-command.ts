import { posix } from "node:path";
import * as vscode from "vscode";
import { asObject, asText, parseJson } from "../../core/json/values";
import { baseUrl } from "../../core/net/endpoint";
import { contextLengthFor, listModels, type Model } from "../../core/net/models";
import { promptBody, withMember } from "../../core/net/request-body";
import { apiOfRequest } from "../../core/protocol/apis";
import { maskUrl } from "../../core/trace/credentials";
import { requestText } from "../../core/trace/request-file";
import { messageOf } from "../../core/util/errors";
import { grouped } from "../../core/util/words";
import type { Keys } from "./keys";
import { type Pick, pickOrType } from "./pick";
import type { Sender } from "./sender";

const TITLE = "Send Request";
const LAST_URL = "lastUrl";
const CHANGE_KEY = Symbol("change key");

interface OpenRequest {
  name: string;
  body: string;
  model: string;
}

/** Asks where to send what. The address comes from the user alone, never from a workspace or a trace. */
export async function sendCommand(state: vscode.Memento, keys: Keys, sender: Sender): Promise<void> {
  const open = requestInEditor();
  const url = await askUrl(state);
  if (url === undefined || ((await keys.get(url)) ?? (await keys.ask(url))) === undefined) return;
  const { model, models } = await askModel(url, keys, open);
  if (model === undefined) return;
  const body = await askBody(model, open);
  if (body === undefined) return;
  await sender.send({ url, body, contextLength: contextLengthFor(models, model) });
}

function requestInEditor(): OpenRequest | undefined {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return undefined;
  const { document, selection } = editor;
  const name = posix.basename(document.uri.path);
  const body = [document.getText(selection), document.getText()].find((text) =>
    apiOfRequest(asObject(parseJson(text))),
  );
  // A file that is named as a request and does not parse is told so, not passed over.
  if (body === undefined && name.endsWith(".request.json")) requestText(Buffer.from(document.getText()), name);
  return body === undefined ? undefined : { name, body, model: asText(asObject(parseJson(body)).model) };
}

async function askUrl(state: vscode.Memento): Promise<string | undefined> {
  const url = await vscode.window.showInputBox({
    title: `${TITLE}: Server`,
    prompt: "The base URL of an OpenAI-compatible server.",
    value: state.get(LAST_URL, "http://localhost:8000/v1"),
    ignoreFocusOut: true,
    validateInput(text) {
      try {
        baseUrl(text);
        return undefined;
      } catch (error) {
        return messageOf(error);
      }
    },
  });
  // An address with a credential in it is not kept.
  if (url !== undefined && maskUrl(baseUrl(url).href) === baseUrl(url).href) await state.update(LAST_URL, url);
  return url;
}

async function askModel(
  url: string,
  keys: Keys,
  open: OpenRequest | undefined,
): Promise<{ model?: string; models: Model[] }> {
  const { models, problem } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Listing models" },
    async () => {
      try {
        const list = await listModels({ url, key: await keys.get(url) });
        return {
          models: list.models,
          problem: list.status >= 300 ? `Listing the models gave HTTP ${list.status}.` : "The server lists no models.",
        };
      } catch (error) {
        return { models: [], problem: messageOf(error) };
      }
    },
  );
  const items: Pick<string | typeof CHANGE_KEY>[] = [
    ...(open?.model ? [{ label: open.model, description: `as in ${open.name}`, value: open.model }] : []),
    ...models
      .filter(({ id }) => id !== open?.model)
      .map(({ id, contextLength }) => ({
        label: id,
        description: contextLength ? `context ${grouped(contextLength)}` : undefined,
        value: id,
      })),
    { label: "$(key) Change the API key…", value: CHANGE_KEY },
  ];
  const model = await pickOrType({
    title: `${TITLE}: Model`,
    placeholder: models.length > 0 ? "Choose a model, or type its name" : `${problem} Type a model's name.`,
    items,
    typed: (name) => ({ label: name, description: "as typed", value: name.trim() }),
  });
  if (model !== CHANGE_KEY) return { model, models };
  await keys.ask(url);
  return askModel(url, keys, open);
}

async function askBody(model: string, open: OpenRequest | undefined): Promise<string | undefined> {
  const title = `${TITLE}: Prompt`;
  if (!open) {
    const prompt = await vscode.window.showInputBox({
      title,
      prompt: "For tools or other options, run this command with a request body open in the editor.",
      placeHolder: "What to ask the model",
      ignoreFocusOut: true,
    });
    return prompt ? promptBody(model, prompt) : undefined;
  }
  return pickOrType({
    title,
    placeholder: "Send the open request, or type a prompt",
    items: [
      {
        label: "$(json) The open request body",
        description: open.name,
        value: model === open.model ? open.body : withMember(open.body, "model", model),
      },
    ],
    typed: (prompt) => ({ label: prompt, description: "as a prompt", value: promptBody(model, prompt) }),
  });
}
