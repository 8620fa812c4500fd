import type { Exchange } from "../exchange/exchange";
import { storedFrames } from "../exchange/stored-frames";
import { asObject, type JsonObject, parseJson } from "../json/values";

/** The JSON of every event, for members that the pipeline does not keep. */
export async function payloadsOf(exchange: Exchange): Promise<JsonObject[]> {
  const payloads: JsonObject[] = [];
  for await (const { data } of storedFrames(exchange)) payloads.push(asObject(parseJson(data)));
  return payloads;
}
