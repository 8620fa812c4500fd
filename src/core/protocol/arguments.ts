import { asText, typeName } from "../json/values";
import type { CallPiece } from "./deltas";

/** A call piece whose arguments are text even where the server sent a JSON value. */
export function callPiece(slot: CallPiece["slot"], id: string, type: string, name: string, value: unknown): CallPiece {
  const isText =
    typeof value === "string" || value === null || value === undefined || (Array.isArray(value) && value.length === 0);
  return {
    slot,
    id,
    type,
    name,
    arguments: isText ? asText(value) : JSON.stringify(value),
    argumentsType: isText ? undefined : typeName(value),
  };
}
