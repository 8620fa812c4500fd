import { text } from "node:stream/consumers";
import { asArray, asInteger, asObject, asText, type JsonObject, parseJson } from "../json/values";
import { UserError } from "../util/errors";
import { type Endpoint, routeUrl } from "./endpoint";
import { explainConnectionFailure, httpRequest, keyHeaders } from "./http";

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
export async function listModels({ url: base, key }: Endpoint): Promise<ModelList> {
  const url = routeUrl(base, "models");
  const headers = keyHeaders(key);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await httpRequest(url, headers, undefined, signal);
    const body = parseJson(await text(response));
    // Together answers with a bare list.
    const entries = asArray(asObject(body).data ?? body).map(asObject);
    const models = entries.map((entry) => ({ id: asText(entry.id), contextLength: contextLengthOf(entry) }));
    return { status: response.statusCode ?? 0, models: models.filter(({ id }) => id !== "") };
  } catch (error) {
    throw new UserError(
      signal.aborted
        ? `${url.host} did not list its models within ${TIMEOUT_MS / 1000} s.`
        : explainConnectionFailure(error, url),
    );
  }
}

/** llama.cpp serves its one model under any name. */
export function contextLengthFor(models: readonly Model[], name: string): number | undefined {
  return (models.length === 1 ? models[0] : models.find(({ id }) => id === name))?.contextLength;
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
