/** What a hosted API is known to reject in a request. Servers differ, so each check names those that it holds for. */

import { formatPath } from "../json/tree";
import { CHECKS, type Check, type Path, type Provider } from "./rejection-checks";
import type { ModelRequest } from "./request";
import { identifyServer } from "./servers";

/** A chat template goes by the model's name, on any server. */
const TEMPLATES: Partial<Record<Provider, RegExp>> = { "The chat template of Qwen3.5": /qwen-?3\.[56]/i };

export const REJECTION_RULES: Readonly<Record<Check["rule"], [summary: string, advice: string]>> = {
  "request/empty-part": [
    "A message has an empty list of calls or an empty text",
    "Leave the empty member or block out.",
  ],
  "request/role-order": [
    "A message has a role that may not come there",
    "Change its role, move it, or put an assistant message before it.",
  ],
  "request/call-id-format": [
    "A call's id has a form that the API rejects",
    "Rewrite the ids of calls and results alike when a history moves between providers.",
  ],
  "request/reasoning-unfollowed": [
    "A reasoning item lacks the item that followed it",
    "Send a response's items back together, or leave the reasoning out too.",
  ],
  "request/signature-missing": [
    "Reasoning or a call is sent without its signature",
    "Send each signature back as it came, and drop other providers' reasoning.",
  ],
  "request/broken-call": [
    "A call in the history has no name, a repeated id, or arguments that are not JSON",
    "Repair or remove the call. Then look at the response that it came from, and at how the client joined its deltas.",
  ],
  "request/reasoning-missing": [
    "Reasoning that the API needs is not sent back",
    "Send the reasoning back as it came, with its encrypted content if it has any.",
  ],
  "request/unsupported-parameter": [
    "The request has a parameter that the API rejects",
    "Remove or change the parameter.",
  ],
};

export interface Rejection {
  rule: Check["rule"];
  path: Path;
  message: string;
}

/** The first place for each check. Without an address, the provider is told by the model's name. */
export function findRejections(request: ModelRequest, url = ""): Rejection[] {
  const { model } = request;
  const server = identifyServer({ url, model })?.server;
  const isTarget = (name: Provider): boolean => TEMPLATES[name]?.test(model) ?? name === server;
  return runChecks(request, ({ providers }) =>
    providers ? providers.find(isTarget) : "A server that checks the request",
  );
}

/** What some provider would reject in the messages of a request whose server is not known. */
export function findPossibleRejections(request: ModelRequest, url = ""): Rejection[] {
  if (identifyServer({ url, model: request.model })) return [];
  const isAboutMessages = (rule: string): boolean => !/call-id-format|unsupported-parameter/.test(rule);
  return runChecks(request, ({ rule, providers }) =>
    isAboutMessages(rule) ? providers?.find((name) => !TEMPLATES[name]) : undefined,
  );
}

function runChecks({ api, body, model }: ModelRequest, providerOf: (check: Check) => string | undefined): Rejection[] {
  return CHECKS.filter((check) => check.api === api.id).flatMap((check) => {
    const { rule, what, find } = check;
    const provider = providerOf(check);
    const [path] = provider ? find(body, model) : [];
    return path
      ? { rule, path, message: `${provider} rejects ${what}. This request has that at ${formatPath(path)}.` }
      : [];
  });
}
