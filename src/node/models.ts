import { type Model, readModels } from "../core/apis/models";
import type { Endpoint } from "../core/endpoint/endpoint";
import { asObject, asText, parseJson } from "../core/json/values";
import { requestJson } from "./http";

const TIMEOUT_MS = 3000;

export interface ModelList {
  status: number;
  models: Model[];
}

/** Asks `/models`. An endpoint that lacks the route gives an empty list; one that cannot be reached throws. */
export async function listModels(endpoint: Endpoint): Promise<ModelList> {
  const { status, json } = await requestJson(endpoint, "models", { signal: AbortSignal.timeout(TIMEOUT_MS) });
  return { status, models: readModels(json) };
}

/** llama.cpp serves its one model under any name. */
function contextLengthFor(models: readonly Model[], name: string): number | undefined {
  return (models.length === 1 ? models[0] : models.find(({ id }) => id === name))?.contextLength;
}

/** Only a help to the verdict: the request itself will show any trouble with the endpoint. */
export async function askContextLength(endpoint: Endpoint, body: string): Promise<number | undefined> {
  const list = await listModels(endpoint).catch(() => undefined);
  return contextLengthFor(list?.models ?? [], asText(asObject(parseJson(body)).model));
}
