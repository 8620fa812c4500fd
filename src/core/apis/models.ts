import { asArray, asInteger, asObject, asText, type JsonObject } from "../json/values";

export interface Model {
  id: string;
  contextLength?: number;
}

/** Reads the response of `/models`. Together answers with a bare list, and Gemini with `models`. */
export function readModels(json: unknown): Model[] {
  return asArray(asObject(json).data ?? asObject(json).models ?? json)
    .map(asObject)
    .map((entry) => ({
      id: asText(entry.id ?? entry.name).replace(entry.id ? /^$/ : /^models\//, ""),
      contextLength: contextLengthOf(entry),
    }))
    .filter(({ id }) => id !== "");
}

export function writeModels(models: readonly Model[]): JsonObject {
  const data = models.map(({ id, contextLength }) => ({
    id,
    object: "model",
    created: 0,
    owned_by: "deltascope",
    max_model_len: contextLength,
  }));
  return { object: "list", data };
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
