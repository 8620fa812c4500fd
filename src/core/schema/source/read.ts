import { grouped } from "../../util/words";
import { MAX_CHARACTERS, TOO_LARGE } from "../rules/file";
import { readJson } from "./json";
import { SourceError, type SourceNode, type Syntax } from "./tree";
import { readYaml } from "./yaml";

/** By the file's name, or where that says nothing, by how the text starts. */
export function syntaxOf(fileName: string, text: string): Syntax {
  if (/\.ya?ml$/i.test(fileName)) return "yaml";
  return /\.jsonc?$/i.test(fileName) || /^\s*[[{/]/.test(text) ? "json" : "yaml";
}

/** Throws a SourceError if the text cannot be read. */
export function readSource(text: string, syntax: Syntax): SourceNode {
  if (text.length > MAX_CHARACTERS) {
    throw new SourceError(TOO_LARGE, `The text has over ${grouped(MAX_CHARACTERS)} characters.`, 0);
  }
  return syntax === "json" ? readJson(text) : readYaml(text);
}
