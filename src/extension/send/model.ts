import * as vscode from "vscode";
import type { Model } from "../../core/apis/models";
import type { Endpoint } from "../../core/endpoint/endpoint";
import { messageOf } from "../../core/util/errors";
import { formatNumber } from "../../core/util/words";
import { listModels } from "../../node/models";
import type { Endpoints } from "../endpoints/store";
import { type Pick, pickOrType } from "./pick";

const CHANGE_KEY = Symbol("change key");

/** A model that a request names already, and where it does. */
export interface NamedModel {
  model: string;
  name: string;
}

interface Offer {
  models: Model[];
  /** Why the list is empty, if it is. */
  problem: string;
}

function offerOf(endpoint: Endpoint): Thenable<Offer> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: "Listing models" }, () =>
    listModels(endpoint).then(
      ({ status, models }) => ({
        models,
        problem: status >= 300 ? `Listing the models gave HTTP ${status}.` : "The server lists no models.",
      }),
      (error) => ({ models: [], problem: messageOf(error) }),
    ),
  );
}

/** With `takesListed`, a named model that the server has, or may have, is taken unasked. */
export async function askModel(
  title: string,
  endpoints: Endpoints,
  endpoint: Endpoint,
  { named, takesListed }: { named?: NamedModel; takesListed?: boolean },
): Promise<string | undefined> {
  const { models, problem } = await offerOf(endpoint);
  if (takesListed && named?.model && (models.length === 0 || models.some(({ id }) => id === named.model)))
    return named.model;
  const items: Pick<string | typeof CHANGE_KEY>[] = [
    ...(named?.model ? [{ label: named.model, description: `as in ${named.name}`, value: named.model }] : []),
    ...models
      .filter(({ id }) => id !== named?.model)
      .map(({ id, contextLength }) => ({
        label: id,
        description: contextLength ? `context ${formatNumber(contextLength)}` : undefined,
        value: id,
      })),
    { label: "$(key) Change the API key…", value: CHANGE_KEY },
  ];
  const model = await pickOrType({
    title: `${title}: Model`,
    placeholder: models.length > 0 ? "Choose a model, or type its name" : `${problem} Type a model's name.`,
    items,
    typed: (name) => ({ label: name, description: "as typed", value: name.trim() }),
  });
  if (model !== CHANGE_KEY) return model;
  await endpoints.keys.ask(endpoint.url);
  return askModel(title, endpoints, await endpoints.resolve(endpoint), { named });
}
