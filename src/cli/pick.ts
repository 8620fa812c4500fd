import { existsSync } from "node:fs";
import type { Exchange } from "../core/exchange/model";
import { Inspection } from "../core/inspection";
import type { StoreOptions } from "../core/store/store";
import { UserError } from "../core/util/errors";
import { pluralize } from "../core/util/words";
import { traceFile } from "./input";
import { printFailure } from "./terminal";

export const PICK_HELP = "a trace; FILE#2 is its second exchange, and - is standard input";

/** The exchange that `FILE` or `FILE#N` names. */
export async function pickExchange(given: string, options?: StoreOptions): Promise<Exchange> {
  const [, file = given, number] = (!existsSync(given) && /^(.+)#(\d+)$/s.exec(given)) || [];
  const inspection = new Inspection(options);
  await inspection.loadFile(traceFile(file));
  const [{ error }, { count }] = [inspection, inspection.store];
  const wanted = Number(number ?? 1);
  // Reading may have failed after the exchange that is wanted.
  if (error !== undefined && wanted >= count) throw new UserError(`${file}: ${error}`);
  if (inspection.failure !== undefined) printFailure(`${file}: ${inspection.failure}`);
  if (wanted >= 1 && wanted <= count && (number !== undefined || count === 1)) return inspection.store.get(wanted - 1);
  throw new UserError(`${file} has ${pluralize(count, "exchange")}. Name one, as in ${file}#${count}.`);
}
