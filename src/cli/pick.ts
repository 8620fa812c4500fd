import { existsSync } from "node:fs";
import type { Exchange } from "../core/exchange/exchange";
import { Inspection, type InspectionOptions } from "../core/inspection";
import { UserError } from "../core/util/errors";
import { counted } from "../core/util/words";
import { traceFile } from "./input";

export const PICK_HELP = "a trace; FILE#2 is its second exchange, and - is standard input";

/** The exchange that `FILE` or `FILE#N` names. */
export async function pickExchange(given: string, options?: InspectionOptions): Promise<Exchange> {
  const [, file = given, number] = (!existsSync(given) && /^(.+)#(\d+)$/s.exec(given)) || [];
  const inspection = new Inspection(options);
  await inspection.loadFile(traceFile(file));
  const { exchanges, error } = inspection;
  const exchange = exchanges[Number(number ?? 1) - 1];
  // Reading may have failed after the exchange that is wanted.
  if (error !== undefined && (!exchange || exchange === exchanges.at(-1))) throw new UserError(`${file}: ${error}`);
  if (exchange && (number !== undefined || exchanges.length === 1)) return exchange;
  throw new UserError(
    `${file} has ${counted(exchanges.length, "exchange")}. Name one, as in ${file}#${exchanges.length}.`,
  );
}
