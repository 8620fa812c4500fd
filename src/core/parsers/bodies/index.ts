import type { Reading } from "../engine/input";
import type { Form } from "../format";
import { GemmaReader } from "./gemma";
import { readJsonArguments } from "./json";
import { readName } from "./name";
import { ObjectReader } from "./object";
import { PythonReader } from "./python";
import type { ParseError, Scope } from "./scope";
import { readTags } from "./tags";
import { readTree } from "./tree";

/** Reads what the innermost wrapper holds: one call's name and arguments. */
export function readBody(scope: Scope, body: Form["body"]): Reading<ParseError> {
  switch (body.reader) {
    case "object":
      return new ObjectReader(scope, body).read();
    case "python":
      return new PythonReader(scope).read();
    case "json":
      return readName(scope, body.name, "{", () => readJsonArguments(scope));
    case "gemma":
      return readName(scope, {}, "{", (schema) => new GemmaReader(scope, body).read(schema));
    case "tags":
      return readName(scope, body.name, body.keyOpen, (schema) => readTags(scope, body, schema), body.entities);
    case "tree":
      return readName(scope, body.name, body.open, (schema) => readTree(scope, body, schema));
  }
}
