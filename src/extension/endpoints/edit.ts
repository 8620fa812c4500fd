import * as vscode from "vscode";
import { headersFor } from "../../core/endpoint/endpoint";
import { endpointOf } from "../../core/endpoint/imported";
import type { Header } from "../../core/http";
import { isStandardName } from "../../core/redact/policy";
import { describeStrayCharacter, SECRET_PROMPT } from "./keys";
import { askUrl } from "./picker";
import { type EndpointExtras, type Endpoints, originOf, type SavedEndpoint } from "./store";

const ADD = "Add Endpoint";
const EXTRA_NOUNS = { headers: "header", query: "query parameter" } as const;

const PRESETS: readonly { label: string; description: string; keyHeader?: string }[] = [
  { label: "vLLM", description: "http://localhost:8000/v1" },
  { label: "SGLang", description: "http://localhost:30000/v1" },
  { label: "llama.cpp", description: "http://localhost:8080/v1" },
  { label: "Ollama", description: "http://localhost:11434/v1" },
  { label: "LM Studio", description: "http://localhost:1234/v1" },
  { label: "OpenAI", description: "https://api.openai.com/v1" },
  { label: "Azure OpenAI", description: "https://RESOURCE.openai.azure.com/openai/v1", keyHeader: "api-key" },
  { label: "Anthropic", description: "https://api.anthropic.com/v1/messages" },
  {
    label: "Gemini",
    description:
      "https://generativelanguage.googleapis.com/v1beta/models/gemini-flash-latest:streamGenerateContent?alt=sse",
  },
  { label: "Ollama's own API", description: "http://localhost:11434/api/chat" },
  { label: "Another server", description: "" },
];

export async function addEndpoint(endpoints: Endpoints): Promise<void> {
  const preset = await vscode.window.showQuickPick(PRESETS, { title: ADD, placeHolder: "Choose the kind of server" });
  const typed = preset && (await askUrl(`${ADD}: Base URL`, preset.description));
  const endpoint = typed ? endpointOf({ url: typed }) : undefined;
  if (!preset || !endpoint) return;
  const { url, headers = [], query = [] } = endpoint;
  const name = await askName(
    endpoints,
    `${ADD}: Name`,
    endpoints.freeName(preset.description ? preset.label : new URL(url).host),
  );
  if (name === undefined) return;
  const { keys } = endpoints;
  if (preset.keyHeader) {
    const key = await askValue(`API Key for ${originOf(endpoint)}`, preset.keyHeader, {
      validateInput: describeStrayCharacter,
    });
    if (key === undefined) return;
    headers.push([preset.keyHeader, key]);
    await keys.store(url, (await keys.get(url)) ?? "");
  } else if (((await keys.get(url)) ?? (await keys.ask(url))) === undefined) return;
  await endpoints.save({ name, url }, { headers, query });
}

export async function editEndpoint(endpoints: Endpoints, saved: SavedEndpoint): Promise<void> {
  const extras = await endpoints.extras(saved);
  const setExtra = async (kind: keyof EndpointExtras, given?: Header): Promise<void> => {
    const changed = await askExtra(extras[kind], EXTRA_NOUNS[kind], given);
    if (!changed) return;
    if (kind === "headers") headersFor({ ...saved, headers: changed });
    await endpoints.save(saved, { ...extras, [kind]: changed }, saved);
  };
  const extraItems = (["headers", "query"] as const).flatMap((kind) => [
    { label: kind, kind: vscode.QuickPickItemKind.Separator },
    ...extras[kind].map((pair) => ({
      label: `$(symbol-property) ${pair[0]}`,
      description: isStandardName(pair[0]) ? pair[1] : "••••",
      run: () => setExtra(kind, pair),
    })),
    { label: `$(add) Add a ${EXTRA_NOUNS[kind]}…`, run: () => setExtra(kind) },
  ]);
  const items: (vscode.QuickPickItem & { run?(): Promise<unknown> })[] = [
    { label: "$(tag) Name", description: saved.name, run: () => rename(endpoints, saved, extras) },
    { label: "$(link) Base URL", description: saved.url, run: () => move(endpoints, saved, extras) },
    {
      label: "$(key) API key",
      description: (await endpoints.keys.get(saved.url)) ? "••••" : "none",
      run: () => endpoints.keys.ask(saved.url),
    },
    ...extraItems,
  ];
  const chosen = await vscode.window.showQuickPick(items, {
    title: "Edit Endpoint",
    placeHolder: "Choose what to change",
  });
  await chosen?.run?.();
}

export async function removeEndpoint(endpoints: Endpoints, saved: SavedEndpoint): Promise<void> {
  const detail = "Its API key is also deleted, unless another endpoint has the same origin.";
  if (await vscode.window.showWarningMessage(`Remove ${saved.name}?`, { modal: true, detail }, "Remove"))
    await endpoints.remove(saved);
}

async function rename(endpoints: Endpoints, saved: SavedEndpoint, extras: EndpointExtras): Promise<void> {
  const name = await askName(endpoints, "Edit Endpoint: Name", saved.name);
  if (name !== undefined) await endpoints.save({ ...saved, name }, extras, saved);
}

async function move(endpoints: Endpoints, saved: SavedEndpoint, extras: EndpointExtras): Promise<void> {
  const typed = await askUrl("Edit Endpoint: Base URL", saved.url);
  const moved = typed ? endpointOf({ url: typed }) : undefined;
  if (!moved) return;
  // Credentials stay with the origin that they were entered for.
  const kept = (kind: keyof EndpointExtras): Header[] => [
    ...extras[kind].filter(([name]) => originOf(moved) === originOf(saved) || isStandardName(name)),
    ...(moved[kind] ?? []),
  ];
  await endpoints.save({ ...saved, url: moved.url }, { headers: kept("headers"), query: kept("query") }, saved);
}

async function askName(endpoints: Endpoints, title: string, value: string): Promise<string | undefined> {
  const isFree = (name: string): boolean => name === value || endpoints.freeName(name) === name;
  const name = await vscode.window.showInputBox({
    title,
    value,
    ignoreFocusOut: true,
    validateInput: (text) =>
      text.trim() !== "" && isFree(text.trim()) ? undefined : "Enter a name that no other endpoint uses.",
  });
  return name?.trim();
}

/** The list with one pair added, changed or, for an empty value, removed. */
async function askExtra(pairs: Header[], noun: string, given?: Header): Promise<Header[] | undefined> {
  const typed =
    given?.[0] ??
    (await vscode.window.showInputBox({ title: "Edit Endpoint: Name", prompt: `Enter the name of the ${noun}.` }));
  const name = typed?.trim().replace(/[:=]$/, "");
  const value = name && (await askValue(`Edit Endpoint: ${name}`, name, { value: given?.[1] }));
  if (!name || value === undefined) return undefined;
  const others = pairs.filter(([other]) => other.toLowerCase() !== name.toLowerCase());
  return value === "" ? others : [...others, [name, value]];
}

async function askValue(title: string, name: string, options: vscode.InputBoxOptions): Promise<string | undefined> {
  const typed = await vscode.window.showInputBox({
    title,
    prompt: SECRET_PROMPT,
    placeHolder: "Leave empty to send no value",
    password: !isStandardName(name),
    ignoreFocusOut: true,
    ...options,
  });
  return typed?.trim();
}
