/** The texts of test-parser that come from recorded streams. */
import type { Exchange } from "../core/exchange/model";
import { parserContextOf } from "../core/exchange/reparse";
import { Inspection } from "../core/inspection";
import { memorySource } from "../core/trace/sources";
import { UserError } from "../core/util/errors";
import { traceFile } from "./input";
import { pickExchange } from "./pick";
import type { Given } from "./test-parser-samples";

/** For a name such as `FILE#2`. */
export async function readPickedText(name: string): Promise<Given> {
  return recordedText(name, await pickExchange(name));
}

/** Undefined if the file is not a recording. */
export async function readRecordedTexts(file: string, bytes: Uint8Array): Promise<Given[] | undefined> {
  const inspection = new Inspection();
  await inspection.loadFile({ ...traceFile(file), open: async () => memorySource(file, bytes) });
  const { store, failure } = inspection;
  const exchanges = await Promise.all(Array.from({ length: store.count }, (_, index) => store.get(index)));
  if (!exchanges.some(({ recognised, origin }) => recognised && !origin.rawModelText)) return undefined;
  if (failure) throw new UserError(`${file}: ${failure}`);
  return exchanges.map((exchange, index) =>
    recordedText(exchanges.length > 1 ? `${file}#${index + 1}` : file, exchange),
  );
}

function recordedText(name: string, exchange: Exchange): Given {
  const [choice] = exchange.output.choices;
  const track = choice?.content;
  if (choice?.reasoning || choice?.calls.length)
    throw new UserError(
      `The server has already parsed the output in ${name}. Record it with the parsers off, or from the Completions API.`,
    );
  const deltas = Array.from({ length: track?.deltaCount ?? 0 }, (_, delta) => track?.textOf(delta) ?? "").filter(
    Boolean,
  );
  return {
    name,
    text: deltas.join(""),
    tokens: deltas.length > 1 ? deltas : undefined,
    context: parserContextOf(exchange, choice?.index ?? 0),
  };
}
