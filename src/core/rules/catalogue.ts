import { APIS } from "../apis";
import type { ExchangeFlaw } from "../exchange/model";
import { ARGS_RULES } from "./families/args";
import { CHUNK_RULES } from "./families/chunk";
import { FINISH_RULES } from "./families/finish";
import { FORMAT_RULES } from "./families/format";
import { HISTORY_RULES } from "./families/history";
import { LEAK_RULES } from "./families/leak";
import { LOGPROBS_RULES } from "./families/logprobs";
import { REQUEST_RULES } from "./families/request";
import { TEXT_RULES } from "./families/text";
import { TIMING_RULES } from "./families/timing";
import { TOOL_RULES } from "./families/tool";
import { TRANSPORT_RULES } from "./families/transport";
import { USAGE_RULES } from "./families/usage";
import { onFlaw, type Rule } from "./rule";

/** The rules that one API has for itself. Its decoder finds their faults. */
const API_RULES = [...new Set(APIS.flatMap(({ rules }) => rules))].map((rule): Rule => {
  const check = onFlaw(rule.id as ExchangeFlaw, ({ detail }) => `In the stream, ${detail}.`);
  return { ...rule, check: (exchange) => (rule.needsAllEvents && exchange.hasGaps ? undefined : check(exchange)) };
});

/** In the order of the rule reference. */
export const RULES: readonly Rule[] = [
  TRANSPORT_RULES,
  CHUNK_RULES,
  FINISH_RULES,
  TOOL_RULES,
  ARGS_RULES,
  LEAK_RULES,
  TEXT_RULES,
  USAGE_RULES,
  LOGPROBS_RULES,
  FORMAT_RULES,
  API_RULES,
  REQUEST_RULES,
  HISTORY_RULES,
  TIMING_RULES,
].flat();
