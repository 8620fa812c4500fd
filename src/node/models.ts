import type { Endpoint } from "../core/endpoint/endpoint";
import type { JsonObject } from "../core/json/values";
import { asArray, asInteger, asObject, asText, parseJson } from "../core/json/values";
import { requestJson } from "./http";

const TIMEOUT_MS = 3000;

export interface Model {
  id: string;
  contextLength?: number;
}

export interface ModelList {
  status: number;
  models: Model[];
}

/** Asks `/models`. An endpoint that lacks the route gives an empty list; one that cannot be reached throws. */
export async function listModels(endpoint: Endpoint): Promise<ModelList> {
  const { status, json } = await requestJson(endpoint, "models", { signal: AbortSignal.timeout(TIMEOUT_MS) });
  // Together answers with a bare list.
  const entries = asArray(asObject(json).data ?? json).map(asObject);
  const models = entries.map((entry) => ({ id: asText(entry.id), contextLength: contextLengthOf(entry) }));
  return { status, models: models.filter(({ id }) => id !== "") };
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

/** vLLM and SGLang, llama.cpp, OpenRouter and Together, Groq, Mistral. `n_ctx_train` is not what a server runs with. */
function contextLengthOf(model: JsonObject): number | undefined {
  const length = asInteger(
    model.max_model_len ??
      asObject(model.meta).n_ctx ??
      model.context_length ??
      model.context_window ??
      model.max_context_length,
  );
  return length !== undefined && length > 0 ? length : undefined;
}
