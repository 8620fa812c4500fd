import { ToolsFile } from "../../../src/core/schema/file";
import { applyEdits } from "../../../src/core/schema/source/rewrite";

export const object = (properties, rest = {}) => ({ type: "object", properties, ...rest });
export const closed = (properties, rest = {}) =>
  object(properties, { required: Object.keys(properties), additionalProperties: false, ...rest });
export const chat = (parameters, rest = {}) => ({ type: "function", function: { name: "t", parameters, ...rest } });
/** A tool that is clean on every target but for its one property, `x`. */
export const withX = (x, rest = {}) => chat(closed({ x }, rest));

export const fileOf = (document) => new ToolsFile(JSON.stringify(document), "a.json");
export const fixedAll = (text, name, target = "generic") => applyEdits(text, new ToolsFile(text, name).fixAll(target));
export const madeStrict = (text, name) => applyEdits(text, new ToolsFile(text, name).makeStrict());
